//! Merges the results of running one job several times: for `--retries`, and for `--repeat`.

use indexmap::IndexMap;

use crate::record::{CaseResult, EarlierFailure, Failure, Repeats, Status};

#[derive(Default)]
pub struct Rounds {
    cases: IndexMap<(String, String), Seen>,
    count: usize,
}

struct Seen {
    result: CaseResult,
    board_id: Option<String>,
    last_round: usize,
    failures: u32,
    passes: u32,
}

/// Another run could end differently: it is the firmware that failed, and not by its build.
pub fn is_worth_retrying(cases: &[CaseResult]) -> bool {
    cases
        .iter()
        .filter_map(CaseResult::failure)
        .any(Failure::is_the_firmwares)
}

impl Rounds {
    /// With `forgives`, a later result replaces a failure, which is kept as an earlier one.
    pub fn add(&mut self, cases: Vec<CaseResult>, board_id: Option<&str>, forgives: bool) {
        self.count += 1;
        let is_clean = cases
            .iter()
            .all(|case| case.failure().is_none() && !matches!(case.status, Status::NotRun { .. }));
        for case in cases {
            let (failed, passed) = (case.failure().is_some(), case.status == Status::Passed);
            let new = || Seen {
                result: CaseResult::not_run(&case.suite, &case.name, ""),
                board_id: None,
                last_round: 0,
                failures: 0,
                passes: 0,
            };
            let seen = self
                .cases
                .entry((case.suite.clone(), case.name.clone()))
                .or_insert_with(new);
            // Neither the bench nor an early stop says anything against what is known.
            let says_nothing = matches!(case.status, Status::NotRun { .. })
                || case
                    .failure()
                    .is_some_and(|failure| !failure.is_the_firmwares());
            let stands = match seen.result.failure() {
                Some(_) => !forgives || says_nothing,
                None => seen.last_round > 0 && says_nothing && !failed,
            };
            if !stands {
                seen.replace(case, board_id);
            }
            (seen.last_round, seen.failures, seen.passes) = (
                self.count,
                seen.failures + u32::from(failed),
                seen.passes + u32::from(passed),
            );
        }
        // An entry that is no case, such as a crash in a teardown, is simply absent from a good round.
        for seen in self.cases.values_mut().filter(|seen| {
            forgives && is_clean && seen.last_round < self.count && !seen.result.is_case()
        }) {
            seen.replace(
                CaseResult::new(&seen.result.suite, &seen.result.name, Status::Passed),
                board_id,
            );
        }
    }

    /// With `says_rate`, each failure says how often it came.
    pub fn finish(self, says_rate: bool) -> Vec<CaseResult> {
        let finish = |Seen {
                          mut result,
                          failures,
                          passes,
                          ..
                      }| {
            if let (Status::Failed(failure), true) =
                (&mut result.status, says_rate && self.count > 1)
            {
                let flaky = if passes > 0 { "flaky: " } else { "" };
                failure.message +=
                    &format!(" ({flaky}failed {failures} of {} repeats)", self.count);
                result.repeats = Some(Repeats {
                    passed: passes,
                    failed: failures,
                });
            }
            result
        };
        self.cases.into_values().map(finish).collect()
    }
}

impl Seen {
    fn replace(&mut self, later: CaseResult, board_id: Option<&str>) {
        let earlier = std::mem::replace(&mut self.result, later);
        let earlier_board = std::mem::replace(&mut self.board_id, board_id.map(str::to_owned));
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
