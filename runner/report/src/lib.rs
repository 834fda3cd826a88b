//! Shows results: one record as JUnit XML and as JSON, and many as a report.

pub mod demands;
mod descriptor;
pub mod files;
mod history;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod merged;
pub mod model;
mod outcome;
mod overwriting;
pub mod planned;
pub mod read;
mod source;

use ztest_core::record::{CaseResult, FailureKind, Status};

#[derive(Default)]
pub struct Counts {
    pub passed: usize,
    /// Failed assertions.
    pub failed: usize,
    /// Every other failure.
    pub errors: usize,
    pub skipped: usize,
    pub not_run: usize,
    pub quarantined: usize,
    /// Counted among the others too.
    pub flaky: usize,
}

impl Counts {
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Self {
        let mut counts = Self::default();
        for case in cases {
            counts.flaky += usize::from(case.is_flaky());
            let count = match &case.status {
                Status::Passed => &mut counts.passed,
                Status::Skipped { .. } => &mut counts.skipped,
                Status::NotRun { .. } => &mut counts.not_run,
                Status::Quarantined { .. } => &mut counts.quarantined,
                Status::Failed(failure) if failure.kind == FailureKind::Assertion => {
                    &mut counts.failed
                }
                Status::Failed(_) => &mut counts.errors,
            };
            *count += 1;
        }
        counts
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.errors + self.skipped + self.not_run + self.quarantined
    }
}
