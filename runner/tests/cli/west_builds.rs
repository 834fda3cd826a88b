//! A build of west's, which does not say which of its application's scenarios it is.

use std::fs;

use test_support::runner::Outcome;

use crate::run;
use crate::twister_out::{TwisterOut, sample};

const HELLO: &str = "{harness: console, harness_config: {type: one_line, regex: [Hello]}}";
const NEVER: &str = "{harness: console, harness_config: {type: one_line, regex: [never]}}";

fn west_build(platform: &str, scenarios: [&str; 2], options: &str) -> Outcome {
    let [a, b] = scenarios;
    let mut out = TwisterOut::new(&format!("tests: {{a: {a}, b: {b}}}"));
    let build = out.add("build", platform, sample());
    fs::remove_file(build.join("run_id.txt")).unwrap();
    run(build).args(options).finish()
}

#[test]
fn a_build_that_no_scenario_can_judge_is_refused_before_a_board_is_sought() {
    for (scenarios, code, cause) in [
        (
            ["{harness: pytest}", "{harness: shell}"],
            4,
            "does not run the pytest harness",
        ),
        (
            ["{build_only: true}", "{harness: gtest}"],
            4,
            "does not run the gtest harness",
        ),
        (
            ["{}", "{harness: gtest}"],
            4,
            "does not run the gtest harness",
        ),
        (
            ["{build_only: true}", "{harness: keyboard}"],
            4,
            "build only",
        ),
        (
            [HELLO, NEVER],
            2,
            "--scenario says which one this build is: a, b",
        ),
        (["{harness: console}"; 2], 2, "has no `regex`"),
    ] {
        // A run that got as far as the bench would fail on this map.
        let outcome = west_build("bbc_microbit", scenarios, "--hardware-map absent.yaml");
        assert_eq!(outcome.says(cause).code, Some(code), "{}", outcome.said);
    }
}

#[test]
fn a_sample_is_judged_by_the_patterns_that_its_runnable_scenarios_share() {
    for other in ["{harness: pytest}", "{build_only: true}", "{}"] {
        west_build("native_sim", [other, HELLO], "").is(0, "build=pass");
    }
    west_build("native_sim", [HELLO, NEVER], "--scenario a").is(0, "a=pass");
}
