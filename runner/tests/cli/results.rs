//! The record and the files beside it.

use std::fs;
use std::process::Command;

use ztest_core::record::{Record, Status};

use crate::{ALL_PASS, recorded, run, runner};

#[test]
fn the_record_holds_the_image_its_cases_and_its_raw_console() {
    let image = recorded("binary-output").build();
    let outcome = run(&image).args("--out deep/out").finish();
    let record: Record = serde_json::from_str(&outcome.read("deep/out/record.json")).unwrap();
    let result = &record.tests[0];
    assert!(
        outcome
            .read("deep/out/record.json")
            .contains(r#""format_version": 1,"#)
    );
    assert_eq!(record.exit_code(), 1);
    assert_eq!(
        (
            result.id.platform(),
            result.id.name(),
            &result.cases[0].status
        ),
        ("native_sim/native", "binary-output", &Status::Passed)
    );

    let exe = image.join("zephyr/zephyr.exe");
    assert!(
        Command::new("sha256sum")
            .arg(&exe)
            .output()
            .unwrap()
            .stdout
            .starts_with(result.sha256.as_ref().unwrap().as_bytes())
    );
    let console = fs::read(
        outcome
            .dir
            .path()
            .join("deep/out")
            .join(result.console.as_ref().unwrap()),
    )
    .unwrap();
    assert_eq!(console, Command::new(exe).output().unwrap().stdout);
}

#[test]
fn a_record_of_format_1_opens_whole() {
    let stored = include_str!("record-v1.json");
    let record: Record = serde_json::from_str(stored).unwrap();
    assert_eq!(
        serde_json::to_value(&record).unwrap(),
        serde_json::from_str::<serde_json::Value>(stored).unwrap()
    );
    assert_eq!(record.exit_code(), 1);
}

#[test]
fn builds_of_the_same_name_are_told_apart() {
    let (a, b) = (
        recorded("all-pass").build(),
        recorded("all-pass")
            .define("CONFIG_ZTEST_SUMMARY=n")
            .build(),
    );
    let outcome = run(&a).arg(&b).arg(&a).finish();
    outcome.is(0, &format!("{ALL_PASS}, {ALL_PASS}"));
    assert_ne!(outcome.entries[0].class, outcome.entries[4].class);
}

#[test]
fn xml_can_go_through_a_link_or_to_standard_output() {
    let linked = runner("run")
        .arg(recorded("all-pass").build())
        .args("--xml link");
    fs::write(linked.dir.path().join("test.xml"), "old").unwrap();
    std::os::unix::fs::symlink("test.xml", linked.dir.path().join("link")).unwrap();
    assert!(
        linked
            .finish()
            .is(0, ALL_PASS)
            .dir
            .path()
            .join("link")
            .is_symlink()
    );

    let mut piped = runner("run")
        .arg(recorded("all-pass").build())
        .args("--xml /dev/stdout");
    assert!(piped.command.output().unwrap().stdout.starts_with(b"<?xml"));
}

#[test]
fn a_closed_standard_output_loses_no_result() {
    let mut runner = run(recorded("assert-fail").build()).args("--verbose");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        runner.command.stdout(writer).status().unwrap().code(),
        Some(1)
    );
    assert!(
        fs::read_to_string(runner.dir.path().join("test.xml"))
            .unwrap()
            .contains("got 3297 mV")
    );
}

#[test]
fn a_file_that_cannot_be_written_fails_the_others_too() {
    let outcome = runner("run")
        .arg(recorded("all-pass").build())
        .args("--out out --xml /dev/full")
        .finish();
    outcome.is(2, "").says("cannot write /dev/full");
    let record: Record = serde_json::from_str(&outcome.read("out/record.json")).unwrap();
    assert_eq!(record.exit_code(), 2);
}
