//! The lines of a build.log that say why the build failed.

use ztest_core::record::{Failure, FailureKind};
use ztest_core::text::shortened;

const SHOWN_ERRORS: usize = 10;

/// The first errors of the compiler, the linker, CMake or Kconfig, one on each line.
pub fn errors_in(log: &str) -> Option<String> {
    let has_fatal_warnings = log.contains("Aborting due to Kconfig warnings");
    let is_error = |line: &&str| {
        ["error:", "Error ", "undefined reference", "overflowed"]
            .iter()
            .any(|words| line.contains(words))
            || has_fatal_warnings && line.contains("warning: ")
    };
    let errors: Vec<_> = log
        .lines()
        .filter(is_error)
        .take(SHOWN_ERRORS)
        .map(|line| shortened(line.trim(), 400).into_owned())
        .collect();
    (!errors.is_empty()).then(|| errors.join("\n"))
}

/// Names the errors in `log`, or else twister's `reason`.
pub fn build_failure(log: &str, reason: &str) -> Failure {
    let cause = errors_in(log).unwrap_or_else(|| reason.to_owned());
    Failure::new(FailureKind::Build, format!("the build failed: {cause}"))
}
