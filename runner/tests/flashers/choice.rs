//! Which flasher is used, and which copy of its program.

use insta::assert_snapshot;

use crate::build::Build;
use crate::lab::{Lab, sections};

fn first_tool(calls: &str) -> &str {
    calls.split(' ').next().unwrap()
}

#[test]
fn the_command_line_outranks_the_map_which_outranks_the_build() {
    let lab = Lab::new();
    let build = lab.build(Build::of("openocd"));
    assert_eq!(first_tool(&lab.flash(&build, &[])), "openocd");
    lab.map("id: lab-1, runner: nrfjprog, runner_params: [--qspiini=a.ini]");
    assert_eq!(first_tool(&lab.flash(&build, &[])), "nrfjprog");
    assert_eq!(
        first_tool(&lab.flash(&build, &["--runner=nrfutil"])),
        "nrfutil"
    );
}

#[test]
fn probe_rs_steps_in_only_for_a_certain_chip_and_a_runner_that_nobody_named() {
    let lab = Lab::without_tools();
    let failure = |soc: &str, options| {
        let build = lab.build(Build::of("openocd").config(&format!("CONFIG_SOC=\"{soc}\"")));
        // Whatever this machine has installed.
        let run = lab
            .runner(&build, options)
            .env("ZEPHYR_OPENOCD_PATH", "/gone/openocd");
        lab.failed(3, run.finish())
    };
    assert_snapshot!(sections([
        (
            "certain, so probe-rs looks for the probe",
            failure("nrf52840", &[])
        ),
        ("ambiguous", failure("nrf52832", &[])),
        (
            "ambiguous, with --chip",
            failure("nrf52832", &["--chip=nRF52832_xxAA"])
        ),
        ("unknown", failure("", &[])),
        ("named", failure("nrf52840", &["--runner=openocd"])),
    ]));
}

#[test]
fn only_the_builds_path_to_a_program_may_be_stale() {
    let lab = Lab::new();
    let build = lab.build(Build::of("pyocd").args(&["--pyocd=/gone/pyocd"]));
    assert_eq!(first_tool(&lab.flash(&build, &[])), "pyocd");
    lab.tool("own-pyocd", "[ $1 != reset ] || boot");
    assert_eq!(
        first_tool(&lab.flash(&build, &["--runner-arg=--pyocd=own-pyocd"])),
        "own-pyocd"
    );
    assert_eq!(
        lab.failure(3, &build, &["--runner-arg=--pyocd=/gone/mine"]),
        "`--pyocd=/gone/mine` was not found, or may not be executed"
    );
}

#[test]
fn a_bazel_platform_outranks_the_build_and_its_arguments_are_for_its_own_runner() {
    let lab = Lab::new();
    let build = lab.build(Build::of("jlink"));
    let platform = [
        "--default-runner=pyocd",
        "--default-runner-arg=--target=k64f",
    ];
    let calls = lab.flash(&build, &platform);
    assert!(calls.starts_with("pyocd flash -W -t k64f "), "{calls}");
    lab.map("id: lab-1, runner: jlink");
    assert_eq!(first_tool(&lab.flash(&build, &platform)), "JLinkExe");
}
