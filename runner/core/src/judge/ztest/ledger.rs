//! Everything that the console has said about each suite and case.

use std::time::Duration;

use indexmap::IndexMap;

use crate::id::Subject;
use crate::judge::marker::{Outcome, Tally};
use crate::judge::output::{CapturedOutput, failure_of};
use crate::record::{CaseResult, Failure, Status};
use crate::text::shortened;

/// How much output is kept for each case that did not fail, and for all of them together.
const PASSED_OUTPUT: usize = 2 * 1024;
const PASSED_BUDGET: usize = 1024 * 1024;
/// Once failed cases have used this much, each further one keeps as little as a passed one.
const FAILED_BUDGET: usize = 4 * 1024 * 1024;
/// Limits the ledger, in case a console prints new names or failures without end. The results and
/// reports made from it take about three times as much memory.
pub const MAX_MEBIBYTES: usize = 48;

#[derive(Default)]
pub struct Ledger {
    /// Cases whose suite is not yet known are under the empty name.
    pub suites: IndexMap<String, SuiteLog>,
    /// Failures that belong to no case.
    pub entries: IndexMap<(String, Subject), CaseResult>,
    pub has_failure: bool,
    passed_output: usize,
    failed_output: usize,
    /// An estimate of its memory use, in bytes.
    weight: usize,
}

#[derive(Default)]
pub struct SuiteLog {
    pub began: bool,
    pub ended: bool,
    pub said_failed: bool,
    pub tally: Option<Tally>,
    /// The output before the first `START`. In an image that prints none, it is the whole suite's.
    pub setup_output: Option<Box<CapturedOutput>>,
    pub cases: IndexMap<String, CaseLog>,
}

/// All runs of one case; shuffled and repeated images have several.
#[derive(Default)]
pub struct CaseLog {
    pub starts: usize,
    pub passes: usize,
    pub skips: usize,
    pub fails: usize,
    /// Runs whose result line never came.
    pub unfinished: usize,
    pub summary: Option<Outcome>,
    /// A failure, such as a crash, that stands even if ztest reports a pass.
    pub failure: Option<Failure>,
    /// The failed checks of a run that did not pass.
    pub explanation: Option<Failure>,
    pub has_failed_assumption: bool,
    pub duration: Duration,
    pub output: String,
}

/// One run of one case.
pub struct Run {
    pub case: String,
    /// The time of its `START` line, and that line's prefix.
    pub start: Option<(Duration, String)>,
    pub result: Option<(Outcome, Duration)>,
    pub failure: Option<Failure>,
    pub output: CapturedOutput,
}

impl CaseLog {
    pub fn results(&self) -> usize {
        self.passes + self.skips + self.fails
    }

    pub fn has_failed(&self) -> bool {
        self.fails > 0 || self.failure.is_some()
    }

    fn weight(&self) -> usize {
        let failures = self.failure.iter().chain(&self.explanation);
        self.output.len() + failures.map(weight_of).sum::<usize>()
    }

    /// Counts which of START, result and summary lines named this case.
    /// A corrupted name has only one.
    pub fn kinds_of_line(&self) -> usize {
        [self.starts > 0, self.results() > 0, self.summary.is_some()]
            .into_iter()
            .filter(|&seen| seen)
            .count()
    }
}

fn get_or_add<'a, T: Default>(
    map: &'a mut IndexMap<String, T>,
    key: &str,
    weight: &mut usize,
) -> &'a mut T {
    let index = map.get_index_of(key).unwrap_or_else(|| {
        *weight += size_of::<(String, T)>() + key.len();
        map.insert_full(key.to_owned(), T::default()).0
    });
    &mut map[index]
}

fn weight_of(failure: &Failure) -> usize {
    failure.message.len() + failure.detail.len()
}

impl Ledger {
    pub fn is_full(&self) -> bool {
        self.weight > MAX_MEBIBYTES << 20
    }

    pub fn suite(&mut self, suite: &str) -> &mut SuiteLog {
        get_or_add(&mut self.suites, suite, &mut self.weight)
    }

