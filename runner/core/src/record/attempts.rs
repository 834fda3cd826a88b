//! Merges the attempts at one test into its cases' results, for `--retries` and for `--repeat`.

use indexmap::IndexMap;

use super::{Attempt, CaseResult, EarlierFailure, Failure, Repeats, Status};
use crate::id::CaseId;

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    /// A pass of a case clears its earlier failure, and makes the case flaky.
    Retry,
    /// Any failure stands.
    Repeat,
}

pub struct Attempts {
    policy: Policy,
    count: usize,
    cases: IndexMap<CaseId, Merged>,
    kept: Vec<Attempt>,
}

struct Merged {
    result: CaseResult,
    board_id: Option<String>,
    last_attempt: usize,
    failures: u32,
    passes: u32,
}

impl Attempts {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            count: 0,
            cases: IndexMap::new(),
            kept: Vec::new(),
        }
    }

    pub fn add(&mut self, attempt: Attempt) {
        self.count += 1;
        let board_id = attempt.board_ids.last();
        for case in &attempt.cases {
            let merged = self.cases.entry(case.id()).or_insert_with(|| Merged {
                result: CaseResult::not_run(&case.suite, case.name.clone(), ""),
                board_id: None,
                last_attempt: 0,
                failures: 0,
                passes: 0,
            });
            if merged.gives_way_to(case, self.policy) {
                merged.replace(case.clone(), board_id);
            }
            merged.last_attempt = self.count;
            merged.failures += u32::from(case.failure().is_some());
            merged.passes += u32::from(case.status == Status::Passed);
        }
        let is_clean = !attempt.cases.iter().any(CaseResult::is_unsettled);
        // A failure outside any case, such as in a teardown, has no pass line.
        // A clean retry clears it, unless that retry only skipped.
        if is_clean && self.policy == Policy::Retry {
            for (id, merged) in &mut self.cases {
                let is_over =
                    merged.last_attempt < self.count && has_pass_in(&id.suite, &attempt.cases);
                if !id.subject.is_case() && is_over {
                    let pass = CaseResult::new(&id.suite, id.subject.clone(), Status::Passed);
                    merged.replace(pass, board_id);
                }
            }
        }
        // Thousands of clean repeats would only fill the record.
        if !is_clean || self.policy == Policy::Retry {
            self.keep(attempt);
        }
    }

    /// Drops the cases' output, which the merged cases and the console file already hold.
    fn keep(&mut self, mut attempt: Attempt) {
        for case in &mut attempt.cases {
            case.output = String::new();
        }
        self.kept.push(attempt);
    }

    /// Whether another attempt could clear a failure.
    /// A failed build or a bench fault is not retried.
    pub fn is_worth_retrying(&self) -> bool {
        let mut failures = self.cases.values().filter_map(|case| case.result.failure());
        failures.any(Failure::is_the_firmwares)
    }

    /// Returns the merged cases, and the attempts to record.
    pub fn finish(self) -> (Vec<CaseResult>, Vec<Attempt>) {
        let finish = |merged: Merged| {
            let mut result = merged.result;
            if let Status::Failed(failure) = &mut result.status
                && self.policy == Policy::Repeat
            {
                let flaky = if merged.passes > 0 { "flaky: " } else { "" };
                let (failed, count) = (merged.failures, self.count);
                failure.message += &format!(" ({flaky}failed {failed} of {count} repeats)");
                result.repeats = Some(Repeats {
                    passed: merged.passes,
                    failed,
                });
            }
            result
        };
        (self.cases.into_values().map(finish).collect(), self.kept)
    }
}

/// An empty `suite` stands for the whole test.
pub(super) fn has_pass_in(suite: &str, cases: &[CaseResult]) -> bool {
    let is_in_suite = |case: &&CaseResult| suite.is_empty() || case.suite == suite;
    cases
        .iter()
        .filter(is_in_suite)
        .any(|case| case.status == Status::Passed)
}

impl Merged {
    fn gives_way_to(&self, later: &CaseResult, policy: Policy) -> bool {
        match (&self.result.status, &later.status) {
            _ if self.last_attempt == 0 => true,
            (Status::Failed(_), _) if policy == Policy::Repeat => false,
            // Only a pass clears a failure. A bench fault never replaces one.
            (Status::Failed(_), Status::Failed(failure)) => failure.is_the_firmwares(),
            (Status::Failed(_), status) => *status == Status::Passed,
            (_, Status::NotRun { .. }) => false,
            (Status::Passed, Status::Skipped { .. }) => false,
            _ => true,
        }
    }

    fn replace(&mut self, later: CaseResult, board_id: Option<&String>) {
        let earlier = std::mem::replace(&mut self.result, later);
        let earlier_board = std::mem::replace(&mut self.board_id, board_id.cloned());
        self.result.earlier_failures = earlier.earlier_failures;
        if let Status::Failed(failure) = earlier.status {
            self.result.earlier_failures.push(EarlierFailure {
                failure,
                output: earlier.output,
                board_id: earlier_board,
            });
        }
    }
}
