//! What the results say when taken together: each case over all runs, and failures that are alike.

use indexmap::IndexMap;
use ztest_core::record::{CaseResult, Failure, FailureKind, Status};

use super::model::{Report, Target};
use super::outcome::Outcome;

/// One result of a case.
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    /// A position among the target's attempts.
    pub attempt: usize,
    /// A position among that attempt's cases. Another tool's XML may have a name twice.
    pub entry: usize,
    pub case: &'a CaseResult,
}

pub struct CaseHistory<'a> {
    pub outcome: Outcome,
    /// The first of its worst results.
    pub worst: Occurrence<'a>,
    /// Every result in which it failed, even if a retry then passed.
    pub with_failures: Vec<Occurrence<'a>>,
    pub passes: usize,
    pub failures: usize,
    pub longest: std::time::Duration,
}

impl CaseHistory<'_> {
    pub fn is_flaky(&self) -> bool {
        self.failures > 0 && (self.passes > 0 || self.outcome == Outcome::Flaky)
    }
}

fn passes_and_failures(case: &CaseResult) -> (usize, usize) {
    let earlier = case.earlier_failures.len();
    match (&case.status, case.repeats) {
        (_, Some(repeats)) => (repeats.passed as usize, repeats.failed as usize),
        (Status::Failed(_), None) => (0, earlier + 1),
        (status, None) => (usize::from(*status == Status::Passed), earlier),
    }
}

pub fn cases_of(target: &Target) -> Vec<CaseHistory<'_>> {
    let mut cases = IndexMap::new();
    for (at, attempt) in target.attempts.iter().enumerate() {
        for (entry, case) in attempt.result.cases.iter().enumerate() {
            let occurrence = Occurrence {
                attempt: at,
                entry,
                case,
            };
            let outcome = match Outcome::of(case).flaky_if(attempt.passed_on_retry) {
                // The retry that passed has run this case.
                Outcome::NotRun if attempt.passed_on_retry => continue,
                outcome => outcome,
            };
            let history = cases.entry((&case.suite, &case.name));
            let history = history.or_insert_with(|| CaseHistory {
                outcome,
                worst: occurrence,
                with_failures: Vec::new(),
                passes: 0,
                failures: 0,
                longest: case.duration,
            });
            if outcome < history.outcome {
                history.outcome = outcome;
                history.worst = occurrence;
            }
            let (passes, failures) = passes_and_failures(case);
            history.passes += passes;
            history.failures += failures;
            history.longest = history.longest.max(case.duration);
            if failures > 0 {
                history.with_failures.push(occurrence);
            }
        }
    }
    // An entry such as `(teardown)` appears only when it fails, so each clean attempt counts as a
    // pass of it.
    let is_clean = |at: &usize| !target.attempts[*at].outcome().is_failure();
    let clean = (0..target.attempts.len()).filter(is_clean).count();
    for history in cases.values_mut() {
        if !history.worst.case.is_case() && history.outcome == Outcome::Flaky {
            history.passes = history.passes.max(clean);
        }
    }
    cases.into_values().collect()
}

pub struct FailureGroup<'a> {
    pub failure: &'a Failure,
    /// The worst among its places.
    pub outcome: Outcome,
    /// By a position among the report's targets, and the case's suite and name.
    pub places: IndexMap<(usize, &'a str, &'a str), Place<'a>>,
}

pub struct Place<'a> {
    pub target: &'a Target,
    /// The first of the target's worst attempts that have the failure.
    pub attempt: usize,
    pub case: &'a CaseResult,
    pub outcome: Outcome,
    pub count: usize,
}

/// Failures with the same kind and message. Those that fail the run come first, then the widest.
pub fn failure_groups(report: &Report) -> Vec<FailureGroup<'_>> {
    let mut groups = IndexMap::<(&str, &str), FailureGroup>::new();
    for (target_at, target) in report.targets().enumerate() {
        for (at, attempt) in target.attempts.iter().enumerate() {
            for case in &attempt.result.cases {
                let outcome = Outcome::of(case).flaky_if(attempt.passed_on_retry);
                let earlier = case.earlier_failures.iter().map(|earlier| &earlier.failure);
                for failure in earlier.chain(case.failure()) {
                    let group = groups.entry((FailureKind::name(failure.kind), &failure.message));
                    let group = group.or_insert_with(|| FailureGroup {
                        failure,
                        outcome,
                        places: IndexMap::new(),
                    });
                    group.outcome = group.outcome.min(outcome);
                    let place = group.places.entry((target_at, &case.suite, &*case.name));
                    let first = Place {
                        target,
                        attempt: at,
                        case,
                        outcome,
                        count: 0,
                    };
                    let place = place.or_insert(first);
                    place.count += 1;
                    if outcome < place.outcome {
                        (place.attempt, place.outcome) = (at, outcome);
                    }
                }
            }
        }
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| {
        let breadth = std::cmp::Reverse(group.places.len());
        (!group.outcome.is_failure(), breadth)
    });
    groups
}
