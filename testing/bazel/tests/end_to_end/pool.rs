//! Hardware tests that share a pool of boards.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use bazel_tests::{Bench, Workspace};
use hil_tests::{Flasher, VirtualBoard};

tests![
    tests_run_on_all_boards_at_once,
    number_of_boards_is_not_the_switch
];

const POOL: &str = "--repo_env=ZTEST_BOARD_POOL=1 --local_resources=board=2 --jobs=4";

fn tests_run_on_all_boards_at_once(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    let directory = bench.map().with_file_name("");
    let second = VirtualBoard::start(&directory, "desk-8").unwrap();
    let meet = directory.join("meet");
    let script = r#"#!/bin/sh
        cd "${0%/*}"; echo >> here
        until [ "$(wc -l < here)" -ge 2 ]; do sleep 0.05; done
        echo >> met"#;
    fs::write(&meet, script).unwrap();
    fs::set_permissions(&meet, fs::Permissions::from_mode(0o755)).unwrap();
    let entry = |board: &VirtualBoard| board.map_entry(Flasher::ProbeRs) + "  pre_script: meet\n";
    fs::write(bench.map(), entry(&bench.board) + &entry(&second)).unwrap();

    workspace.append(
        "minimal/BUILD.bazel",
        r#"ztest(name = "again", image = "test_bin")"#,
    );
    let platform = "--platforms=@ztest_runner//boards:bbc_microbit";
    bench
        .bazel(workspace, &format!("test //minimal:all {platform} {POOL}"))
        .succeeds();
    assert_eq!(fs::read_to_string(directory.join("met")).unwrap(), "\n\n");
    let [one, other] = ["test", "again"].map(|name| {
        workspace
            .cases(&format!("minimal/{name}_hw"))
            .remove(0)
            .board_id
    });
    assert_ne!(one, other);
}

fn number_of_boards_is_not_the_switch(workspace: &mut Workspace) {
    workspace
        .bazel("build //minimal:test --repo_env=ZTEST_BOARD_POOL=4")
        .fails_to_build()
        .says("has to be 0 or 1");
}
