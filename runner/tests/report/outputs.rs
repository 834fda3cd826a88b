//! The files that `report` writes.

use std::fs;

use tempfile::tempdir;
use test_support::results::{failed, passed, record, write, write_out, xml_of};
use ztest_core::record::FailureKind;

use crate::reported::{Page, exits, report, runner};

#[test]
fn an_input_is_never_overwritten() {
    let (dir, record) = (tempdir().unwrap(), record("spi", vec![passed("test_a")]));
    write_out(dir.path(), &record, "console");
    write(&dir.path().join("job.xml"), xml_of(&record));
    for (option, name) in [
        ("--xml", "job.xml"),
        ("--html", "record.json"),
        ("--markdown", "consoles/1.log"),
    ] {
        let path = dir.path().join(name);
        let before = fs::read(&path).unwrap();
        let outcome = runner("report")
            .arg(dir.path())
            .arg(option)
            .arg(&path)
            .finish();
        exits(2, outcome).says("would be overwritten");
        assert_eq!(fs::read(&path).unwrap(), before);
    }
    let twice = runner("report")
        .arg(dir.path())
        .args("--html a --markdown ./a");
    exits(2, twice.finish()).says("is named for two results");
}

#[test]
fn a_report_among_its_inputs_can_be_written_again() {
    let dir = tempdir().unwrap();
    let again = |case| {
        write_out(dir.path(), &record("spi", vec![case]), "console");
        let args = "@ --xml @/all.xml --html @/all.html --copy-files";
        let args = args.replace('@', dir.path().to_str().unwrap());
        runner("report").args(&args).finish()
    };
    exits(1, again(failed("test_a", FailureKind::Crash, "fault")));
    report(dir.path(), "@/all.xml").is(1, "test_a=crash");
    exits(0, again(passed("test_a"))).says("1 case: 1 passed");
}

#[test]
fn copies_are_whole_and_replace_nothing_but_earlier_copies() {
    let (dir, console) = (tempdir().unwrap(), "0123456789\n".repeat(20_000));
    write_out(dir.path(), &record("spi", vec![passed("test_a")]), &console);
    let outcome = exits(0, report(dir.path(), "@ --copy-files"));
    let file = Page::of(&outcome).console(0, 0);
    assert_eq!(file["isShortened"], true);
    assert_eq!(outcome.read(file["copy"].as_str().unwrap()), console);

    let command = runner("report")
        .arg(dir.path())
        .args("--html a.html --copy-files");
    write(&command.dir.path().join("a_files/mine"), "kept");
    let outcome = exits(2, command.finish());
    assert_eq!(
        outcome.says("it is there already").read("a_files/mine"),
        "kept"
    );
}

#[test]
fn what_firmware_printed_stays_text() {
    let (dir, text) = (tempdir().unwrap(), "</pre><img src=x> `` [a](b) @me\x07");
    let case = failed(&format!("{text}\n# title"), FailureKind::Crash, text);
    write_out(dir.path(), &record("a|b", vec![case]), text);
    let outcome = exits(1, report(dir.path(), "@"));
    assert!(!outcome.read("page.html").contains("<img src=x>"));
    assert_eq!(outcome.entries[0].message, text.replace('\x07', "\u{FFFD}"));
    insta::assert_snapshot!(outcome.read("summary.md"));
    assert!(!outcome.said.contains('\x07'));
}
