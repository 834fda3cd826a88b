//! What a board and a test declare about flashing, in another module.

use std::{env, fs};

use bazel_tests::{Bench, Workspace};
use hil_tests::Flasher;

tests![
    tool_and_its_files_travel_as_runfiles,
    hardware_test_runs_by_hand,
    hardware_map_outranks_the_platform,
    flasher_is_found_on_the_callers_path,
    flashing_attributes_reach_the_hardware_test_only,
    fixtures_choose_the_board,
    always_flash_writes_an_unchanged_image,
    rerun_command_names_another_modules_platform,
    build_directory_holds_what_flashing_needs,
    simulator_with_a_flasher_is_refused,
];

const HW: &str = "//minimal:test_hw";
const ON_LAB_BOARD: &str = "test //minimal:test --platforms=//platforms:lab_board";
const ON_MICROBIT: &str = "test //minimal:test --platforms=@ztest_runner//boards:bbc_microbit";

fn add_attributes(workspace: &mut Workspace, attributes: &str) {
    let with_attributes = format!("{attributes}, srcs =");
    workspace.replace("minimal/BUILD.bazel", "srcs =", &with_attributes);
}

/// A bench that `//platforms:lab_board` can flash with its own `openocd`.
fn lab_bench(workspace: &mut Workspace) -> Bench {
    let bench = Bench::without_a_flasher();
    let adapter = fs::read_to_string(bench.board.openocd_config()).unwrap();
    workspace.write("platforms/adapter.cfg", &adapter);
    bench
}

/// What the lab's `openocd` wrote into the test's undeclared outputs.
fn calls_of_the_lab_tool(workspace: &Workspace) -> Option<String> {
    fs::read_to_string(workspace.path("bazel-testlogs/minimal/test_hw/test.outputs/calls")).ok()
}

fn tool_and_its_files_travel_as_runfiles(workspace: &mut Workspace) {
    let bench = lab_bench(workspace);
    bench.bazel(workspace, ON_LAB_BOARD).reports(HW, "PASSED");
    let calls = calls_of_the_lab_tool(workspace).unwrap();
    assert!(calls.contains("platforms/adapter.cfg"), "{calls}");
    assert!(calls.contains("-c echo {the lab's $board}"), "{calls}");

    workspace.append("platforms/adapter.cfg", "error {edited since the pass}");
    bench
        .bazel(workspace, ON_LAB_BOARD)
        .fails_a_test()
        .says("edited since the pass");
}

fn hardware_test_runs_by_hand(workspace: &mut Workspace) {
    let bench = lab_bench(workspace);
    let build = "build //minimal:test_hw --platforms=//platforms:lab_board";
    workspace.bazel(build).succeeds();
    let launcher = workspace.path("bazel-bin/minimal/test_hw");
    bench
        .run(workspace.command(launcher).current_dir("/"))
        .succeeds()
        .says("1 passed");
}

fn hardware_map_outranks_the_platform(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    bench.bazel(workspace, ON_LAB_BOARD).reports(HW, "PASSED");
    assert_eq!(calls_of_the_lab_tool(workspace), None);
}

fn flasher_is_found_on_the_callers_path(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::Openocd);
    let inherited = env::var_os("PATH").unwrap();
    let directories = [workspace.path("platforms/bin")];
    let path = env::join_paths(directories.into_iter().chain(env::split_paths(&inherited)));
    let mut bazel = workspace.bazel_command(ON_MICROBIT);
    bench
        .run(bazel.env("PATH", path.unwrap()))
        .reports(HW, "PASSED");
    assert!(calls_of_the_lab_tool(workspace).is_some());
}

fn flashing_attributes_reach_the_hardware_test_only(workspace: &mut Workspace) {
    const VERDICT: [&str; 2] = ["--expect-reboot", "--ignore-faults"];
    const FLASHING: [&str; 4] = ["--always-flash", "--erase", "--recover", "--fixture=gpio"];
    add_attributes(
        workspace,
        r#"always_flash = True, erase = True, recover = True, fixtures = ["gpio"],
           expect_reboot = True, ignore_faults = True"#,
    );
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    bench.add_to_map("fixtures: [gpio]");
    bench.bazel(workspace, ON_MICROBIT).reports(HW, "PASSED");
    let hardware = workspace.read("bazel-bin/minimal/test_hw");
    bench.bazel(workspace, "test //minimal:test").succeeds();
    let simulator = workspace.read("bazel-bin/minimal/test_sim");

    for option in VERDICT.into_iter().chain(FLASHING) {
        assert!(hardware.contains(option), "{option} in {hardware}");
        let is_for_both = VERDICT.contains(&option);
        assert_eq!(simulator.contains(option), is_for_both, "{simulator}");
    }

    // The simulator's result does not depend on the bench.
    workspace
        .bazel("test //minimal:test")
        .reports("//minimal:test_sim", "(cached) PASSED");
}

fn fixtures_choose_the_board(workspace: &mut Workspace) {
    add_attributes(workspace, r#"fixtures = ["loopback"]"#);
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    bench
        .bazel(workspace, ON_MICROBIT)
        .fails_a_test()
        .says("with fixture loopback");
    bench.add_to_map("fixtures: [loopback]");
    bench.bazel(workspace, ON_MICROBIT).reports(HW, "PASSED");
}

fn always_flash_writes_an_unchanged_image(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    let writes_flash = |workspace: &Workspace| {
        let before = bench.board.flash_routine_calls();
        bench
            .bazel(workspace, &format!("{ON_MICROBIT} --nocache_test_results"))
            .reports(HW, "PASSED");
        bench.board.flash_routine_calls() > before
    };
    assert!(writes_flash(workspace));
    assert!(!writes_flash(workspace));
    add_attributes(workspace, "always_flash = True");
    assert!(writes_flash(workspace));
}

fn rerun_command_names_another_modules_platform(workspace: &mut Workspace) {
    add_attributes(workspace, "erase = True");
    workspace.replace("minimal/main.c", "zassert_true", "zassert_false");
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    let first = bench.bazel(workspace, ON_MICROBIT).fails_a_test();
    bench
        .bazel(workspace, &first.rerun_arguments())
        .reports(HW, "FAILED")
        .says("minimal/main.c:7:");
}

/// `signed.cmake` makes the kinds of file that a signing step and an ESP32 do.
fn build_directory_holds_what_flashing_needs(workspace: &mut Workspace) {
    let support = "../ztest_runner/testing/stand_in/boards/nrf51/support/scripts/board.cfg";
    workspace.write(support, "the board's script");
    add_attributes(workspace, r#"cmake_files = ["signed.cmake"]"#);
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    bench.bazel(workspace, ON_MICROBIT).reports(HW, "PASSED");

    // Only the scratch build had these, so the board booted this directory's copy of the first.
    let kept = "bazel-bin/minimal/test_bin.build";
    for file in ["signed/app.hex", "bootloader/boot.bin"] {
        assert!(
            workspace.path(&format!("{kept}/{file}")).is_file(),
            "{file}"
        );
    }
    assert_eq!(
        workspace.read(&format!("{kept}/nrf51/support/scripts/board.cfg")),
        "the board's script"
    );
}

fn simulator_with_a_flasher_is_refused(workspace: &mut Workspace) {
    workspace.replace(
        "platforms/BUILD.bazel",
        "simulator =",
        r#"runner = "jlink", simulator ="#,
    );
    workspace
        .bazel("build //platforms:wide")
        .fails_to_build()
        .says("wide: a simulator is not flashed");
}
