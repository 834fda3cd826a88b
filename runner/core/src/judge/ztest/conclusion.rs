//! Turns the ledger into a result for every case.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::ZtestHarness;
use super::ledger::{CaseLog, SuiteLog};
use crate::catalog::parent_name;
use crate::id::Subject;
use crate::judge::marker::Outcome;
use crate::judge::output::{Check, failure_of};
use crate::judge::{Ending, Start, Verdict};
use crate::record::{CaseResult, Failure, FailureKind, Status};
use crate::text::counted;

const UNEXPLAINED: &str = "failed with no assertion: it called ztest_test_fail(), or ZTEST_EXPECT_FAIL or ZTEST_EXPECT_SKIP did not come true";

fn left_out() -> Status {
    Status::Skipped {
        reason: "left out by the firmware".to_owned(),
    }
}

impl ZtestHarness {
    pub(super) fn into_verdict(mut self, ending: &Ending) -> Verdict {
        if self.is_only_a_tail() {
            let message =
                "the console holds only the end of a run: no banner, suite or case comes before it";
            return Verdict {
                cases: vec![CaseResult::of_run(Failure::new(
                    FailureKind::Incomplete,
                    message,
                ))],
                cut_short: false,
            };
        }
        self.end(ending);
        let mut any_began = self.prints_cases || self.ledger.suites.values().any(|log| log.began);
        for suite in self
            .expect
            .selected
            .iter()
            .flat_map(|selected| selected.suites())
        {
            self.ledger.suite(suite);
        }
        let mut cases = Vec::new();
        for (suite, log) in take(&mut self.ledger.suites) {
            cases.extend(self.conclude_suite(&suite, log, ending));
        }
        if cases.is_empty() && self.expect.has_benchmarks && self.closing() == Some(true) {
            cases.push(CaseResult::new("", "benchmarks", Status::Passed));
            any_began = true;
        }
        self.check_verdict(&cases, any_began, ending);
        cases.extend(self.ledger.entries.into_values());
        Verdict {
            cases,
            cut_short: self.cut_short,
        }
    }

    fn is_only_a_tail(&self) -> bool {
        let has_end = self.phase.has_ended();
        self.expect.start == Start::Unmarked && has_end && !self.saw_beginning && !self.prints_cases
    }

    fn conclude_suite(
        &mut self,
        suite: &str,
        mut log: SuiteLog,
        ending: &Ending,
    ) -> Vec<CaseResult> {
        self.drop_damaged_names(suite, &mut log);
        let is_unlisted = log.ended && log.cases.is_empty() && !self.prints_cases;
        if let Some(results) = is_unlisted
            .then(|| self.conclude_unlisted(suite, &log))
            .flatten()
        {
            return results;
        }

        // The summary and the image's records name a parameterised case by its parent.
        let mut parents: HashMap<&str, bool> = HashMap::new();
        for (name, case) in log.cases.iter().filter(|(name, _)| name.contains('[')) {
            *parents.entry(parent_name(name)).or_default() |= case.has_failed();
        }
        let mut results = Vec::new();
        for (name, case) in &log.cases {
            let (status, output) = self.conclude_case(suite, &log, name, case);
            let failed = matches!(status, Status::Failed(_));
            let is_covered = case.starts == 0
                && parents
                    .get(name.as_str())
                    .is_some_and(|&any_failed| any_failed || !failed);
            let is_selected = self
                .expect
                .selected
                .as_ref()
                .is_none_or(|cases| cases.contains(suite, parent_name(name)));
            // If the image has no case of this name, the name was corrupted on the serial line.
            let is_real = (self.expect.known.as_ref())
                .is_none_or(|known| known.contains(suite, parent_name(name)));
            if !is_selected
                && is_real
                && case.starts > 0
                && self.expect.start == Start::Marked
                && !suite.is_empty()
            {
                let text = format!("the image also ran {suite}.{name}, which was not asked for");
                self.ledger.add_entry(
                    "",
                    Subject::Run,
                    Failure::new(FailureKind::Unsupported, text),
                    String::new(),
                );
            }
            let mut setup_checks = log.setup_output.iter().flat_map(|setup| &setup.checks);
            let is_assumed =
                case.has_failed_assumption || setup_checks.any(|check| check.is_assumption);
            if is_assumed && matches!(status, Status::Skipped { .. }) {
                self.first_assumption
                    .get_or_insert_with(|| (format!("{suite}.{name}"), status.reason().to_owned()));
            }
            if !is_covered && (is_selected || failed) {
                results.push(CaseResult {
                    duration: case.duration,
                    output,
                    ..CaseResult::new(suite, name.as_str(), status)
                });
            }
        }
        self.check_totals(suite, &log, &results);

        let selected = self
            .expect
            .selected
            .iter()
            .flat_map(|cases| cases.cases_in(suite));
        let missing: Vec<_> = selected
            .filter(|case| !log.cases.contains_key(*case) && !parents.contains_key(case))
            .collect();
        let reason = match ending {
            Ending::Cancelled => "--fail-fast stopped the run",
            _ if self.cut_short => "the image stopped before this case",
            _ => "the console has no result for it",
        };
        // A good verdict and a tally of nothing but skips mean that the firmware left the suite out.
        let is_left_out = self.closing() == Some(true)
            && log
                .tally
                .is_some_and(|tally| tally.passed + tally.failed == 0)
            && results.iter().all(|case| case.status != Status::Passed);
        for case in &missing {
            results.push(if is_left_out {
                CaseResult::new(suite, *case, left_out())
            } else {
                CaseResult::not_run(suite, *case, reason)
            });
        }
        if let (Some(first), Some(true), false) = (missing.first(), self.closing(), is_left_out) {
            let message = format!(
                "the verdict is good, but {} gave no result, the first being {first}",
                counted(missing.len(), "case")
            );
            self.ledger.add_entry(
                suite,
                Subject::Suite,
                Failure::new(FailureKind::Incomplete, message),
                String::new(),
            );
        }
        results
    }

