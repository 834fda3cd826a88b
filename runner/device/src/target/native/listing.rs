//! Asks a program with no usable symbols, such as a wrapper script, for its cases.

use std::ffi::OsString;
use std::time::Duration;

use tokio::time::timeout;
use ztest_core::catalog::Catalog;
use ztest_core::judge::SUITE_LINES;
use ztest_core::text::printable;
use ztest_zephyr::image::Image;

use super::{Program, arguments};
use crate::target::{Output, Session};

const LIST_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_LISTING: usize = 64 << 20;

pub async fn list_cases(image: &Image, user_arguments: &[OsString]) -> Option<Catalog> {
    let arguments = [
        &arguments::for_image(image, None),
        &["-list".into()][..],
        user_arguments,
    ]
    .concat();
    let mut program = Program::start(image, &arguments).ok()?;
    let mut listing = Vec::new();
    let read_all = async {
        while let Output::Bytes(bytes) = program.read().await
            && listing.len() < MAX_LISTING
        {
            listing.extend_from_slice(bytes);
            tokio::task::coop::consume_budget().await;
        }
    };
    timeout(LIST_TIMEOUT, read_all).await.ok()?;
    let listing = printable(&listing);
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let names = listing
        .lines()
        .filter_map(|line| line.trim().split_once("::"));
    let cases: Catalog = names
        .filter(|(suite, case)| is_name(suite) && is_name(case))
        .collect();
    // A wrapper that drops its arguments has run the tests instead.
    (!cases.is_empty() && !listing.contains(SUITE_LINES[0])).then_some(cases)
}
