//! Checks a report against the plan that its jobs followed.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use ztest_core::error::{Error, ErrorKind};
use ztest_core::id::Subject;
use ztest_core::record::{CaseResult, TestResult};
use ztest_plan::file::{PlannedTest, Source};
use ztest_plan::{PlanFile, ResultName, Tally};

use super::model::{Attempt, BazelStatus, Report, span};
use super::outcome::{Outcome, no_result};

pub struct PlannedRun {
    pub plan: PlanFile,
    /// In the order of the plan's jobs.
    pub jobs: Vec<JobResult>,
}

pub struct JobResult {
    /// It is None if the job left no result.
    pub duration: Option<Duration>,
    /// It is None if the job had nothing to do.
    pub outcome: Option<Outcome>,
    /// How many of its tests lack results.
    pub missing: usize,
}

/// Gives each planned test that has no result a failed one. With `is_partial`, that holds only for
/// the jobs that the results are from.
pub fn check_against(report: &mut Report, plan: PlanFile, is_partial: bool) {
    let mut tally = Tally::new(&plan);
    let mut results_of = HashMap::<usize, Vec<&Attempt>>::new();
    let mut images = HashMap::new();
    if matches!(plan.source, Source::Images { .. }) {
        images.extend(plan.tests.iter().map(|test| (&test.id, test)));
    }
    let mut outdated = HashMap::new();
    for target in report.targets() {
        let label = target.id.label();
        for attempt in &target.attempts {
            let planned = images.get(&target.id);
            if let Some(why) = planned.and_then(|test| doubt_about(&attempt.result, test)) {
                outdated.insert(&target.id, why);
                continue;
            }
            let jobs = BTreeSet::from_iter(proven_cases(attempt).filter_map(|(suite, case)| {
                tally.add(&ResultName {
                    platform: target.id.platform(),
                    test: &label,
                    suite,
                    case,
                })
            }));
            for job in jobs {
                results_of.entry(job).or_default().push(attempt);
            }
        }
    }
    let mut jobs = Vec::from_iter((0..plan.jobs.len()).map(|job| {
        let results = results_of.remove(&job).unwrap_or_default();
        let outcomes = results
            .iter()
            .map(|attempt| attempt.outcome().flaky_if(attempt.passed_on_retry));
        JobResult {
            duration: (!results.is_empty()).then(|| span(results.iter().copied()).1),
            outcome: outcomes.min(),
            missing: 0,
        }
    }));
    let mut lost = Vec::new();
    let own_shards = report.shards.iter().filter(|shard| shard.split == plan.id);
    let own_jobs: BTreeSet<_> = own_shards
        .map(|shard| shard.number.saturating_sub(1))
        .collect();
    for missing in tally.missing() {
        let is_own = own_jobs.contains(&missing.job)
            || jobs[missing.job].duration.is_some()
            || outdated.contains_key(&missing.test.id);
        if is_partial && !is_own {
            continue;
        }
        let job = &mut jobs[missing.job];
        job.missing += 1;
        job.outcome = job.outcome.into_iter().chain([Outcome::NoResult]).min();
        let instead = outdated.get(&missing.test.id).copied().unwrap_or("");
        let why = format!(
            "job {} of {} was to run this test, and its result is missing{instead}",
            missing.job + 1,
            plan.jobs.len()
        );
        let why = Error::new(ErrorKind::Incomplete, why)
            .with_hint("give `report` the results of every job");
        let not_run = |(suite, case)| CaseResult::not_run(suite, case, "its result is missing");
        let cases = missing.cases.into_iter().map(not_run);
        lost.push(TestResult {
            id: missing.test.id.clone(),
            cases: cases.chain([no_result(why)]).collect(),
            ..TestResult::default()
        });
    }
    for test in lost {
        report.add_result(Attempt::of(test));
    }
    report.planned = Some(PlannedRun { plan, jobs });
}

/// Why `result` does not count as the planned image's, if it does not.
fn doubt_about(result: &TestResult, planned: &PlannedTest) -> Option<&'static str> {
    let has_failed = result.failures().next().is_some();
    match (&planned.fingerprint, &result.fingerprint) {
        (Some(planned), Some(run)) if planned == run => None,
        // Only a pass needs a fingerprint. A failure counts for any image, and so does a test that
        // never started.
        (_, None) | (None, _) if has_failed || !result.was_started => None,
        (Some(_), None) => Some(": one that was given does not say which image it is of"),
        _ => Some(": one that was given is of another image"),
    }
}

/// The suites and names that a result accounts for. One that was not run needs a failure to
/// explain it, and a target that Bazel skipped was given the wrong platform.
fn proven_cases(attempt: &Attempt) -> impl Iterator<Item = (&str, &str)> {
    let has_failed = attempt.outcome().is_failure();
    let is_skipped = attempt.bazel_status() == BazelStatus::Skipped;
    let cases = attempt.result.cases.iter();
    let cases = cases
        .filter(move |case| !is_skipped && (has_failed || Outcome::of(case) != Outcome::NotRun));
    let whole = (attempt.bazel_status() == BazelStatus::Passed).then_some(("", &*Subject::Run));
    cases.map(|case| (&*case.suite, &*case.name)).chain(whole)
}