    /// Drops case names that were corrupted on the serial line, or that a hook merely printed.
    fn drop_damaged_names(&mut self, suite: &str, log: &mut SuiteLog) {
        // A failure under a corrupted name may be dropped only if ztest's verdict
        // reports a failure too.
        let must_stay = |case: &CaseLog| {
            case.failure.is_some() || case.fails > 0 && self.closing() != Some(false)
        };
        if let Some(known) = self.expect.known.clone().filter(|_| !suite.is_empty()) {
            let is_foreign = |name: &str| !known.contains(suite, parent_name(name));
            let foreign = log.cases.iter().find(|(name, case)| {
                is_foreign(name) && case.summary.is_some() && case.kinds_of_line() > 1
            });
            let message = foreign.map(|(name, _)| {
                format!("the console shows case {suite}.{name}, which is not in this image")
            });
            log.cases
                .retain(|name, case| !is_foreign(name) || must_stay(case));
            if let Some(message) = message {
                self.ledger.add_entry(
                    "",
                    Subject::Run,
                    Failure::new(FailureKind::WrongImage, message),
                    String::new(),
                );
            }
        } else if let Some(tally) = log.tally {
            let names: HashSet<_> = log.cases.keys().map(|name| parent_name(name)).collect();
            if names.len() > tally.total {
                let never_ran = |case: &CaseLog| case.summary == Some(Outcome::Skip);
                log.cases.retain(|_, case| {
                    case.kinds_of_line() > 1 || never_ran(case) || must_stay(case)
                });
            }
        }
    }

    /// Concludes a suite that ran to its end, in an image that prints no line for each case.
    fn conclude_unlisted(&self, suite: &str, log: &SuiteLog) -> Option<Vec<CaseResult>> {
        let selected: Vec<_> = self
            .expect
            .selected
            .iter()
            .flat_map(|cases| cases.cases_in(suite))
            .collect();
        if selected.is_empty() && log.tally.is_none_or(|tally| tally.total == 0) && !log.said_failed
        {
            return None;
        }
        let status = if log.said_failed || log.tally.is_some_and(|tally| tally.failed > 0) {
            let explained = log
                .setup_output
                .as_ref()
                .and_then(|setup_output| failure_of(&setup_output.checks));
            Status::Failed(explained.unwrap_or(Failure::new(FailureKind::Assertion, UNEXPLAINED)))
        } else if log.tally.is_some_and(|tally| tally.passed == 0) {
            Status::Skipped {
                reason: String::new(),
            }
        } else {
            Status::Passed
        };
        let is_true_of_each = match status {
            Status::Passed => log
                .tally
                .is_some_and(|tally| tally.passed == selected.len()),
            Status::Failed(_) => selected.len() == 1,
            _ => !selected.is_empty(),
        };
        let names = if is_true_of_each {
            selected.into_iter().map(Subject::from).collect()
        } else {
            vec![Subject::Suite]
        };
        let output = log
            .setup_output
            .as_ref()
            .map_or(String::new(), |setup_output| setup_output.text());
        Some(
            names
                .into_iter()
                .map(|name| CaseResult {
                    output: output.clone(),
                    ..CaseResult::new(suite, name, status.clone())
                })
                .collect(),
        )
    }

