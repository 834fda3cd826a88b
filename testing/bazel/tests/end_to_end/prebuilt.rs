//! `ztest(image = ...)`.

use bazel_tests::{Bench, Outcome, Workspace};
use hil_tests::Flasher;

tests![
    program_bundle_build_directory_and_rule_output_run,
    board_image_is_flashed_and_is_no_simulators,
    simulators_image_is_no_hardware_pass,
    sysbuild_has_both_of_its_images_flashed,
    finished_image_runs_under_bazel_run,
    misuse_is_named,
];

const MICROBIT: &str = "--platforms=@ztest_runner//boards:bbc_microbit";
const BUILT: &str = "bazel-bin/minimal/test_bin.build";

fn declare(workspace: &mut Workspace, targets: &str) {
    let load = r#"load("@ztest_runner//bazel_overlay:cc_test.bzl", "ztest")"#;
    workspace.write("prebuilt/BUILD.bazel", &format!("{load}\n{targets}\n"));
}

/// Builds `//minimal`, and copies its build directory to `prebuilt/NAME`.
fn copy_build(workspace: &Workspace, options: &str, name: &str) {
    workspace.bazel(&format!("build //minimal:test_sim //minimal:test_hw --skip_incompatible_explicit_targets {options}")).succeeds();
    let copy = format!(
        "rm -rf prebuilt/{name}; cp -rL {BUILT} prebuilt/{name}; chmod -R u+w prebuilt/{name}"
    );
    Outcome::of(workspace.command("sh").args(["-ec", &copy])).succeeds();
}

fn program_bundle_build_directory_and_rule_output_run(workspace: &mut Workspace) {
    copy_build(workspace, "", "native");
    Outcome::of(
        workspace
            .runner_command()
            .args(["bundle", BUILT, "--out", "prebuilt/tests.zip"]),
    )
    .succeeds();
    workspace.replace(
        "minimal/BUILD.bazel",
        "srcs =",
        r#"visibility = ["//visibility:public"], srcs ="#,
    );
    declare(
        workspace,
        r#"
ztest(name = "program", image = "native/zephyr/zephyr.exe")
ztest(name = "bundle", image = "tests.zip")
filegroup(name = "build", srcs = glob(["native/**"]))
ztest(name = "directory", image = ":build")
genrule(name = "copy", srcs = ["tests.zip"], outs = ["copy.zip"], cmd = "cp $< $@")
ztest(name = "generated", image = ":copy")
ztest(name = "shared", image = "//minimal:test_bin")"#,
    );
    workspace.bazel("test //prebuilt:all").succeeds();
    for name in ["program", "bundle", "directory", "generated", "shared"] {
        let cases = workspace.cases(&format!("prebuilt/{name}_sim"));
        assert_eq!(cases[0].name, "test_is_configured", "{name}");
    }
}

fn board_image_is_flashed_and_is_no_simulators(workspace: &mut Workspace) {
    copy_build(workspace, MICROBIT, "board");
    declare(
        workspace,
        r#"
filegroup(name = "build", srcs = glob(["board/**"]))
ztest(name = "test", image = ":build")"#,
    );
    Bench::flashed_by(Flasher::ProbeRs)
        .bazel(workspace, &format!("test //prebuilt:test {MICROBIT}"))
        .reports("//prebuilt:test_hw", "PASSED");
    workspace
        .bazel("test //prebuilt:test")
        .fails_a_test()
        .says("this test is for a simulator, but its image is for a board");
}

fn simulators_image_is_no_hardware_pass(workspace: &mut Workspace) {
    copy_build(workspace, "", "native");
    declare(
        workspace,
        r#"ztest(name = "test", image = "native/zephyr/zephyr.exe")"#,
    );
    workspace
        .bazel(&format!("test //prebuilt:test {MICROBIT}"))
        .fails_a_test()
        .says("this test is for a board, but its image is for a simulator");
}

fn misuse_is_named(workspace: &mut Workspace) {
    declare(
        workspace,
        r#"ztest(name = "test", image = "a.hex", srcs = ["main.c"])"#,
    );
    workspace
        .bazel("build //prebuilt:test")
        .fails_to_build()
        .says("has a finished `image`, so `srcs` would have no effect");
    declare(
        workspace,
        r#"
filegroup(name = "two", srcs = ["BUILD.bazel", "builder.bzl"])
ztest(name = "test", image = ":two")"#,
    );
    workspace
        .bazel("build //prebuilt:test_bin")
        .fails_to_build()
        .says("has 2 files, which are not one build directory");
}

/// Neither half of the image runs alone: the first page is the bootloader's, and the rest is the
/// application's signed file.
fn sysbuild_has_both_of_its_images_flashed(workspace: &mut Workspace) {
    copy_build(workspace, MICROBIT, "app");
    let split = r#"
        cd prebuilt; rm -rf sysbuild; mkdir sysbuild; mv app sysbuild; cd sysbuild; cp -r app mcuboot
        grep -E '^:..0[0-3]' app/zephyr/zephyr.hex > mcuboot/zephyr/zephyr.hex
        grep -vE '^:..0[0-3]..00' app/zephyr/zephyr.hex > app/zephyr/zephyr.signed.hex
        rm app/zephyr/zephyr.hex */zephyr/zephyr.bin
        sed -i '/bin_file/d' */zephyr/runners.yaml
        sed -i 's/zephyr.hex/zephyr.signed.hex/' app/zephyr/runners.yaml"#;
    Outcome::of(workspace.command("sh").args(["-ec", split])).succeeds();
    let domains = "default: app\nbuild_dir: /ci/build\ndomains:\n\
        - {name: app, build_dir: /ci/build/app}\n- {name: mcuboot, build_dir: /ci/build/mcuboot}\n\
        flash_order: [mcuboot, app]\n";
    workspace.write("prebuilt/sysbuild/domains.yaml", domains);
    declare(
        workspace,
        r#"
filegroup(name = "build", srcs = glob(["sysbuild/**"]))
ztest(name = "test", image = ":build")"#,
    );
    let job = format!("test //prebuilt:test {MICROBIT} --test_arg=--boot-timeout=2");
    let on_new_board =
        |workspace: &Workspace| Bench::flashed_by(Flasher::ProbeRs).bazel(workspace, &job);
    on_new_board(workspace).reports("//prebuilt:test_hw", "PASSED");
    workspace.replace("prebuilt/sysbuild/domains.yaml", "[mcuboot, app]", "[app]");
    on_new_board(workspace).fails_a_test();
}

fn finished_image_runs_under_bazel_run(workspace: &mut Workspace) {
    copy_build(workspace, "", "native");
    declare(
        workspace,
        r#"ztest(name = "test", image = "native/zephyr/zephyr.exe")"#,
    );
    workspace
        .bazel("run //prebuilt:test_bin")
        .succeeds()
        .says("PASS - test_is_configured");
}
