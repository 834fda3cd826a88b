//! `bazel run` on an image.

use std::fs;

use bazel_tests::{Bench, Outcome, Workspace};
use hil_tests::Flasher;

tests![
    qemu_shows_its_console,
    board_is_flashed_under_its_lock_and_shows_its_console,
    board_image_is_still_the_targets_file,
];

const RUN: &str = "run //examples/ring_buffer:test_bin";
const MICROBIT: &str = "--platforms=//boards:bbc_microbit";

fn qemu_shows_its_console(workspace: &mut Workspace) {
    let outcome = workspace.bazel(&format!("{RUN} --platforms=//boards:qemu_cortex_m0"));
    outcome
        .succeeds()
        .says("*** Booting")
        .says("PROJECT EXECUTION SUCCESSFUL");
}

fn board_is_flashed_under_its_lock_and_shows_its_console(workspace: &mut Workspace) {
    let bench = Bench::flashed_by(Flasher::ProbeRs);
    workspace.write("desk.yaml", &fs::read_to_string(bench.map()).unwrap());
    bench
        .bazel(
            workspace,
            &format!("{RUN} {MICROBIT} -- --hardware-map=desk.yaml"),
        )
        .succeeds()
        .says("PROJECT EXECUTION SUCCESSFUL");

    let script =
        "unset ZTEST_HELD_LOCKS; bazel-bin/examples/ring_buffer/test_bin.run --lock-timeout=100ms";
    let mut held = workspace.runner_command();
    held.args(["bench", "hold", "--", "sh", "-c", script]);
    bench.run(&mut held).exits_with(3).never_says("*** Booting");
}

fn board_image_is_still_the_targets_file(workspace: &mut Workspace) {
    let rule = r#"genrule(name = "copy", testonly = True, srcs = [":test_bin"], outs = ["copy.elf"], cmd = "cp $< $@")"#;
    workspace.append("examples/ring_buffer/BUILD.bazel", rule);
    workspace
        .bazel(&format!("build //examples/ring_buffer:copy {MICROBIT}"))
        .succeeds();
    let mut size = workspace.command("arm-none-eabi-size");
    Outcome::of(size.arg("bazel-bin/examples/ring_buffer/copy.elf")).succeeds();
}
