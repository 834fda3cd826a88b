//! The lines of a build.log that say why the build failed.

use std::path::Path;

use crate::file::BUILD_FILE;
use crate::text::{printable, shortened};

const SHOWN_ERRORS: usize = 10;

pub fn errors_in(log: &Path) -> Vec<String> {
    let log = BUILD_FILE.read(log).unwrap_or_default();
    let log = printable(&log);
    let has_fatal_warnings = log.contains("Aborting due to Kconfig warnings");
    let is_error = |line: &&str| {
        ["error:", "Error ", "undefined reference", "overflowed"]
            .iter()
            .any(|words| line.contains(words))
            || has_fatal_warnings && line.contains("warning: ")
    };
    log.lines()
        .filter(is_error)
        .take(SHOWN_ERRORS)
        .map(|line| shortened(line.trim(), 400).into_owned())
        .collect()
}
