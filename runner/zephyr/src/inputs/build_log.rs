//! The lines of a build.log that say why the build failed.

use ztest_core::record::{Failure, FailureKind};
use ztest_core::text::shortened;

const SHOWN_ERRORS: usize = 10;
const SHOWN_LINES: usize = 20;
const KCONFIG_ABORT: &str = "Aborting due to Kconfig warnings";

fn is_error(line: &str, has_fatal_warnings: bool) -> bool {
    let signs = [
        "error:",
        "Error ",
        "undefined reference",
        "multiple definition",
        "overflowed",
    ];
    signs.iter().any(|words| line.contains(words))
        || has_fatal_warnings && line.contains("warning: ")
}

/// The first errors of the compiler, the linker, CMake or Kconfig, one on each line.
pub fn errors_in(log: &str) -> Option<String> {
    let has_fatal_warnings = log.contains(KCONFIG_ABORT);
    let errors: Vec<_> = log
        .lines()
        .filter(|line| is_error(line, has_fatal_warnings))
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

/// The failure of one command of a build, which has printed `output`. The first error is the
/// message, and the lines that explain it follow.
pub fn failure_of_command(output: &str) -> Failure {
    let is_progress = |line: &str| {
        line.starts_with('[') && line.contains("] ")
            || ["-- ", "ninja: build stopped"]
                .iter()
                .any(|it| line.starts_with(it))
    };
    let mut lines: Vec<_> = output.lines().collect();
    // Ninja repeats the command, on the line after this one.
    while let Some(at) = lines.iter().position(|line| line.starts_with("FAILED: ")) {
        lines.drain(at..lines.len().min(at + 2));
    }
    lines.retain(|line| !line.trim().is_empty() && !is_progress(line));
    let has_fatal_warnings = output.contains(KCONFIG_ABORT);
    let first = lines
        .iter()
        .position(|line| is_error(line, has_fatal_warnings));
    let first = first.unwrap_or(lines.len().saturating_sub(SHOWN_LINES));
    let shown = lines[first..].iter().take(SHOWN_LINES);
    let mut shown = shown.map(|line| shortened(line.trim_end(), 400));
    let cause = shown.next().unwrap_or_default();
    let failure = Failure::new(
        FailureKind::Build,
        format!("the build failed: {}", cause.trim()),
    );
    shown.fold(failure, Failure::with_detail)
}
