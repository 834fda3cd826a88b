//! The lines of a build.log that say why the build failed.

use ztest_core::text::shortened;

const SHOWN_ERRORS: usize = 10;

pub fn errors_in(log: &str) -> Vec<String> {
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
