//! What a case, a result or a target came to, in the words that reports use.

use serde::Serialize;
use ztest_core::id::Subject;
use ztest_core::record::{CaseResult, Failure, FailureKind, Status};

/// The worst comes first, so the minimum of several outcomes sums them up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    /// It has the order of the variants.
    pub const WORDS: [(Self, &str); 11] = [
        (Self::Failed, "failed"),
        (Self::TimedOut, "timed out"),
        (Self::BuildFailed, "failed to build"),
        (Self::BenchFault, "bench fault"),
        (Self::NoResult, "no result"),
        (Self::Flaky, "flaky"),
        (Self::NotRun, "not run"),
        (Self::Passed, "passed"),
        (Self::Cached, "cached"),
        (Self::Quarantined, "quarantined"),
        (Self::Skipped, "skipped"),
    ];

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

    /// The worst of the cases' outcomes.
    pub fn of_all(cases: &[CaseResult]) -> Self {
        cases.iter().map(Self::of).min().unwrap_or(Self::Skipped)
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
        Self::WORDS[self as usize].1
    }
}

/// How many cases came to each outcome, as the terminal and the XML total them.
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
    /// These are counted as passed too.
    pub flaky: usize,
}

impl Counts {
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Self {
        let mut counts = Self::default();
        for case in cases {
            let is_assertion = |failure: &Failure| failure.kind == FailureKind::Assertion;
            match Outcome::of(case) {
                Outcome::Passed | Outcome::Cached => counts.passed += 1,
                Outcome::Flaky => {
                    counts.passed += 1;
                    counts.flaky += 1;
                }
                Outcome::Skipped => counts.skipped += 1,
                Outcome::NotRun => counts.not_run += 1,
                Outcome::Quarantined => counts.quarantined += 1,
                _ if case.failure().is_some_and(is_assertion) => counts.failed += 1,
                _ => counts.errors += 1,
            }
        }
        counts
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.errors + self.skipped + self.not_run + self.quarantined
    }
}

pub fn no_result(why: impl std::fmt::Display) -> CaseResult {
    let failure = Failure::new(FailureKind::Incomplete, why);
    CaseResult::new("", Subject::NoResult, Status::Failed(failure))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_are_in_the_order_of_the_outcomes() {
        for (position, (outcome, _)) in Outcome::WORDS.into_iter().enumerate() {
            assert_eq!(outcome as usize, position);
        }
    }
}
