//! What a case, a result or a target came to, in the words that reports use.

use serde::Serialize;
use ztest_core::id::Subject;
use ztest_core::record::{CaseResult, Failure, FailureKind, Status};

/// Several outcomes come to the first of them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Failed,
    TimedOut,
    BuildFailed,
    BenchFault,
    NoResult,
    Flaky,
    NotRun,
    Passed,
    Cached,
    Quarantined,
    Skipped,
}

impl Outcome {
    pub fn of(case: &CaseResult) -> Self {
        match &case.status {
            Status::Failed(_) if case.name == Subject::NoResult => Self::NoResult,
            Status::Failed(failure) => match failure.kind {
                FailureKind::Timeout => Self::TimedOut,
                FailureKind::Build => Self::BuildFailed,
                FailureKind::Bench => Self::BenchFault,
                _ => Self::Failed,
            },
            _ if case.is_flaky() => Self::Flaky,
            Status::Passed => Self::Passed,
            Status::Skipped { .. } => Self::Skipped,
            Status::NotRun { .. } => Self::NotRun,
            Status::Quarantined { .. } => Self::Quarantined,
        }
    }

    pub fn is_failure(self) -> bool {
        self < Self::Flaky
    }

    /// A failure is only flaky if a later attempt passed.
    pub fn flaky_if(self, passed_on_retry: bool) -> Self {
        if passed_on_retry && self.is_failure() {
            Self::Flaky
        } else {
            self
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::BuildFailed => "failed to build",
            Self::BenchFault => "bench fault",
            Self::NoResult => "no result",
            Self::Flaky => "flaky",
            Self::NotRun => "not run",
            Self::Passed => "passed",
            Self::Cached => "cached",
            Self::Quarantined => "quarantined",
            Self::Skipped => "skipped",
        }
    }
}

pub fn no_result(why: impl std::fmt::Display) -> CaseResult {
    let failure = Failure::new(FailureKind::Incomplete, why);
    CaseResult::new("", Subject::NoResult, Status::Failed(failure))
}
