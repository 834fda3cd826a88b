//! A team that builds with zephyr-bazel.

use std::fs;

use bazel_tests::{Bench, Workspace};
use hil_tests::Flasher;

tests![
    its_simulator_and_the_host_give_one_result_a_case,
    its_own_rules_go_on_working,
    signature_decides,
    stop_at_limits_the_time,
    platform_of_ours_is_refused,
    its_options_name_the_board,
    boards_support_files_reach_openocd,
    boards_own_runner_is_started_by_the_launcher,
];

const SIM: &str = "--platforms=@zephyr//boards/native/native_sim:native";
const BOARD: &str = "test //app:test --platforms=@zephyr//boards/bbc/microbit";

fn flasher(workspace: &Workspace) -> serde_json::Value {
    workspace.image_record("app/test_hw")["bench"]["flasher"].take()
}

fn names(workspace: &Workspace, test: &str) -> Vec<String> {
    let cases = workspace.cases(&format!("app/{test}")).into_iter();
    cases.map(|case| case.name).collect()
}

fn its_simulator_and_the_host_give_one_result_a_case(workspace: &mut Workspace) {
    for platform in [SIM, ""] {
        workspace
            .bazel(&format!(
                "test //app:test --nocache_test_results {platform}"
            ))
            .reports("//app:test_sim", "PASSED")
            .reports("//app:test_hw", "SKIPPED");
        assert_eq!(
            names(workspace, "test_sim"),
            ["test_calibrates", "test_reads"]
        );
    }
    workspace
        .bazel("test //app/... --build_tests_only")
        .succeeds();
    workspace.bazel(&format!("test //app/... {SIM}")).succeeds();
    workspace.replace("app/cases.c", "42", "43");
    workspace
        .bazel(&format!("test //app:test {SIM}"))
        .fails_a_test()
        .says("--test_filter=sensor.test_reads")
        .says("//boards/native/native_sim:native");
}

fn its_own_rules_go_on_working(workspace: &mut Workspace) {
    for target in ["plain", "test_bin"] {
        let outcome = workspace.bazel(&format!("run //app:{target} {SIM}"));
        outcome.succeeds().says("PASS - test_reads");
    }
}

fn signature_decides(workspace: &mut Workspace) {
    let job = format!("test //app:signed_off {SIM}");
    workspace.bazel(&job).succeeds();
    assert_eq!(names(workspace, "signed_off_sim"), ["//app:signed_off_sim"]);
    workspace.replace("app/BUILD.bazel", "[ok]", "[well]");
    workspace
        .bazel(&job)
        .fails_a_test()
        .says("with no line matching");
}

fn stop_at_limits_the_time(workspace: &mut Workspace) {
    workspace.replace("app/BUILD.bazel", "stop_at = 30", "stop_at = 1");
    workspace.replace("app/cases.c", "zassert_equal(6 * 7, 42);", "for (;;) {}");
    workspace
        .bazel(&format!("test //app:test {SIM}"))
        .fails_a_test()
        .says("timed out after 1s");
}

fn platform_of_ours_is_refused(workspace: &mut Workspace) {
    workspace
        .bazel("test //app:test --keep_going --platforms=@ztest_runner//boards:native_sim")
        .fails_to_build()
        .says("has neither @zephyr//boards:sim nor :hw");
}

fn its_options_name_the_board(workspace: &mut Workspace) {
    let bench = Bench::without_a_flasher();
    let options = format!(
        "--test_arg=--serial-number={} --test_arg=--serial-port={} --test_arg=--baud-rate=115200 \
         --test_arg=--runner=probe-rs",
        bench.board.probe_rs_selector(),
        bench.board.uart().display()
    );
    let mut command = workspace.bazel_command(&format!("{BOARD}:jlink {options}"));
    bench.name_in(&mut command).env_remove("ZTEST_HARDWARE_MAP");
    bazel_tests::Outcome::of(&mut command).reports("//app:test_hw", "PASSED");
    assert_eq!(
        names(workspace, "test_hw"),
        ["test_calibrates", "test_reads"]
    );
}

fn boards_support_files_reach_openocd(workspace: &mut Workspace) {
    let bench = Bench::without_a_flasher();
    let config = fs::read_to_string(bench.board.openocd_config()).unwrap();
    workspace.write("zephyr/boards/bbc/microbit/support/openocd.cfg", &config);
    bench
        .bazel(workspace, &format!("{BOARD}:openocd"))
        .reports("//app:test_hw", "PASSED");
    assert_eq!(flasher(workspace), "openocd");
}

fn boards_own_runner_is_started_by_the_launcher(workspace: &mut Workspace) {
    let bench = Bench::with_only_the_probe_of(Flasher::Pyocd);
    bench
        .bazel(workspace, &format!("{BOARD}:own"))
        .reports("//app:test_hw", "PASSED");
    assert_eq!(flasher(workspace), "jig");
}
