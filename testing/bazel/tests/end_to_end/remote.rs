//! Remote execution.

use std::path::Path;

use bazel_tests::{Bench, RemoteServer, Status, Workspace};
use hil_tests::Flasher;
use serde_json::Value;

tests![
    simulator_test_runs_and_is_cached_remotely,
    hardware_test_stays_here_by_default,
    hardware_test_goes_to_a_worker_with_its_properties,
    setting_without_a_property_is_refused,
];

const ON_BOARD: &str = "test //minimal:test --platforms=@ztest_runner//boards:bbc_microbit";
const LOG: &str = "--execution_log_json_file=spawns.json";

/// How Bazel started the one test of the last command.
fn test_spawn(workspace: &Workspace) -> Value {
    let log = workspace.read("spawns.json");
    let spawns = serde_json::Deserializer::from_str(&log).into_iter::<Value>();
    let mut spawns = spawns.map(Result::unwrap);
    spawns
        .find(|spawn| spawn["mnemonic"] == "TestRunner")
        .unwrap()
}

fn simulator_test_runs_and_is_cached_remotely(workspace: &mut Workspace) {
    let server = RemoteServer::start(&[]);
    let job = format!("test //minimal:test {} {LOG}", server.option());
    for runner in ["remote", "remote cache hit"] {
        workspace.bazel("clean").succeeds();
        workspace.bazel(&job).succeeds();
        assert_eq!(test_spawn(workspace)["runner"], runner);
        assert_eq!(
            workspace.cases("minimal/test_sim")[0].status,
            Status::Passed
        );
        assert_eq!(
            workspace.image_record("minimal/test_sim")["was_started"],
            true
        );
    }

    workspace.replace("minimal/main.c", "zassert_true", "zassert_false");
    workspace.bazel(&job).fails_a_test().says("minimal/main.c:");
    assert_eq!(test_spawn(workspace)["runner"], "remote");
    assert_eq!(
        workspace.cases("minimal/test_sim")[0].status,
        Status::Failure
    );
}

fn hardware_test_stays_here_by_default(workspace: &mut Workspace) {
    let (server, bench) = (
        RemoteServer::start(&[]),
        Bench::flashed_by(Flasher::ProbeRs),
    );
    let job = format!("{ON_BOARD} {} {LOG}", server.option());
    bench.bazel(workspace, &job).succeeds();
    assert_eq!(test_spawn(workspace)["runner"], "local");
}

fn hardware_test_goes_to_a_worker_with_its_properties(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    bench.add_to_map("fixtures: [loopback, can]");
    let map = bench.map();
    let server = RemoteServer::start(&[map.parent().unwrap(), Path::new("/dev/pts")]);
    workspace.replace(
        "minimal/BUILD.bazel",
        "srcs =",
        r#"fixtures = ["loopback", "can"], srcs ="#,
    );
    // The virtual probe is reached over loopback, which this worker offers by a property.
    let job = format!(
        "{ON_BOARD} {} {LOG} --repo_env=ZTEST_REMOTE_BOARDS=Pool=microbit,fixtures={{fixtures}},network=on \
         --test_env=ZTEST_HARDWARE_MAP={} --test_env=ZTEST_LOCK_DIR={}",
        server.option(),
        map.display(),
        map.with_file_name("locks").display()
    );
    // The caller's own bench is not the worker's.
    let mut command = workspace.bazel_command(&job);
    bazel_tests::Outcome::of(command.env("ZTEST_HARDWARE_MAP", "/desk/map.yaml")).succeeds();

    let spawn = test_spawn(workspace);
    assert_eq!(spawn["runner"], "remote");
    let properties = spawn["platform"]["properties"].as_array().unwrap().iter();
    let properties = properties.map(|property| [&property["name"], &property["value"]]);
    assert_eq!(
        Vec::from_iter(properties),
        [
            ["Pool", "microbit"],
            ["fixtures", "can+loopback"],
            ["network", "on"]
        ]
    );
    let board = workspace.cases("minimal/test_hw").remove(0).board_id;
    assert_eq!(board.as_deref(), Some(Bench::BOARD_ID));
}

fn setting_without_a_property_is_refused(workspace: &mut Workspace) {
    workspace
        .bazel("build //minimal:test --repo_env=ZTEST_REMOTE_BOARDS=1")
        .fails_to_build()
        .says("has to be execution properties");
}
