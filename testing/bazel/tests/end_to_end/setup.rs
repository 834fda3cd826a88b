//! What another module says in its MODULE.bazel.

use bazel_tests::{Outcome, Workspace};

tests![
    without_a_zephyr_the_error_says_how_to_name_one,
    zephyr_base_in_the_environment_names_one,
    directory_that_is_no_zephyr_is_refused,
    change_in_a_zephyr_module_rebuilds,
    link_to_another_zephyr_reruns,
    board_of_its_own_has_to_be_registered,
    another_builder_needs_no_zephyr,
];

const TEST: &str = "test //minimal:test";
const NAMED_ZEPHYR: &str = r#"zephyr.workspace(base = "../ztest_runner/testing/stand_in")"#;

fn without_a_zephyr_the_error_says_how_to_name_one(workspace: &mut Workspace) {
    workspace.replace("MODULE.bazel", NAMED_ZEPHYR, "");
    for target in ["//minimal:test", "@ztest_runner//examples/ring_buffer:test"] {
        workspace
            .bazel(&format!("test {target}"))
            .fails_to_build()
            .says("No Zephyr is configured")
            .says("zephyr.workspace(base = ");
    }
}

fn zephyr_base_in_the_environment_names_one(workspace: &mut Workspace) {
    workspace.replace("MODULE.bazel", NAMED_ZEPHYR, "");
    let base = workspace.path("../ztest_runner/testing/stand_in");
    Outcome::of(workspace.bazel_command(TEST).env("ZEPHYR_BASE", base)).succeeds();
    assert_eq!(
        workspace.cases("minimal/test_sim")[0].name,
        "test_is_configured"
    );
}

fn directory_that_is_no_zephyr_is_refused(workspace: &mut Workspace) {
    workspace.replace("MODULE.bazel", "testing/stand_in", "examples");
    workspace
        .bazel(TEST)
        .fails_to_build()
        .says("examples is not a Zephyr");
}

fn change_in_a_zephyr_module_rebuilds(workspace: &mut Workspace) {
    const BUILD: &str = "build //minimal:test_bin --subcommands";
    const BUILDING: &str = "Building //minimal:test_bin";
    workspace.write("../hal/zephyr/module.yml", "name: hal\n");
    workspace.write("../hal/src/hal.c", "int first;\n");
    workspace.replace("MODULE.bazel", "base =", r#"modules = ["../hal"], base ="#);
    workspace.bazel(BUILD).succeeds();
    let action = workspace.read("bazel-bin/minimal/test_bin.action.json");
    assert!(action.contains("-DZEPHYR_MODULES=/"), "{action}");

    workspace.write("../hal/.git/index", "not a source");
    workspace.bazel(BUILD).succeeds().never_says(BUILDING);

    workspace.write("../hal/src/hal.c", "int other;\n");
    workspace.bazel(BUILD).succeeds().says(BUILDING);

    workspace.write("../hal/src/added.c", "");
    workspace.bazel(BUILD).succeeds().says(BUILDING);
}

fn link_to_another_zephyr_reruns(workspace: &mut Workspace) {
    let point_at = |workspace: &Workspace, checkout| {
        Outcome::of(
            workspace
                .command("ln")
                .args(["-sfn", checkout, "../current"]),
        )
        .succeeds();
        workspace.bazel(&format!("{TEST} --test_arg=--verbose --test_output=all"))
    };
    Outcome::of(workspace.command("cp").args([
        "-R",
        "../ztest_runner/testing/stand_in",
        "../newer",
    ]))
    .succeeds();
    workspace.replace("../newer/kernel/banner.c", "not a real Zephyr", "newer");
    workspace.replace(
        "MODULE.bazel",
        "../ztest_runner/testing/stand_in",
        "../current",
    );

    point_at(workspace, "ztest_runner/testing/stand_in")
        .succeeds()
        .says("(not a real Zephyr)");
    point_at(workspace, "newer").succeeds().says("(newer)");
}

fn board_of_its_own_has_to_be_registered(workspace: &mut Workspace) {
    let command = format!("{TEST} --platforms=//platforms:wide");
    workspace.bazel(&command).succeeds();
    let config = workspace.read("bazel-bin/minimal/test_bin.build/zephyr/.config");
    assert!(
        config.contains(r#"CONFIG_BOARD_TARGET="native_sim/native/64""#),
        "{config}"
    );

    let registration = r#"register_toolchains("//platforms:all")"#;
    workspace.replace("MODULE.bazel", registration, "");
    workspace
        .bazel(&command)
        .fails_to_build()
        .says(&format!("Add {registration}"));
}

fn another_builder_needs_no_zephyr(workspace: &mut Workspace) {
    workspace.bazel("build //minimal:test_bin").succeeds();
    Outcome::of(
        workspace
            .command("cp")
            .args(["bazel-bin/minimal/test_bin", "prebuilt/image"]),
    )
    .succeeds();
    let builder = r#"zephyr.builder(bzl = "//prebuilt:builder.bzl")"#;
    workspace.replace("MODULE.bazel", NAMED_ZEPHYR, builder);

    workspace.bazel("test //prebuilt:test").succeeds();
    assert_eq!(
        workspace.cases("prebuilt/test_sim")[0].name,
        "test_is_configured"
    );
}
