//! Shows results: one record on the terminal, as JUnit XML and as JSON, and many as a report.

pub(crate) mod demands;
mod descriptor;
pub(crate) mod files;
mod history;
pub(crate) mod html;
pub mod junit;
pub(crate) mod markdown;
pub(crate) mod merged;
pub(crate) mod model;
pub(crate) mod orchestration;
mod outcome;
mod overwriting;
pub mod read;
pub(crate) mod rerun;
mod source;
pub(crate) mod terminal;

use crate::record::{CaseResult, FailureKind, Status};

#[derive(Default)]
struct Counts {
    passed: usize,
    /// Failed assertions.
    failed: usize,
    /// Every other failure.
    errors: usize,
    skipped: usize,
    not_run: usize,
    quarantined: usize,
    /// Counted among the others too.
    flaky: usize,
}

impl Counts {
    fn of<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Self {
        let mut counts = Self::default();
        for case in cases {
            counts.flaky += usize::from(case.is_flaky());
            *match &case.status {
                Status::Passed => &mut counts.passed,
                Status::Skipped { .. } => &mut counts.skipped,
                Status::NotRun { .. } => &mut counts.not_run,
                Status::Quarantined { .. } => &mut counts.quarantined,
                Status::Failed(failure) if failure.kind == FailureKind::Assertion => {
                    &mut counts.failed
                }
                Status::Failed(_) => &mut counts.errors,
            } += 1;
        }
        counts
    }

    fn total(&self) -> usize {
        self.passed + self.failed + self.errors + self.skipped + self.not_run + self.quarantined
    }
}
