//! `report --plan`.

use std::path::Path;
use std::time::Duration;

use tempfile::tempdir;
use test_support::results::{Invocation, LABEL, passed, record, write, write_out};
use ztest_core::id::TestId;
use ztest_core::record::{CaseResult, Failure, FailureKind};
use ztest_plan::file::{PLAN_VERSION, Part, PlanFile, PlannedJob, PlannedTest};

use crate::reported::{Page, exits, report};

/// One test, whose cases are in the given jobs.
fn write_plan(dir: &Path, [board, name]: [&str; 2], jobs: &[Option<&str>]) {
    let job = |case: &Option<&str>| PlannedJob {
        parts: vec![Part {
            cases: case
                .map(|case| serde_json::from_value(serde_json::json!({"suite": [case]})).unwrap()),
            ..Part::default()
        }],
        ..PlannedJob::default()
    };
    let plan = PlanFile {
        format_version: PLAN_VERSION,
        id: "build-7".to_owned(),
        tests: vec![PlannedTest {
            id: TestId::new(board, name),
            is_chosen: !jobs.is_empty(),
            ..PlannedTest::default()
        }],
        jobs: jobs.iter().map(job).collect(),
        ..PlanFile::default()
    };
    write(&dir.join("plan.json"), serde_json::to_vec(&plan).unwrap());
}

#[test]
fn a_lost_job_fails_the_report_until_its_results_are_there() {
    let dir = tempdir().unwrap();
    write_plan(
        dir.path(),
        ["frdm", "spi"],
        &[Some("test_a"), Some("test_b")],
    );
    let mut first = record("spi", vec![passed("test_a")]);
    first.tests[0].duration = Duration::from_secs(7);
    write_out(&dir.path().join("1"), &first, "");
    let outcome = report(dir.path(), "@ --plan @/plan.json");
    outcome
        .is(1, "test_a=pass, test_b=not run, (no result)=incomplete")
        .says("job 2 of 2 was to run this test");
    let jobs = &Page::of(&outcome).index["plan"]["jobs"];
    assert_eq!(jobs[0]["seconds"], 7.0);
    assert_eq!(jobs[1]["outcome"], "no_result");

    let second = |cases| {
        write_out(&dir.path().join("2"), &record("spi", cases), "");
        report(dir.path(), "@ --plan @/plan.json")
    };
    let not_run = || CaseResult::not_run("suite", "test_b", "stopped");
    let bench_fault = CaseResult::of_run(Failure::new(FailureKind::Bench, "no probe"));
    exits(1, second(vec![not_run()]));
    exits(3, second(vec![not_run(), bench_fault]));
    second(vec![passed("test_b")]).is(0, "test_a=pass, test_b=pass");
}

#[test]
fn a_planned_target_that_bazel_skipped_has_no_result() {
    let dir = tempdir().unwrap();
    write_plan(dir.path(), ["", LABEL], &[None]);
    let mut bazel = Invocation::new(dir.path(), 1, 1);
    bazel.attempt(
        [1, 1, 1],
        "PASSED",
        true,
        &record(LABEL, vec![passed("test_a")]),
    );
    bazel.finish("PASSED", 0);
    report(dir.path(), "@ --plan @/plan.json").is(0, "test_a=pass");

    let mut bazel = Invocation::new(dir.path(), 1, 0);
    bazel.events[2] =
        serde_json::json!({"id": bazel.events[2]["id"], "aborted": {"reason": "SKIPPED"}});
    bazel.finish("", 0);
    report(dir.path(), "@ --plan @/plan.json").is(1, "(no result)=incomplete");
}

#[test]
fn only_an_empty_plan_passes_without_results() {
    let dir = tempdir().unwrap();
    exits(2, report(dir.path(), "--plan @/plan.json"));
    write_plan(dir.path(), ["frdm", "spi"], &[]);
    let outcome = exits(0, report(dir.path(), "@ --plan @/plan.json"));
    assert!(outcome.read("summary.md").contains("No tests to run"));
    write_plan(dir.path(), ["frdm", "spi"], &[None]);
    exits(1, report(dir.path(), "--plan @/plan.json"));
}
