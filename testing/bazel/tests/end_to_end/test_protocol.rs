//! What the runner makes of Bazel's test protocol, and what lands in test.xml.

use bazel_tests::Status::{self, Error, Failure, Passed, Skipped};
use bazel_tests::{Case, Workspace};

use crate::main_job::{CASES, MAIN_JOB, RESULTS, SIM};

tests![
    assertion_is_a_failure_with_a_workspace_path,
    rerun_command_runs_the_failed_case_alone,
    crash_is_an_error_and_later_cases_still_run,
    hang_is_reported_ahead_of_bazels_timeout,
    case_timeout_lets_later_cases_run,
    fail_fast_stops_at_the_first_failure,
    test_filter_selects_cases,
    shards_share_out_the_cases,
    qemu_boards_are_simulators_whose_cases_can_be_selected,
    record_and_console_are_undeclared_outputs,
];

/// Runs an example whose second case of three goes wrong.
fn run_broken(workspace: &Workspace, example: &str, options: &str) -> Vec<Case> {
    workspace
        .bazel(&format!(
            "test //examples/{example}:test --platforms=//boards:native_sim {options}"
        ))
        .fails_a_test()
        .reports(&format!("//examples/{example}:test_sim"), "FAILED");
    workspace.cases(&format!("examples/{example}/test_sim"))
}

fn statuses(cases: &[Case]) -> Vec<Status> {
    cases.iter().map(|case| case.status).collect()
}

fn names(cases: Vec<Case>) -> Vec<String> {
    cases.into_iter().map(|case| case.name).collect()
}

fn assertion_is_a_failure_with_a_workspace_path(workspace: &mut Workspace) {
    let cases = run_broken(workspace, "failing", "");
    assert_eq!(statuses(&cases), [Passed, Failure, Passed]);
    let details = &cases[1].details;
    assert!(details.contains("4320 mV reads as 110%"), "{details}");
    let mut words = details.split_whitespace();
    assert!(
        words.any(|word| word.starts_with("examples/failing/src/main.c:")),
        "{details}"
    );
}

fn rerun_command_runs_the_failed_case_alone(workspace: &mut Workspace) {
    let first = workspace
        .bazel("test //examples/failing:test --platforms=//boards:native_sim")
        .says("test_sim --platforms=//boards:native_sim --test_filter=");
    workspace.bazel(&first.rerun_arguments()).fails_a_test();
    assert_eq!(
        statuses(&workspace.cases("examples/failing/test_sim")),
        [Failure]
    );
}

fn crash_is_an_error_and_later_cases_still_run(workspace: &mut Workspace) {
    let cases = run_broken(workspace, "crashing", "");
    assert_eq!(statuses(&cases), [Passed, Error, Passed]);
    assert!(cases[1].details.contains("SIGSEGV"), "{cases:?}");
}

fn hang_is_reported_ahead_of_bazels_timeout(workspace: &mut Workspace) {
    let cases = run_broken(workspace, "hanging", "--test_timeout=6");
    assert_eq!(statuses(&cases), [Passed, Error, Skipped]);
    assert!(cases[1].details.contains("timeout"), "{cases:?}");
}

fn case_timeout_lets_later_cases_run(workspace: &mut Workspace) {
    let cases = run_broken(workspace, "hanging", "--test_arg=--case-timeout=1s");
    assert_eq!(statuses(&cases), [Passed, Error, Passed]);
}

fn fail_fast_stops_at_the_first_failure(workspace: &mut Workspace) {
    let cases = run_broken(workspace, "crashing", "--test_runner_fail_fast");
    assert_eq!(statuses(&cases), [Passed, Error, Skipped]);
}

fn test_filter_selects_cases(workspace: &mut Workspace) {
    workspace
        .bazel(&format!(
            "{MAIN_JOB} --test_filter=ring_buffer.test_keeps_order"
        ))
        .succeeds();
    assert_eq!(names(workspace.cases(RESULTS)), ["test_keeps_order"]);
}

fn shards_share_out_the_cases(workspace: &mut Workspace) {
    workspace.replace(
        "examples/ring_buffer/BUILD.bazel",
        "size =",
        "shard_count = 2,\nsize =",
    );
    workspace.bazel(MAIN_JOB).succeeds().reports(SIM, "PASSED");

    let shards =
        [1, 2].map(|shard| names(workspace.cases(&format!("{RESULTS}/shard_{shard}_of_2"))));
    assert!(shards.iter().all(|shard| !shard.is_empty()), "{shards:?}");
    let mut all = shards.concat();
    all.sort();
    assert_eq!(all, CASES);
}

fn qemu_boards_are_simulators_whose_cases_can_be_selected(workspace: &mut Workspace) {
    let job = "test //examples/crashing:test --platforms=//boards:qemu_cortex_m0";
    workspace.bazel(job).fails_a_test();
    let cases = workspace.cases("examples/crashing/test_sim");
    assert_eq!(statuses(&cases), [Passed, Error, Passed]);
    assert!(
        cases[1]
            .details
            .contains("at examples/crashing/src/main.c:"),
        "{cases:?}"
    );

    workspace
        .bazel(&format!("{job} --test_filter=button.test_repeated_presses"))
        .succeeds();
    assert_eq!(
        names(workspace.cases("examples/crashing/test_sim")),
        ["test_repeated_presses"]
    );
}

fn record_and_console_are_undeclared_outputs(workspace: &mut Workspace) {
    workspace
        .bazel(&format!("{MAIN_JOB} --nozip_undeclared_test_outputs"))
        .succeeds();
    let outputs = format!("bazel-testlogs/{RESULTS}/test.outputs");
    assert!(
        workspace
            .read(&format!("{outputs}/record.json"))
            .contains("test_keeps_order")
    );

    let mut consoles = workspace
        .path(&outputs)
        .join("consoles")
        .read_dir()
        .unwrap();
    let console = std::fs::read_to_string(consoles.next().unwrap().unwrap().path()).unwrap();
    assert!(
        console.contains("PROJECT EXECUTION SUCCESSFUL"),
        "{console}"
    );
}
