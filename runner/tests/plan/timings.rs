//! Where estimates come from, and what they decide.

use std::time::Duration;

use ztest_plan::PlanFile;

use crate::project::{IMAGES, Project, tests_by_job};

/// Of crc, motor and radio, to the nearest second; a guess has a question mark.
fn estimates(plan: &PlanFile) -> String {
    let each = plan.tests.iter().map(|test| {
        let mark = if test.has_history { "" } else { "?" };
        format!("{:.0}{mark}", test.estimate.as_secs_f64())
    });
    Vec::from_iter(each).join(" ")
}

fn with_timings(project: &Project, path: &str) -> String {
    estimates(&project.plan(&format!("{IMAGES} --timings {path}")))
}

#[test]
fn a_test_without_history_is_estimated_from_its_neighbours() {
    let project = Project::new();
    project.pretend_history("crc radio", &[30.0, 10.0]);
    assert_eq!(with_timings(&project, "history"), "30 20? 10");
    assert_eq!(with_timings(&project, "history/record.json"), "30 20? 10");
}

#[test]
fn the_median_of_several_runs_counts() {
    let project = Project::new();
    for (run, seconds) in [4.0, 600.0, 5.0].into_iter().enumerate() {
        project.pretend_history("radio", &[seconds]);
        project.shell(&format!("mkdir -p runs; mv history runs/{run}"));
    }
    assert_eq!(with_timings(&project, "runs"), "15? 10? 5");
}

#[test]
fn junit_xml_and_twister_json_serve_too() {
    let project = Project::new();
    project.write(
        "other.xml",
        r#"<testsuite name="all">
             <testcase classname="native_sim/native.motor.drive" name="test_brake" time="7"/>
             <testcase classname="native_sim/native.motor.drive" name="test_stall[1]" time="2"/>
             <testcase classname="native_sim/native.motor.drive" name="test_stall[2]" time="3"/>
           </testsuite>"#,
    );
    assert_eq!(with_timings(&project, "other.xml"), "18? 12 6?");

    let twisters = r#"{"testsuites": [
        {"name": "tests/lib/crc", "platform": "native_sim/native", "status": "passed", "execution_time": "9.00", "testcases": [
            {"identifier": "crc.crc16.empty", "status": "passed", "execution_time": "1.00"},
            {"identifier": "crc.known", "status": "passed", "execution_time": "2.00"},
            {"identifier": "crc.crc32.empty", "status": "passed", "execution_time": "6.00"}]},
        {"name": "radio", "platform": "native_sim/native", "status": "not run", "execution_time": "0.00"}]}"#;
    project.write("old/twister.json", twisters);
    project.write("renamed.json", twisters);
    for path in ["old", "old/twister.json", "renamed.json"] {
        assert_eq!(with_timings(&project, path), "9 6? 3?");
    }
    let plan = project.plan("crc --timings old --select crc32");
    assert_eq!(plan.estimate_of_chosen().as_secs_f64().round(), 6.0);

    project.exits(0, "run radio --xml own.xml");
    assert_eq!(with_timings(&project, "own.xml"), "0? 0? 0");
}

#[test]
fn absent_timings_are_noted_and_damaged_ones_refused() {
    let project = Project::new();
    project
        .exits(0, "plan crc --timings cache")
        .says("found no earlier results at cache")
        .says("history for 0 of 1");
    project.write("cache/record.json", "{\"format_version\": 1, \"images\": [");
    project
        .exits(0, "plan crc --timings cache")
        .says("cannot read cache/record.json");
    project
        .exits(2, "plan crc --timings cache/record.json")
        .says("cannot read cache/record.json");
}

#[test]
fn the_fewest_jobs_that_meet_the_target_are_used() {
    let project = Project::new();
    project.pretend_history(IMAGES, &[60.0, 40.0, 20.0]);
    let line = |options: &str| format!("{IMAGES} --timings history --max-parallelism {options}");
    assert_eq!(
        tests_by_job(&project.plan(&line("9 --target-time 3m"))),
        "crc motor radio"
    );
    assert_eq!(
        tests_by_job(&project.plan(&line("9 --target-time 61s"))),
        "crc | motor radio"
    );
    let split = project.plan(&line("9 --target-time 41s"));
    assert_eq!(split.jobs.len(), 3);
    assert!(
        split
            .jobs
            .iter()
            .all(|job| job.estimate <= Duration::from_secs(41))
    );

    let missed = |options: &str| project.exits(0, &format!("plan {}", line(options)));
    missed("2 --target-time 41s")
        .says("Warning the target of 41s is not met with up to 2 jobs: raise --max-parallelism");
    missed("9 --target-time 41s --no-split")
        .says("Split 2 jobs")
        .says("crc alone takes 1m");
}

#[test]
fn the_longest_images_start_first() {
    let project = Project::new();
    project.pretend_history(IMAGES, &[1.0, 2.0, 3.0]);
    project.plan(&format!("{IMAGES} --timings history"));
    for options in [&format!("{IMAGES} --timings history"), "--plan plan.json"] {
        let said = project.exits(0, &format!("run {options} --jobs 1")).said;
        let names = said
            .lines()
            .filter_map(|line| line.split("] ").nth(1)?.split_once(" on "));
        assert_eq!(
            Vec::from_iter(names.map(|(name, _)| name)),
            ["radio", "motor", "crc"],
            "{said}"
        );
    }
}

#[test]
fn every_job_begins_with_the_summary() {
    let project = Project::new();
    project.pretend_history("crc motor", &[90.0, 40.0]);
    project.plan(&format!(
        "{IMAGES} --timings history --select crc --select link --select lnk --parallelism 2 --id 81"
    ));
    let said = project.exits(0, "run --plan plan.json --shard 2/2").said;
    insta::assert_snapshot!(said.split("\n\n").next().unwrap(), @r"
        Plan 81
       Asked crc motor radio --select=crc --select=link --select=lnk --timings=history --parallelism=2
      Chosen 2 of 3 tests (4 of 6 cases)
    Estimate 1m 56s, against 2m 36s for all; history for 2 of 3 tests
       Split 2 jobs, the longest about 1m; 1 image split by case
       Job 2 2 tests (2 cases), about 56s
        Note 1 selector matched no test: `lnk`
    ");
}
