//! Which test runs under which platform. Bazel must never succeed having run nothing.

use std::fs;

use bazel_tests::Workspace;

use crate::main_job::{HW, IMAGE, RESULTS, SIM};

tests![
    host_platform_counts_as_native_sim,
    native_sim_64_makes_a_64_bit_program,
    platform_with_neither_constraint_is_refused,
    hardware_platform_without_a_board_is_refused,
    stand_in_serves_the_examples_only,
];

const TEST: &str = "test //examples/ring_buffer:test";
const ELF_32_BIT: u8 = 1;
const ELF_64_BIT: u8 = 2;

fn elf_class(workspace: &Workspace) -> u8 {
    fs::read(workspace.path(IMAGE)).unwrap()[4]
}

fn host_platform_counts_as_native_sim(workspace: &mut Workspace) {
    workspace.bazel(TEST).succeeds().reports(HW, "SKIPPED");
    assert_eq!(workspace.cases(RESULTS).len(), 4);
    assert_eq!(elf_class(workspace), ELF_32_BIT);
}

fn native_sim_64_makes_a_64_bit_program(workspace: &mut Workspace) {
    workspace
        .bazel(&format!("{TEST} --platforms=//boards:native_sim_64"))
        .reports(SIM, "PASSED");
    assert_eq!(elf_class(workspace), ELF_64_BIT);
}

fn platform_with_neither_constraint_is_refused(workspace: &mut Workspace) {
    workspace.write("other/BUILD.bazel", r#"platform(name = "other")"#);
    for pattern in ["//examples/ring_buffer:test", "//examples/..."] {
        workspace
            .bazel(&format!("test {pattern} --platforms=//other"))
            .fails_to_build()
            .says("//other:other is neither a simulator nor a board");
    }
}

fn hardware_platform_without_a_board_is_refused(workspace: &mut Workspace) {
    let platform = r#"platform(name = "other", constraint_values = ["//boards:hw"])"#;
    workspace.write("other/BUILD.bazel", platform);
    workspace
        .bazel(&format!("{TEST} --platforms=//other"))
        .fails_to_build()
        .says("does not name a Zephyr board");
}

fn stand_in_serves_the_examples_only(workspace: &mut Workspace) {
    workspace.write(
        "mine/BUILD.bazel",
        &workspace.read("examples/failing/BUILD.bazel"),
    );
    workspace.write("mine/src/main.c", "");
    workspace
        .bazel("test //mine:test")
        .fails_to_build()
        .says("No Zephyr is configured");
}
