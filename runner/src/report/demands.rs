//! What a report asks for beyond the absence of failures.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Attempt, Report, Target};
use super::outcome::Outcome;
use crate::record::{Failure, FailureKind, Status};
use crate::text::counted;

const NAMED_TARGETS: usize = 10;
const NAMED_SHARDS: usize = 10;

/// Results in which nothing ran prove nothing. That every case skipped itself is a run.
pub fn require_a_test(report: &mut Report) {
    let has_run = |attempt: &Attempt| {
        attempt.image.cases.iter().any(|case| match case.status {
            Status::Passed | Status::Failed(_) | Status::Quarantined { .. } => true,
            Status::Skipped { .. } => attempt.image.was_started,
            Status::NotRun { .. } => false,
        })
    };
    let had_nothing_to_do = report.has_empty_run && report.attempts().next().is_none();
    if report.problems.is_empty() && !had_nothing_to_do && !report.attempts().any(has_run) {
        let hint = match report.attempts().any(|attempt| attempt.bazel.is_some()) {
            true => "\nhint: check Bazel's --platforms and --test_filter",
            false => "",
        };
        let message = format!("no test ran in these results{hint}");
        let failure = Failure::new(FailureKind::NoTests, message);
        report.problems.push(failure);
    }
}

/// One shard alone may be a job's report on itself, so only `--strict` refuses that.
pub fn require_every_shard(report: &mut Report, is_strict: bool) {
    let mut splits = BTreeMap::<_, BTreeSet<_>>::new();
    for shard in &report.shards {
        let given = splits.entry((&shard.split, shard.count)).or_default();
        given.insert(shard.number);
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
        match is_strict || given.len() > 1 {
            true => report.problems.push(
                Failure::new(FailureKind::Incomplete, message)
                    .with_detail("hint: give `report` the results of every shard"),
            ),
            false => report.notes.push(message),
        }
    }
}

/// `--strict`: every result is a fresh pass at the first attempt.
pub fn require_clean_passes(report: &mut Report) {
    let mut refuse = |what: &str, applies: &dyn Fn(&Attempt) -> bool| {
        let is_refused = |target: &&Target| target.attempts.iter().any(applies);
        let titles = Vec::from_iter(report.targets().filter(is_refused).map(Target::title));
        if !titles.is_empty() {
            let message = format!("--strict: {} with {what}", counted(titles.len(), "target"));
            let more = (titles.len() > NAMED_TARGETS).then(|| "...".to_owned());
            let lines = titles.into_iter().take(NAMED_TARGETS).chain(more);
            let failure = Failure::new(FailureKind::Incomplete, message);
            let failure = lines.fold(failure, Failure::with_detail);
            report.problems.push(failure);
        }
    };
    let has = |attempt: &Attempt, outcome| {
        let mut cases = attempt.image.cases.iter();
        cases.any(|case| Outcome::of(case) == outcome)
    };
    refuse("a cached result", &Attempt::is_cached);
    refuse(
        "a result that may be cached, which only Bazel's event stream tells",
        &|attempt| attempt.bazel.iter().any(|facts| facts.is_cached.is_none()),
    );
    refuse("a flaky result", &|attempt| {
        attempt.is_forgiven || attempt.outcome() == Outcome::Flaky
    });
    refuse("a quarantined case", &|attempt| {
        has(attempt, Outcome::Quarantined)
    });
    // A failure already explains what was not run after it, and keeps its own exit code.
    refuse("a case that was not run", &|attempt| {
        has(attempt, Outcome::NotRun) && !attempt.outcome().is_failure()
    });
}