    fn conclude_case(
        &self,
        suite: &str,
        log: &SuiteLog,
        name: &str,
        case: &CaseLog,
    ) -> (Status, String) {
        let output = case.output.clone();
        if let Some(failure) = &case.failure {
            return (Status::Failed(failure.clone()), output);
        }
        // ztest also says FLAKY for a mix of passes and skips, which is no failure.
        let is_mixed = case.passes > 0 && case.skips > 0 && case.unfinished == 0
            || self.closing() == Some(true);
        if case.fails > 0
            || case.summary == Some(Outcome::Fail)
            || case.summary == Some(Outcome::Flaky) && !is_mixed
        {
            let (failure, output) = match &case.explanation {
                Some(failure) => (failure.clone(), output),
                None => self
                    .explain_by_setup_output(suite, log, name)
                    .unwrap_or((Failure::new(FailureKind::Assertion, UNEXPLAINED), output)),
            };
            let runs = case.results();
            let failure = if runs > 1 {
                failure.with_detail(format!("failed in {} of {runs} runs", case.fails))
            } else {
                failure
            };
            return (Status::Failed(failure), output);
        }
        let status = if case.unfinished > 0 && case.summary.is_none() {
            Status::Failed(Failure::new(
                FailureKind::Incomplete,
                "the case started, but the console has no result for it",
            ))
        } else if case.passes > 0 || matches!(case.summary, Some(Outcome::Pass | Outcome::Flaky)) {
            Status::Passed
        } else if case.starts + case.skips > 0 || log.ended && !self.prints_cases && !self.cut_short
        {
            let assumption = case
                .explanation
                .clone()
                .or_else(|| Some(self.explain_by_setup_output(suite, log, name)?.0));
            Status::Skipped {
                reason: assumption.map_or(String::new(), |failure| failure.message),
            }
        } else if self.closing() == Some(true) {
            left_out()
        } else {
            Status::NotRun {
                reason: "ztest did not reach this case".to_owned(),
            }
        };
        (status, output)
    }

    /// Looks for a case's failed checks in the output of its suite's setup. In an image that prints
    /// no `START` lines, that output covers the whole suite.
    fn explain_by_setup_output(
        &self,
        suite: &str,
        log: &SuiteLog,
        name: &str,
    ) -> Option<(Failure, String)> {
        let setup_output = log.setup_output.as_ref()?;
        let owner = |check: &Check| {
            let case = check
                .function
                .strip_prefix(suite)
                .and_then(|rest| rest.strip_prefix('_'))?;
            log.cases.get_key_value(case).map(|(case, _)| case.as_str())
        };
        let own = failure_of(
            setup_output
                .checks
                .iter()
                .filter(|check| owner(check) == Some(parent_name(name))),
        );
        let mut failure = own.or_else(|| {
            failure_of(
                setup_output
                    .checks
                    .iter()
                    .filter(|check| owner(check).is_none()),
            )
        })?;
        if self.prints_cases {
            failure.message = format!("in setup(): {}", failure.message);
        }
        Some((
            failure,
            crate::text::shortened(&setup_output.text(), 4096).into_owned(),
        ))
    }

    /// Fails the suite if its totals show a failure and no case does, as when a
    /// case's lines are lost.
    fn check_totals(&mut self, suite: &str, log: &SuiteLog, results: &[CaseResult]) {
        let any_mixed = log.cases.values().any(|case| {
            case.passes + case.skips > 1 && case.skips > 0 || case.summary == Some(Outcome::Flaky)
        });
        let any_parameterised = log.cases.keys().any(|name| name.contains('['));
        let counts_failure = log.tally.is_some_and(|tally| tally.failed > 0)
            && !any_mixed
            && !(any_parameterised && self.closing() == Some(true));
        if (log.said_failed || counts_failure)
            && results.iter().all(|case| case.failure().is_none())
        {
            let failure = Failure::new(
                FailureKind::Incomplete,
                "the suite failed, but the console lacks the failing case's lines",
            );
            self.ledger
                .add_entry(suite, Subject::Suite, failure, String::new());
        }
    }

    fn check_verdict(&mut self, cases: &[CaseResult], any_began: bool, ending: &Ending) {
        let has_failure =
            !self.ledger.entries.is_empty() || cases.iter().any(|case| case.failure().is_some());
        let failure = match self.closing() {
            Some(false) if !self.complaints.is_empty() => {
                Failure::new(FailureKind::Assertion, self.complaints.join("\n"))
            }
            _ if has_failure || *ending == Ending::Cancelled => return,
            Some(false) => Failure::new(
                FailureKind::Assertion,
                match &self.first_assumption {
                    Some((case, reason)) => format!(
                        "{reason} (in {case}; CONFIG_ZTEST_FAIL_ON_ASSUME makes that fail the run)"
                    ),
                    None => {
                        "ztest printed PROJECT EXECUTION FAILED, although no case failed".into()
                    }
                },
            ),
            Some(true) if !self.expect.is_ztest => return,
            Some(true) if cases.is_empty() => {
                Failure::new(FailureKind::NoTests, "the image has no test cases")
            }
            // A shard or a filter may well hold nothing but suites whose predicate is false.
            Some(true) if !any_began && !self.expect.is_narrowed() => {
                Failure::new(FailureKind::NoTests, "the image ran none of its suites")
            }
            Some(true) => return,
            None => Failure::new(
                FailureKind::Incomplete,
                "the console has no closing line from ztest",
            ),
        };
        self.ledger
            .add_entry("", Subject::Run, failure, String::new());
    }
}
