//! A flasher that fails is a fault of the bench, whatever the console shows.

use insta::assert_snapshot;

use crate::build::Build;
use crate::lab::Lab;

#[test]
fn a_flash_error_carries_the_command_its_exit_code_and_its_last_lines() {
    let lab = Lab::new();
    lab.tool(
        "nrfjprog",
        "boot; seq 30; echo 'ERROR: the chip is protected' >&2; echo Bye; exit 16",
    );
    assert_snapshot!(lab.failure(3, &lab.build(Build::of("nrfjprog")), &[]));
    assert_eq!(lab.calls().lines().count(), 1);
}

#[test]
fn jlink_without_a_probe_fails_although_it_exits_with_0() {
    let lab = Lab::new();
    lab.tool(
        "JLinkExe",
        "boot; echo 'Connecting to J-Link via USB...FAILED: Can not connect to J-Link.'",
    );
    assert_snapshot!(lab.failure(3, &lab.build(Build::of("jlink")), &[]));
}

#[test]
fn openocd_that_ends_without_holding_the_core_has_not_flashed() {
    let lab = Lab::new();
    lab.tool("openocd", "boot");
    let said = lab.failure(3, &lab.build(Build::of("openocd")), &[]);
    assert!(said.starts_with("openocd exited"), "{said}");
}

#[test]
fn west_outside_a_workspace_says_so() {
    let lab = Lab::new();
    lab.tool("west", "echo 'west: unknown command \"flash\"'; exit 2");
    assert_snapshot!(lab.failure(3, &lab.build(Build::of("linkserver")), &[]));
}

#[test]
fn openocd_names_the_board_file_that_a_moved_build_may_lack() {
    let lab = Lab::new();
    lab.tool("openocd", "echo 'invalid command name'; exit 1");
    let build = lab.build(Build::of("openocd").args(&["--cmd-pre-init=set_speed 2000"]));
    let hint = "the board's LAB/boards/demo/support/openocd.cfg may be needed";
    assert!(!lab.failure(3, &build, &[]).contains(hint));
    std::fs::remove_dir_all(lab.path("boards")).unwrap();
    let said = lab.failure(3, &build, &[]);
    assert!(said.contains(hint), "{said}");
}
