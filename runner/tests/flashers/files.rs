//! Which files are flashed: signed ones, those of a moved build, those with awkward names.

use std::fs;
use std::path::Path;
use std::process::Command;

use insta::assert_snapshot;

use crate::build::{Build, write};
use crate::lab::{Lab, sections};

/// What pyOCD was told to write, each with its address if it has one.
#[track_caller]
fn flashed(lab: &Lab, build: &Path, options: &[&str]) -> String {
    let calls = lab.flash(build, options);
    let tails = calls
        .lines()
        .filter_map(|call| call.split_once("-e sector "));
    let files: Vec<_> = tails
        .map(|(_, tail)| tail.replace("--no-reset -O resume_on_disconnect=false ", ""))
        .collect();
    files.join(", ")
}

fn copy(from: &Path, to: &Path) {
    assert!(
        Command::new("cp")
            .arg("-r")
            .args([from, to])
            .status()
            .unwrap()
            .success()
    );
}

fn missing(path: &str) -> String {
    format!("LAB/{path} is missing\nhint: copy it here with the rest of the build")
}

#[test]
fn a_signed_image_is_never_replaced_by_an_unsigned_one() {
    let lab = Lab::new();
    let build = lab.build(Build::of("pyocd").files(Some("zephyr.hex"), "zephyr.signed.bin"));
    assert_eq!(
        flashed(&lab, &build, &[]),
        "-a 0x800c000 LAB/build/zephyr/zephyr.signed.bin"
    );
    let said = lab.refusal(&build, &["--runner=nrfutil"]);
    assert!(
        said.starts_with("this flasher needs the image as a signed HEX file"),
        "{said}"
    );
    fs::remove_file(build.join("zephyr/zephyr.signed.bin")).unwrap();
    assert_eq!(
        lab.refusal(&build, &[]),
        missing("build/zephyr/zephyr.signed.bin")
    );
}

#[test]
fn without_runners_yaml_a_signed_file_is_still_preferred() {
    let lab = Lab::new();
    let build = lab.build(Build::of("pyocd").files(Some("zephyr.signed.hex"), "zephyr.bin"));
    fs::remove_file(build.join("zephyr/runners.yaml")).unwrap();
    let options = ["--runner=pyocd", "--runner-arg=--target=any"];
    assert_eq!(
        flashed(&lab, &build, &options),
        "LAB/build/zephyr/zephyr.signed.hex"
    );
}

#[test]
fn the_address_of_a_bin_file_is_never_guessed() {
    let lab = Lab::new();
    let without_offset = Build::of("pyocd").config("CONFIG_FLASH_USES_MAPPED_PARTITION=y");
    let plain = lab.build(without_offset.clone().files(None, "zephyr.bin"));
    assert_eq!(flashed(&lab, &plain, &[]), "LAB/build/zephyr/zephyr.elf");
    let signed = lab.build(without_offset.clone().files(None, "zephyr.signed.bin"));
    let said = lab.refusal(&signed, &[]);
    assert!(
        said.starts_with("nothing says where in flash LAB/build/zephyr/zephyr.signed.bin belongs"),
        "{said}"
    );

    let with_hex = lab.build(without_offset);
    assert_eq!(
        flashed(&lab, &with_hex, &["--flash-address=4096"]),
        "-a 0x1000 LAB/build/zephyr/zephyr.bin"
    );
    let said = lab.refusal(&with_hex, &["--flash-address=4096", "--runner=nrfutil"]);
    assert!(
        said.starts_with("--flash-address cannot be passed to nrfutil"),
        "{said}"
    );
}

#[test]
fn a_copied_or_moved_build_flashes_its_own_files() {
    let lab = Lab::new();
    let merged = lab.path("build/tfm_merged.hex");
    let original = lab.build(Build::of("pyocd").files(merged.to_str(), "zephyr.bin"));
    let (copied, moved) = (lab.path("copied"), lab.path("moved"));
    copy(&original, &copied);
    assert_eq!(flashed(&lab, &copied, &[]), "LAB/copied/tfm_merged.hex");
    fs::remove_file(copied.join("tfm_merged.hex")).unwrap();
    assert_eq!(lab.refusal(&copied, &[]), missing("copied/tfm_merged.hex"));
    fs::rename(original, &moved).unwrap();
    assert_eq!(flashed(&lab, &moved, &[]), "LAB/moved/tfm_merged.hex");
}

