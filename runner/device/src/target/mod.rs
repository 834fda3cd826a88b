//! Where an image runs. Each target gives the console of one boot, and how it ended.

pub mod board;
pub mod native;
pub mod qemu;
pub mod saved;

use std::time::Duration;

use memchr::memmem;
use ztest_core::judge::Ending;
use ztest_core::record::Failure;

pub enum Output<'a> {
    Bytes(&'a [u8]),
    Ended(Ending),
}

#[expect(
    async_fn_in_trait,
    reason = "the runner has one thread, so no future needs to be `Send`"
)]
pub trait Console {
    /// Nothing is lost if the future is dropped before it is ready.
    async fn read(&mut self) -> Output<'_>;

    /// Called after each output. Gives the quiet period while only a late failure could change the verdict.
    fn set_passed(&mut self, _quiet_period: Option<Duration>) {}

    /// A better reason than a timeout, if the target knows one.
    fn explain_timeout(&self) -> Option<Failure> {
        None
    }
}

/// Where the first line that only a Zephyr console would carry begins.
fn find_beginning(output: &[u8]) -> Option<usize> {
    let beginnings = [
        "*** Booting ",
        "Running TESTSUITE ",
        "Running test suite ",
        "PROJECT EXECUTION ",
    ];
    beginnings
        .iter()
        .filter_map(|text| memmem::find(output, text.as_bytes()))
        .min()
}
