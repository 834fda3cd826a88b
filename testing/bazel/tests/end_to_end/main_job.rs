//! `bazel test` on the examples that pass.

use std::fs;

use bazel_tests::{Outcome, Status, Workspace};

tests![
    passes_with_a_case_for_each_ztest,
    second_run_is_cached,
    wildcard_runs_the_passing_examples_only,
    image_runs_by_hand,
    test_target_runs_by_hand,
    gdb_finds_the_sources,
    image_is_the_same_from_another_build_directory,
];

pub const MAIN_JOB: &str = "test //examples/ring_buffer:test --platforms=//boards:native_sim";
pub const SIM: &str = "//examples/ring_buffer:test_sim";
pub const HW: &str = "//examples/ring_buffer:test_hw";
pub const IMAGE: &str = "bazel-bin/examples/ring_buffer/test_bin";
pub const RESULTS: &str = "examples/ring_buffer/test_sim";
pub const CASES: [&str; 4] = [
    "test_keeps_order",
    "test_rejects_overflow",
    "test_starts_empty",
    "test_wraps_at_capacity",
];

fn passes_with_a_case_for_each_ztest(workspace: &mut Workspace) {
    workspace
        .bazel(MAIN_JOB)
        .succeeds()
        .reports(SIM, "PASSED")
        .reports(HW, "SKIPPED")
        .never_says("From Building");

    let cases = workspace.cases(RESULTS);
    assert_eq!(
        cases.iter().map(|case| &case.name).collect::<Vec<_>>(),
        CASES
    );
    for case in cases {
        assert_eq!(case.status, Status::Passed);
        assert!(case.classname.starts_with("native_sim/native."), "{case:?}");
        assert!(case.classname.ends_with(".ring_buffer"), "{case:?}");
    }
}

fn second_run_is_cached(workspace: &mut Workspace) {
    workspace.bazel(MAIN_JOB).succeeds();
    workspace.bazel(MAIN_JOB).reports(SIM, "(cached) PASSED");
}

fn wildcard_runs_the_passing_examples_only(workspace: &mut Workspace) {
    workspace
        .bazel("test //... --platforms=//boards:native_sim")
        .succeeds()
        .reports("//examples/frame_parser:test_sim", "PASSED")
        .reports("//examples/moving_average:test_sim", "PASSED")
        .never_says("//examples/failing");
}

fn image_runs_by_hand(workspace: &mut Workspace) {
    workspace.bazel(MAIN_JOB).succeeds();
    Outcome::of(&mut workspace.command(workspace.path(IMAGE)))
        .succeeds()
        .says("PROJECT EXECUTION SUCCESSFUL");
}

fn test_target_runs_by_hand(workspace: &mut Workspace) {
    workspace.bazel(MAIN_JOB).succeeds();
    let launcher = workspace.path("bazel-bin/examples/ring_buffer/test_sim");
    Outcome::of(workspace.command(launcher).arg("--verbose"))
        .succeeds()
        .says("START - test_keeps_order");
}

fn gdb_finds_the_sources(workspace: &mut Workspace) {
    workspace.bazel(MAIN_JOB).succeeds();
    let mut gdb = workspace.command("gdb");
    gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", IMAGE]);
    for command in [
        "break ring_buffer_put",
        "run",
        "list",
        "list z_print_boot_banner",
    ] {
        gdb.args(["-ex", command]);
    }
    Outcome::of(&mut gdb)
        .succeeds()
        .says("at examples/ring_buffer/src/ring_buffer.c:")
        .says("return -ENOMEM;")
        .says("Booting Zephyr OS");
}

fn image_is_the_same_from_another_build_directory(workspace: &mut Workspace) {
    workspace.bazel(MAIN_JOB).succeeds();
    let first = fs::read(workspace.path(IMAGE)).unwrap();

    workspace.append("examples/ring_buffer/prj.conf", "# Forces a build.");
    workspace
        .bazel(&format!("{MAIN_JOB} --subcommands"))
        .succeeds()
        .says("Building //examples/ring_buffer:test_bin");
    assert!(first == fs::read(workspace.path(IMAGE)).unwrap());
}
