//! A plan that an earlier release wrote, and plans that are not whole.

use std::time::Duration;

use crate::project::{Project, planned_cases, tests_by_job};

const STORED: &str = include_str!("stored/plan-1.json");

#[test]
fn a_plan_of_format_1_opens_whole() {
    let project = Project::empty();
    project.write("plan.json", STORED);
    let plan = project.planned();
    assert_eq!(tests_by_job(&plan), "crc | crc radio");
    assert_eq!(
        planned_cases(&plan),
        "crc16.test_empty crc16.test_known crc32.test_empty link.test_pair"
    );
    assert_eq!(plan.time_saved(), Some(Duration::from_secs(40)));
    let stored: serde_json::Value = serde_json::from_str(STORED).unwrap();
    assert_eq!(serde_json::to_value(&plan).unwrap(), stored);
}

#[test]
fn a_damaged_or_newer_plan_is_refused() {
    let project = Project::empty();
    for (text, why) in [
        (
            STORED.replace("\"format_version\": 1", "\"format_version\": 2"),
            "needs a newer ztest-runner",
        ),
        (
            STORED.replace("\"test\": 2", "\"test\": 9"),
            "it has no test number 9",
        ),
        (
            STORED.replace("\"is_chosen\": false", "\"is_chosen\": true"),
            "disagree on motor on native_sim",
        ),
        (
            STORED[..STORED.len() / 2].to_owned(),
            "cannot read plan.json: EOF",
        ),
    ] {
        project.write("plan.json", text);
        project
            .exits(2, "run --plan plan.json --shard 1/2")
            .says(why);
    }
}
