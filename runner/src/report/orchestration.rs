//! Holds a report against the plan that its jobs followed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use super::model::{Attempt, Report, span};
use super::outcome::{Outcome, no_result};
use crate::plan::file::{PlannedTest, Source};
use crate::plan::{PlanFile, ResultName, Tally};
use crate::record::{CaseResult, ImageResult, WHOLE_RUN};

pub struct Orchestration {
    pub plan: PlanFile,
    /// In the order of the plan's jobs.
    pub jobs: Vec<JobResult>,
}

pub struct JobResult {
    /// None if nothing came from it.
    pub duration: Option<Duration>,
    /// None if it had nothing to do.
    pub outcome: Option<Outcome>,
    /// How many of its tests lack results.
    pub missing: usize,
}

/// Gives each planned test that has no result a failed one.
pub fn hold_against(report: &mut Report, plan: PlanFile) {
    let mut tally = Tally::new(&plan);
    let mut results_of = HashMap::<usize, Vec<&Attempt>>::new();
    let images = plan
        .tests
        .iter()
        .filter(|_| matches!(plan.source, Source::Images { .. }));
    let images = HashMap::<_, _>::from_iter(images.map(|test| ((&test.board, &test.name), test)));
    let mut outdated = HashSet::new();
    for target in report.targets() {
        let key = (&target.board, &target.name);
        for attempt in &target.attempts {
            if images
                .get(&key)
                .is_some_and(|test| is_of_another_image(&attempt.image, test))
            {
                outdated.insert(key);
                continue;
            }
            let jobs = BTreeSet::from_iter(proven_cases(attempt).filter_map(|(suite, case)| {
                tally.add(&ResultName {
                    board: &target.board,
                    test: &target.name,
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
            .map(|attempt| attempt.outcome().forgiven_if(attempt.is_forgiven));
        JobResult {
            duration: (!results.is_empty()).then(|| span(results.iter().copied()).1),
            outcome: outcomes.min(),
            missing: 0,
        }
    }));
    let mut lost = Vec::new();
    for missing in tally.missing() {
        let job = &mut jobs[missing.job];
        job.missing += 1;
        job.outcome = job.outcome.into_iter().chain([Outcome::NoResult]).min();
        let instead = match outdated.contains(&(&missing.test.board, &missing.test.name)) {
            true => ": one that was given is of another image",
            false => "",
        };
        let why = format!(
            "job {} of {} was to run this test, and its result is missing{instead}\n\
             hint: give `report` the results of every job",
            missing.job + 1,
            plan.jobs.len()
        );
        let not_run = |(suite, case)| CaseResult::not_run(suite, case, "its result is missing");
        let cases = missing.cases.into_iter().map(not_run);
        lost.push(ImageResult {
            board: missing.test.board.clone(),
            scenario: missing.test.name.clone(),
            cases: cases.chain([no_result(why)]).collect(),
            ..ImageResult::default()
        });
    }
    for image in lost {
        report.add_image(Attempt::of(image));
    }
    report.orchestration = Some(Orchestration { plan, jobs });
}

/// Only where that is certain. XML has no fingerprint, nor has a run under `--ignore-faults`.
fn is_of_another_image(result: &ImageResult, planned: &PlannedTest) -> bool {
    match (&planned.fingerprint, &result.fingerprint) {
        (Some(planned), Some(run)) => planned != run,
        (Some(_), None) => false,
        // The planned scenario was not built, so nothing of it can have started.
        (None, _) => result.was_started && result.failures().next().is_none(),
    }
}

/// The suites and names that a result accounts for. One that was not run needs a failure to
/// explain it, and a target that Bazel skipped was given the wrong platform.
fn proven_cases(attempt: &Attempt) -> impl Iterator<Item = (&str, &str)> {
    let has_failed = attempt.outcome().is_failure();
    let is_skipped = attempt.bazel_status() == "SKIPPED";
    let cases = attempt.image.cases.iter();
    let cases = cases
        .filter(move |case| !is_skipped && (has_failed || Outcome::of(case) != Outcome::NotRun));
    let whole = (attempt.bazel_status() == "PASSED").then_some(("", WHOLE_RUN));
    cases.map(|case| (&*case.suite, &*case.name)).chain(whole)
}
