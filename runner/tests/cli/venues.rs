//! Whether an image runs on this machine, under QEMU or on a board.

use std::fs;

use test_support::runner::Runner;

use crate::{ALL_PASS, copy, recorded, run};

/// Its one board has a port that does not exist, so a run that goes there is a bench fault.
fn with_map(runner: Runner, platform: &str) -> Runner {
    let dir = runner.dir.path().to_owned();
    let map = format!(
        "- {{connected: true, id: b-1, platform: {platform}, flash_command: 'false', serial: {}/no-port}}",
        dir.display()
    );
    fs::write(dir.join("map.yaml"), map).unwrap();
    runner.args("--lock-dir locks")
}

#[test]
fn a_qemu_build_goes_to_a_board_only_when_one_that_suits_is_asked_for() {
    let build = recorded("all-pass").board("qemu_cortex_m0").build();
    let beside = |platform| with_map(run(&build), platform);
    let in_environment = |platform| beside(platform).env("ZTEST_HARDWARE_MAP", "map.yaml");
    let on_qemu = [
        in_environment("qemu_cortex_m0"),
        in_environment("nrf52840dk"),
        in_environment("nrf52840dk").args("--probe b-1"),
        beside("nrf52840dk").args("--hardware-map map.yaml"),
    ];
    for run in on_qemu {
        run.finish().is(0, ALL_PASS);
    }
    let on_the_board = [
        beside("qemu_cortex_m0").args("--hardware-map map.yaml"),
        in_environment("qemu_cortex_m0").args("--probe b-1"),
    ];
    for run in on_the_board {
        assert_eq!(run.finish().says("b-1").code, Some(3));
    }
}

#[test]
fn firmware_for_this_machines_architecture_is_not_started_as_a_program() {
    let dir = tempfile::tempdir().unwrap();
    let build = dir.path().join("build");
    let firmware = recorded("all-pass").define("CONFIG_X86=y");
    copy(&firmware.build(), &build);
    let zephyr = build.join("zephyr");
    fs::rename(zephyr.join("zephyr.exe"), zephyr.join("zephyr.elf")).unwrap();
    let config = "CONFIG_BOARD=\"up_squared\"\nCONFIG_ARCH=\"x86\"\nCONFIG_ZTEST=y\n";
    fs::write(zephyr.join(".config"), config).unwrap();
    fs::remove_file(zephyr.join("runners.yaml")).unwrap();

    let flashed = with_map(run(&build), "up_squared").args("--hardware-map map.yaml");
    assert_eq!(flashed.finish().says("b-1").code, Some(3));
    assert_eq!(
        run(&build)
            .finish()
            .says("cannot run images for up_squared")
            .code,
        Some(4)
    );
    let lone = dir.path().join("lone.elf");
    copy(&zephyr.join("zephyr.elf"), &lone);
    assert_eq!(run(lone).finish().says("is firmware").code, Some(4));
}