#[test]
fn a_copied_sysbuild_flashes_its_own_domains_or_none() {
    let lab = Lab::new();
    let copied = lab.path("copied");
    copy(&lab.sysbuild(Build::of("pyocd")), &copied);
    assert_eq!(
        flashed(&lab, &copied, &[]),
        "LAB/copied/mcuboot/zephyr/zephyr.hex, LAB/copied/app/zephyr/zephyr.signed.hex"
    );
    assert_eq!(
        flashed(&lab, &copied.join("app"), &[]),
        "LAB/copied/app/zephyr/zephyr.signed.hex"
    );
    for extension in ["hex", "bin"] {
        fs::remove_file(copied.join(format!("app/zephyr/zephyr.signed.{extension}"))).unwrap();
    }
    assert_eq!(
        lab.refusal(&copied, &["--erase"]),
        missing("copied/app/zephyr/zephyr.signed.hex")
    );
}

#[test]
fn a_boards_files_are_sought_in_the_build_and_under_zephyr_base() {
    let lab = Lab::new();
    let build = lab.build(Build::of("openocd"));
    fs::create_dir(lab.path("zephyr")).unwrap();
    fs::rename(lab.path("boards"), lab.path("zephyr/boards")).unwrap();
    let said = lab.refusal(&build, &[]);
    assert!(
        said.starts_with("OpenOCD's configuration LAB/boards/demo/support/openocd.cfg is missing"),
        "{said}"
    );

    let calls = lab.passed(
        lab.runner(&build, &[])
            .env("ZEPHYR_BASE", lab.path("zephyr"))
            .finish(),
    );
    assert!(
        calls.contains(" -f LAB/zephyr/boards/demo/support/openocd.cfg "),
        "{calls}"
    );
    write(build.join("demo/support/openocd.cfg"), "");
    let calls = lab.flash(&build, &[]);
    assert!(
        calls.contains(" -f LAB/build/demo/support/openocd.cfg "),
        "{calls}"
    );
}

#[test]
fn a_damaged_runners_yaml_is_named_with_its_line() {
    let lab = Lab::new();
    let build = lab.build(Build::of("pyocd"));
    write(
        build.join("zephyr/runners.yaml"),
        "flash-runner: pyocd\nargs:\n  pyocd: {a: b}\n",
    );
    let said = lab.refusal(&build, &[]);
    assert!(
        said.starts_with("LAB/build/zephyr/runners.yaml:3: "),
        "{said}"
    );
}

#[test]
fn paths_and_serial_numbers_stay_text() {
    let lab = Lab::new();
    lab.map("id: 'lab-[1] $x'");
    let build = |runner| Build::of(runner).write(lab.path("my {bin} $HOME;[x] é"));
    let quoted = Build::of("jlink").write(lab.path("a\"b"));
    assert_snapshot!(sections([
        ("openocd", lab.flash(&build("openocd"), &[])),
        ("jlink", lab.flash(&build("jlink"), &[])),
        (
            "a command",
            lab.flash(
                &build("jlink"),
                &["--flash-command=my-flasher {hex} {probe}"]
            )
        ),
        ("jlink, with a quote", lab.refusal(&quoted, &[])),
    ]));
}

#[test]
fn a_file_in_a_tools_option_is_sought_in_the_build() {
    let lab = Lab::new();
    let options = [
        "--tool-opt=--pack=/gone/hal/a.pack",
        "--tool-opt=--script=hal/b.py",
        "--tool-opt=--dir=not/here",
    ];
    let build = lab.build(Build::of("pyocd").args(&options));
    write(build.join("hal/a.pack"), "");
    write(build.join("hal/b.py"), "");
    let calls = lab.flash(&build, &[]);
    let expected = " --pack=LAB/build/hal/a.pack --script=LAB/build/hal/b.py --dir=not/here ";
    assert!(calls.contains(expected), "{calls}");
}