    pub fn case(&mut self, suite: &str, case: &str) -> &mut CaseLog {
        let log = get_or_add(&mut self.suites, suite, &mut self.weight);
        get_or_add(&mut log.cases, case, &mut self.weight)
    }

    /// If a suite runs several times, only the first setup's output is kept.
    pub fn add_setup_output(&mut self, suite: &str, output: CapturedOutput) {
        if self.suite(suite).setup_output.is_none() {
            self.weight += output.weight();
            self.suite(suite).setup_output = Some(Box::new(output));
        }
    }

    pub fn add_run(&mut self, suite: &str, run: Run) {
        let (outcome, duration) = run.result.unzip();
        let fails = matches!(outcome, Some(Outcome::Fail | Outcome::Flaky));
        let is_bad = fails || run.failure.is_some();
        let had_failed = self.case(suite, &run.case).has_failed();
        let is_first = self.case(suite, &run.case).results() == 0;
        // Keep the output of the first run that failed.
        let output = (!had_failed && (is_bad || is_first || outcome.is_none()))
            .then(|| self.budgeted(run.output.text(), is_bad || outcome.is_none()));
        self.has_failure |= is_bad;

        let log = self.case(suite, &run.case);
        let weight_before = log.weight();
        log.starts += usize::from(run.start.is_some());
        log.passes += usize::from(outcome == Some(Outcome::Pass));
        log.skips += usize::from(outcome == Some(Outcome::Skip));
        log.fails += usize::from(fails);
        log.unfinished += usize::from(outcome.is_none());
        log.duration = log.duration.max(duration.unwrap_or_default());
        log.failure = log.failure.take().or(run.failure);
        if !had_failed && outcome != Some(Outcome::Pass) {
            log.has_failed_assumption |= run.output.checks.iter().any(|check| check.is_assumption);
            log.explanation = failure_of(&run.output.checks).or(log.explanation.take());
        }
        if let Some(output) = output {
            log.output = output;
        }
        let weight_after = log.weight();
        self.weight = self.weight + weight_after - weight_before;
    }

    /// Cuts a case's output to what the image's budget has room for.
    fn budgeted(&mut self, output: String, failed: bool) -> String {
        let kept = if failed && self.failed_output < FAILED_BUDGET {
            output
        } else if !failed && self.passed_output >= PASSED_BUDGET {
            String::new()
        } else {
            shortened(&output, PASSED_OUTPUT).into_owned()
        };
        if failed {
            self.failed_output += kept.len();
        } else {
            self.passed_output += kept.len();
        }
        kept
    }

    /// Adds a failure that belongs to no case. Later ones of the same name are added to its detail.
    pub fn add_entry(&mut self, suite: &str, name: Subject, failure: Failure, output: String) {
        const MAX_DETAIL: usize = 4096;
        self.has_failure = true;
        let key = (suite.to_owned(), name.clone());
        if let Some(CaseResult {
            status: Status::Failed(first),
            ..
        }) = self.entries.get_mut(&key)
        {
            let is_new =
                first.message != failure.message && !first.detail.contains(&failure.message);
            if is_new && first.detail.len() < MAX_DETAIL {
                *first = first.clone().with_detail(failure.message);
            }
        } else {
            let output = self.budgeted(output, true);
            self.weight += size_of::<CaseResult>()
                + 2 * (suite.len() + name.len())
                + weight_of(&failure)
                + output.len();
            self.entries.insert(
                key,
                CaseResult {
                    output,
                    ..CaseResult::new(suite, name, Status::Failed(failure))
                },
            );
        }
    }

    /// Moves the cases that had no suite into `suite`, whose first line was lost.
    pub fn name_unknown_suite(&mut self, suite: &str) {
        let Some(unknown) = self.suites.shift_remove("") else {
            return;
        };
        let log = self.suite(suite);
        log.setup_output = log.setup_output.take().or(unknown.setup_output);
        for (name, case) in unknown.cases {
            if log
                .cases
                .get(&name)
                .is_none_or(|earlier| !earlier.has_failed())
            {
                log.cases.insert(name, case);
            }
        }
    }
}
