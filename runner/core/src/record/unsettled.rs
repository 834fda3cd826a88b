//! What did not pass in an earlier run. `--rerun-failed` runs it again, and whatever the rerun does
//! not clear stays in the new record, so that no chain of reruns can lose a failure.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::attempts::has_pass_in;
use super::{CaseResult, EarlierFailure, Record, Status, TestResult};
use crate::catalog::{CaseSet, parent_name};
use crate::error::{Error, ErrorKind};
use crate::id::{Subject, TestId};

/// The entries that have yet to pass, by test.
/// Each is marked as not run, and keeps its failure in `earlier_failures`.
#[derive(Default)]
pub struct Unsettled(IndexMap<TestId, TestResult>);

/// The cases that a rerun covers: over all shards, and in this one.
#[derive(Default)]
pub struct Scope {
    pub all_shards: HashMap<TestId, CaseSet>,
    pub this_shard: HashMap<TestId, CaseSet>,
}

impl Scope {
    fn is_whole(&self, test: &TestId) -> bool {
        self.all_shards.get(test) == Some(&CaseSet::All)
    }

    fn is_for_another_shard(&self, test: &TestId, entry: &CaseResult) -> bool {
        if !names_a_case(entry) {
            return self.is_whole(test) && !self.this_shard.contains_key(test);
        }
        let is_in = |tests: &HashMap<TestId, CaseSet>| {
            let cases = tests.get(test);
            cases.is_some_and(|cases| cases.contains(&entry.suite, parent_name(&entry.name)))
        };
        is_in(&self.all_shards) && !is_in(&self.this_shard)
    }
}

/// False for an entry outside any case, and for an image that is one case.
fn names_a_case(entry: &CaseResult) -> bool {
    entry.is_case() && !entry.suite.is_empty()
}

fn as_not_run(case: &CaseResult) -> CaseResult {
    let last_failure = match case.failure() {
        Some(failure) => Some(EarlierFailure {
            failure: failure.clone(),
            output: case.output.clone(),
            board_id: None,
        }),
        None => case.earlier_failures.last().cloned(),
    };
    let reason = if last_failure.is_some() {
        "it failed before, and has not passed since"
    } else {
        "it has not run yet"
    };
    CaseResult {
        earlier_failures: last_failure.into_iter().collect(),
        ..CaseResult::not_run(&case.suite, case.name.clone(), reason)
    }
}

impl Unsettled {
    pub fn of(record: &Record) -> Self {
        let mut tests = IndexMap::new();
        for test in &record.tests {
            let unsettled = test.cases.iter().filter(|case| case.is_unsettled());
            let cases: Vec<_> = unsettled.map(as_not_run).collect();
            if !cases.is_empty() {
                let result = TestResult {
                    id: test.id.clone(),
                    path: test.path.clone(),
                    fingerprint: test.fingerprint.clone(),
                    cases,
                    ..TestResult::default()
                };
                tests.insert(test.id.clone(), result);
            }
        }
        Self(tests)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The cases to run again. A failure outside any case needs all of them.
    pub fn cases_of(&self, test: &TestId) -> CaseSet {
        match self.0.get(test) {
            None => CaseSet::none(),
            Some(test) if test.cases.iter().all(names_a_case) => {
                let cases = test.cases.iter();
                cases
                    .map(|case| (&*case.suite, parent_name(&case.name)))
                    .collect()
            }
            Some(_) => CaseSet::All,
        }
    }

    /// Adds the entries that the rerun did not clear to its `results`. Returns an error if they
    /// would otherwise let the run pass.
    pub fn carry_into(self, results: &mut Vec<TestResult>, scope: &Scope) -> Result<(), Error> {
        let positions: HashMap<_, _> = results
            .iter()
            .map(|test| test.id.clone())
            .zip(0..)
            .collect();
        let mut left_over = Vec::new();
        for (id, mut earlier) in self.0 {
            earlier
                .cases
                .retain(|entry| !scope.is_for_another_shard(&id, entry));
            let is_left_over = match positions.get(&id) {
                Some(&at) => carry_entries(earlier, &mut results[at], scope.is_whole(&id)),
                None if earlier.cases.is_empty() => false,
                None => {
                    results.push(earlier);
                    true
                }
            };
            if is_left_over {
                left_over.push(id);
            }
        }
        if left_over.is_empty() {
            return Ok(());
        }
        let message = "not all that failed in that record has passed since";
        let failure = Error::new(ErrorKind::NoTests, message);
        Err(left_over.iter().fold(failure, Error::with_detail))
    }
}

/// Adds the uncleared entries to `result`. Returns true if there is one, and `result` has no
/// failure or quarantine to explain it.
fn carry_entries(earlier: TestResult, result: &mut TestResult, is_whole: bool) -> bool {
    let is_same_image = earlier.fingerprint.is_some() && earlier.fingerprint == result.fingerprint;
    let was_reached = |case: &CaseResult| !matches!(case.status, Status::NotRun { .. });
    let has_run_whole = is_whole && result.was_started && result.cases.iter().all(was_reached);
    let is_quarantined = |case: &CaseResult| matches!(case.status, Status::Quarantined { .. });
    let is_accounted_for =
        result.failures().next().is_some() || result.cases.iter().any(is_quarantined);
    let mut by_parent: HashMap<(String, String), Vec<usize>> = HashMap::new();
    for (at, case) in result.cases.iter().enumerate() {
        let key = (case.suite.clone(), parent_name(&case.name).to_owned());
        by_parent.entry(key).or_default().push(at);
    }
    let mut is_left_over = false;
    for mut entry in earlier.cases {
        let key = (entry.suite.clone(), parent_name(&entry.name).to_owned());
        let family = by_parent.get(&key).map_or(&[][..], Vec::as_slice);
        let own = family
            .iter()
            .find(|at| result.cases[**at].name == entry.name);
        let needs_pass = !entry.earlier_failures.is_empty();
        let is_settled_by = |case: &CaseResult| match case.status {
            Status::Passed | Status::Failed(_) => true,
            Status::Skipped { .. } => !needs_pass && result.was_started,
            Status::NotRun { .. } | Status::Quarantined { .. } => !needs_pass,
        };
        let is_settled = match own {
            Some(&at) => is_settled_by(&result.cases[at]),
            None if !names_a_case(&entry) => {
                has_run_whole
                    && (!needs_pass || is_accounted_for || has_pass_in(&entry.suite, &result.cases))
            }
            // A parameterised case is settled once all of its values are.
            None if !family.is_empty() && *key.1 == *entry.name => {
                family.iter().all(|at| is_settled_by(&result.cases[*at]))
            }
            // An image that names no case reports its suite as a whole.
            None => {
                let is_its_suite =
                    |case: &CaseResult| case.suite == entry.suite && case.name == Subject::Suite;
                !needs_pass
                    && result
                        .cases
                        .iter()
                        .any(|case| is_its_suite(case) && is_settled_by(case))
            }
        };
        if is_settled {
            // The same bytes have now both failed and passed, so the case is flaky.
            if let Some(case) = own.map(|at| &mut result.cases[*at])
                && is_same_image
                && case.status == Status::Passed
            {
                entry
                    .earlier_failures
                    .retain(|earlier| earlier.failure.is_the_firmwares());
                case.earlier_failures.splice(..0, entry.earlier_failures);
            }
            continue;
        }
        is_left_over |= !is_accounted_for;
        match own.map(|at| &mut result.cases[*at]) {
            Some(case) if is_quarantined(case) => case.earlier_failures = entry.earlier_failures,
            Some(case) => *case = entry,
            None => result.cases.push(entry),
        }
    }
    is_left_over
}
