//! The exact commands of the flashers that start the image themselves.

use std::fs;

use insta::assert_snapshot;

use crate::build::Build;
use crate::lab::{Lab, sections};

#[test]
fn west_erases_once() {
    let lab = Lab::new();
    let (single, sysbuild) = (
        lab.build(Build::of("linkserver")),
        lab.sysbuild(Build::of("nrfutil")),
    );
    assert_snapshot!(sections([
        ("one image", lab.flash(&single, &[])),
        ("one image, --erase", lab.flash(&single, &["--erase"])),
        ("sysbuild", lab.flash(&sysbuild, &["--runner=west"])),
        (
            "sysbuild, --erase and --recover",
            lab.flash(&sysbuild, &["--runner=west", "--erase", "--recover"])
        ),
        (
            "openocd would not flash",
            lab.refusal(&single, &["--runner=west:openocd", "--erase"])
        ),
    ]));
}

#[test]
fn west_is_told_the_board_as_each_runner_wants_it() {
    let runners = [
        "bossac",
        "esp32",
        "jlink",
        "openocd",
        "probe-rs",
        "pyocd",
        "spsdk",
        "stm32cubeprogrammer",
        "uf2",
    ];
    let runs = runners.map(|runner| {
        let lab = Lab::new();
        lab.map("id: lab-1, probe_id: '1366:1015:7-1', runner_params: [--speed=7-1]");
        let running = lab
            .runner(&lab.build(Build::of(runner)), &["--runner=west"])
            .spawn();
        (runner, lab, running)
    });
    assert_snapshot!(sections(
        runs.map(|(runner, lab, running)| (runner, lab.passed(running.finish())))
    ));
}

#[test]
fn an_old_west_gets_the_old_option_and_the_maps_arguments() {
    let lab = Lab::new();
    lab.tool("west", "[ $2 = -h ] || boot");
    lab.map("id: lab-1, runner: linkserver, runner_params: ['--probe=#2'], base_params: [--domain, app], west_flash_cmd: my-flash");
    assert_eq!(
        lab.flash(&lab.build(Build::of("jlink")), &[]),
        "west flash -h\nwest my-flash --skip-rebuild -r linkserver -d LAB/build --domain app -- --probe=#2\n"
    );
}

#[test]
fn west_is_kept_from_the_original_of_a_moved_build() {
    let lab = Lab::new();
    let moved = lab.path("moved");
    fs::rename(lab.sysbuild(Build::of("linkserver")), &moved).unwrap();
    let refusal = lab.refusal(&moved, &[]);
    Build::of("linkserver").write(moved.join("app"));
    let calls = lab.flash(&moved, &[]);
    fs::remove_file(moved.join("mcuboot/CMakeCache.txt")).unwrap();
    assert_snapshot!(sections([
        ("absolute paths", refusal),
        ("relative paths", calls),
        ("no cache", lab.refusal(&moved, &[])),
    ]));
}

#[test]
fn custom_commands() {
    let lab = Lab::new();
    let (single, sysbuild) = (
        lab.build(Build::of("jlink")),
        lab.sysbuild(Build::of("jlink")),
    );
    let all = "--flash-command=my-flasher {hex} --bin={bin} {elf} {build_dir} {probe}@{serial} '{not one} {'";
    assert_snapshot!(sections([
        (
            "as twister calls it",
            lab.flash(&single, &["--flash-command=my-flasher --fast"])
        ),
        ("placeholders", lab.flash(&single, &[all])),
        (
            "sysbuild, by file",
            lab.flash(&sysbuild, &["--flash-command=my-flasher {hex}"])
        ),
        (
            "sysbuild, by directory",
            lab.flash(&sysbuild, &["--flash-command=my-flasher {build_dir}"])
        ),
        (
            "--erase",
            lab.refusal(&single, &["--flash-command=my-flasher", "--erase"])
        ),
        (
            "an unclosed quote",
            lab.refusal(&single, &["--flash-command=my-flasher 'a"])
        ),
        (
            "no such command",
            lab.failure(3, &single, &["--flash-command=no-flasher"])
        ),
    ]));
}
