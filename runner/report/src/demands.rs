//! What a report asks for beyond the absence of failures.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use ztest_core::error::{Error, ErrorKind};
use ztest_core::record::{self, Attempts, CaseResult, Policy, Status};
use ztest_core::text::counted;

use super::model::{Attempt, Report, Target};
use super::outcome::Outcome;

const NAMED_TARGETS: usize = 10;
const NAMED_SHARDS: usize = 10;

/// Results in which nothing ran prove nothing. A test whose cases all skipped themselves did run.
pub fn require_a_test(report: &mut Report) {
    let has_run = |attempt: &Attempt| {
        attempt.result.cases.iter().any(|case| match case.status {
            Status::Passed | Status::Failed(_) | Status::Quarantined { .. } => true,
            Status::Skipped { .. } => attempt.result.was_started,
            Status::NotRun { .. } => false,
        })
    };
    let had_nothing_to_do = report.has_empty_run && report.attempts().next().is_none();
    if report.errors.is_empty() && !had_nothing_to_do && !report.attempts().any(has_run) {
        let mut error = Error::new(ErrorKind::NoTests, "no test ran in these results");
        if report.attempts().any(|attempt| attempt.bazel.is_some()) {
            error = error.with_hint("check Bazel's --platforms and --test_filter");
        }
        report.errors.push(error.into());
    }
}

/// With `is_partial`, the results are one job's, and the other shards are only mentioned.
pub fn require_every_shard(report: &mut Report, is_partial: bool) {
    // The check against a plan has already named each test that its lost jobs had.
    let plan_id = report.planned.as_ref().map(|planned| &planned.plan.id);
    let mut splits = BTreeMap::<_, BTreeSet<_>>::new();
    for shard in report
        .shards
        .iter()
        .filter(|shard| Some(&shard.split) != plan_id)
    {
        let given = splits.entry((&shard.split, shard.count)).or_default();
        given.insert(shard.number);
        given.extend(&shard.idle);
    }
    for ((_, count), given) in splits {
        let mut absent = (1..=count).filter(|number| !given.contains(number));
        let named = absent.by_ref().take(NAMED_SHARDS);
        let mut named = Vec::from_iter(named.map(|number| format!("{number}/{count}")));
        named.extend(absent.next().map(|_| "...".to_owned()));
        if named.is_empty() {
            continue;
        }
        let message = format!("these results lack --shard {}", named.join(", "));
        if is_partial {
            report.notes.push(message);
        } else {
            let hint = "give `report` the results of every shard, or --partial for one job's report on itself";
            let error = Error::new(ErrorKind::Incomplete, message).with_hint(hint);
            report.errors.push(error.into());
        }
    }
}

/// Bazel passes a target whose retry passed, even if a case that had failed was then skipped.
/// Only a pass of that case clears its failure.
pub fn require_passes_after_failures(report: &mut Report) {
    for attempts in report.attempts_by_target() {
        if !attempts.iter().any(|attempt| attempt.passed_on_retry) {
            continue;
        }
        let (failed, passed): (Vec<_>, Vec<_>) = attempts
            .iter()
            .partition(|attempt| attempt.outcome().is_failure());
        let mut merged = Attempts::new(Policy::Retry);
        for attempt in failed.iter().chain(&passed) {
            let cases = attempt.result.cases.clone();
            merged.add(record::Attempt {
                cases,
                ..Default::default()
            });
        }
        // Bazel makes up an entry for a test that wrote no XML, and no later attempt repeats it.
        let repeated = passed.iter().flat_map(|attempt| &attempt.result.cases);
        let repeated: HashSet<_> = repeated.map(CaseResult::id).collect();
        let (cases, _) = merged.finish();
        let standing = cases.iter().filter(|case| case.failure().is_some());
        let standing: HashSet<_> = standing
            .map(CaseResult::id)
            .filter(|id| repeated.contains(id))
            .collect();
        let never_passed =
            |case: &CaseResult| case.failure().is_some() && standing.contains(&case.id());
        for attempt in attempts {
            attempt.passed_on_retry &= !attempt.result.cases.iter().any(never_passed);
        }
    }
}

/// `--strict`: every result is a fresh pass at the first attempt.
pub fn require_clean_passes(report: &mut Report) {
    let mut refuse = |what: &str, applies: &dyn Fn(&Attempt) -> bool| {
        let is_refused = |target: &&Target| target.attempts.iter().any(applies);
        let titles = Vec::from_iter(
            report
                .targets()
                .filter(is_refused)
                .map(|target| target.id.to_string()),
        );
        if !titles.is_empty() {
            let message = format!("--strict: {} with {what}", counted(titles.len(), "target"));
            let more = (titles.len() > NAMED_TARGETS).then(|| "...".to_owned());
            let lines = titles.into_iter().take(NAMED_TARGETS).chain(more);
            let failure = Error::new(ErrorKind::Incomplete, message);
            let failure = lines.fold(failure, Error::with_detail);
            report.errors.push(failure.into());
        }
    };
    let has = |attempt: &Attempt, outcome| {
        let mut cases = attempt.result.cases.iter();
        cases.any(|case| Outcome::of(case) == outcome)
    };
    refuse("a cached result", &Attempt::is_cached);
    refuse(
        "a result that may be cached, which only Bazel's event stream tells",
        &|attempt| attempt.bazel.iter().any(|facts| facts.is_cached.is_none()),
    );
    refuse("a flaky result", &|attempt| {
        attempt.passed_on_retry || attempt.outcome() == Outcome::Flaky
    });
    refuse("a quarantined case", &|attempt| {
        has(attempt, Outcome::Quarantined)
    });
    // A failure already explains what was not run after it, and keeps its own exit code.
    refuse("a case that was not run", &|attempt| {
        has(attempt, Outcome::NotRun) && !attempt.outcome().is_failure()
    });
}
