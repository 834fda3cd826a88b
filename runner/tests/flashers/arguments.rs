//! A runner's argument is understood, left to west, or refused.

use insta::assert_snapshot;

use crate::build::Build;
use crate::lab::{Lab, sections};

#[test]
fn an_unknown_argument_is_refused_if_it_is_the_users_and_goes_to_west_if_it_is_the_builds() {
    let lab = Lab::new();
    for runner in [
        "openocd",
        "jlink",
        "pyocd",
        "nrfjprog",
        "nrfutil",
        "esp32",
        "stm32cubeprogrammer",
        "probe-rs",
    ] {
        let expected = format!(
            "the {runner} argument `--novel=1` is not one that ztest-runner understands\n\
             hint: correct or remove it, or leave the flashing to west with `--runner west:{runner}`"
        );
        let by_user = lab.refusal(&lab.build(Build::of(runner)), &["--runner-arg=--novel=1"]);
        assert_eq!(by_user, expected);
        let calls = lab.flash(&lab.build(Build::of(runner).args(&["--novel=1"])), &[]);
        let by_west = format!("west flash -h\nwest flash --no-rebuild -r {runner} ");
        assert!(calls.starts_with(&by_west), "{calls}");
    }
}

#[test]
fn where_west_cannot_take_an_unknown_argument_both_causes_are_named() {
    let lab = Lab::new();
    let build = lab.build(Build::of("jlink").args(&["--flash-sram"]));
    std::fs::remove_file(build.join("CMakeCache.txt")).unwrap();
    let said = lab.refusal(&build, &[]);
    assert!(said.contains("needs LAB/build/CMakeCache.txt"), "{said}");
    assert!(said.contains("argument `--flash-sram`"), "{said}");
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let lab = Lab::new();
    let cases = [
        ("openocd", "--verify-only"),
        ("openocd", "--no-reset"),
        ("openocd", "--file=other.hex"),
        ("openocd", "--file-type=mot"),
        ("openocd", "--cmd=ambiguous"),
        ("jlink", "--flash-script=own.jlink"),
        ("jlink", "--dt-flash=n"),
        ("jlink", "--speed"),
        ("jlink", "--erase=no"),
        ("jlink", "--tool-opt='open"),
        ("jlink", "--dev-id=another"),
        ("jlink", "stray"),
        ("nrfjprog", "--ext-mem-config-file=a.json"),
        ("nrfutil", "--qspiini=a.ini"),
        ("nrfutil", "--erase-mode=some"),
        ("stm32cubeprogrammer", "--reset-mode=warm"),
        ("probe-rs", "--protocol=spi"),
        ("probe-rs", "--speed=fast"),
        ("probe-rs", "--tool-opt=--chip-description-path=a.yml"),
    ];
    let first_line = |(runner, argument)| {
        let said = lab.refusal(&lab.build(Build::of(runner)), &["--runner-arg", argument]);
        format!("{}\n", said.lines().next().unwrap())
    };
    assert_snapshot!(cases.map(first_line).concat());
}

#[test]
fn the_last_value_wins_in_any_spelling() {
    let lab = Lab::new();
    lab.map("id: lab-1, runner_params: [--freq, 1000, -O=-v, -O--color=never, --erase, -i, LAB-1]");
    let build =
        lab.build(Build::of("pyocd").args(&["--board-id=of-the-build-host", "--gdb-port=1234"]));
    let calls = lab.flash(
        &build,
        &["--runner-arg=--target=other", "--runner-arg=--no-erase"],
    );
    let expected =
        "pyocd flash -W -t other -u lab-1 -O auto_unlock=false -f 1000 -v --color=never -e sector ";
    assert!(calls.starts_with(expected), "{calls}");
}

#[test]
fn a_map_may_select_its_probe_in_the_tools_own_words() {
    let lab = Lab::new();
    let flash =
        |runner, argument| lab.flash(&lab.build(Build::of(runner)), &["--runner-arg", argument]);
    assert_snapshot!(sections([
        (
            "openocd",
            flash("openocd", "--cmd-pre-init=adapter usb location 1-2")
        ),
        (
            "stm32cubeprogrammer",
            flash("stm32cubeprogrammer", "--tool-opt=sn=0671FF")
        ),
    ]));
}

#[test]
fn without_a_reset_the_maps_script_starts_the_image() {
    let lab = Lab::new();
    let script = lab.tool("power-cycle", "boot");
    lab.map(&format!(
        "id: lab-1, post_flash_script: {}",
        script.display()
    ));
    let calls = lab.flash(
        &lab.build(Build::of("stm32cubeprogrammer").args(&["--no-reset"])),
        &[],
    );
    assert!(
        calls.ends_with("zephyr.hex --verify\npower-cycle\n"),
        "{calls}"
    );
}
