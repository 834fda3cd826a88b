//! `examples/own_module`, from which users start.

use bazel_tests::{Outcome, Workspace};

tests![passes_once_a_zephyr_is_named];

const JOB: &str = "test //... --platforms=@ztest_runner//boards:native_sim";

fn passes_once_a_zephyr_is_named(workspace: &mut Workspace) {
    workspace.bazel(JOB).fails_to_build().says("ZEPHYR_BASE");

    let zephyr = workspace.path("../../stand_in").canonicalize().unwrap();
    Outcome::of(workspace.bazel_command(JOB).env("ZEPHYR_BASE", zephyr)).succeeds();
    assert_eq!(
        workspace.cases("checksum/test_sim")[0].name,
        "test_sum_wraps_around"
    );
}
