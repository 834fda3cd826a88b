//! `examples/own_module`, from which users start.

use bazel_tests::{Outcome, Workspace};

tests![passes_once_a_zephyr_is_named, takes_the_module_from_git];

const JOB: &str = "test //... --platforms=@ztest_runner//boards:native_sim";

fn passes_once_a_zephyr_is_named(workspace: &mut Workspace) {
    workspace.bazel(JOB).fails_to_build().says("ZEPHYR_BASE");

    let zephyr = workspace
        .path("../../testing/stand_in")
        .canonicalize()
        .unwrap();
    Outcome::of(workspace.bazel_command(JOB).env("ZEPHYR_BASE", zephyr)).succeeds();
    assert_eq!(
        workspace.cases("checksum/test_sim")[0].name,
        "test_sum_wraps_around"
    );
}

fn takes_the_module_from_git(workspace: &mut Workspace) {
    let commit =
        "cd ../..; git init -q; git add MODULE.bazel BUILD.bazel Cargo.toml bazel_overlay boards
        git -c user.name=test -c user.email=test@localhost commit -qm module; git rev-parse HEAD";
    let commit = Outcome::of(workspace.command("sh").args(["-ec", commit])).succeeds();
    let module = workspace.path("../..").canonicalize().unwrap();
    let source = format!(
        r#"remote = "file://{}", commit = "{}""#,
        module.display(),
        commit.output().trim()
    );
    workspace.replace("MODULE.bazel", "local_path_override", "git_override");
    workspace.replace("MODULE.bazel", r#"path = "../..""#, &source);
    Outcome::of(
        workspace
            .bazel_command(JOB)
            .env("ZEPHYR_BASE", module.join("testing/stand_in")),
    )
    .succeeds()
    .says("PASSED");
}
