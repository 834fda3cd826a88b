//! Records, XML and directories of them.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use tempfile::tempdir;
use test_support::results::{failed, passed, record, write, write_out, xml_of};
use ztest_core::record::{CaseResult, Failure, FailureKind, Status};

use crate::reported::{Page, exits, report};

#[test]
fn other_cases_are_shards_and_the_same_cases_are_runs() {
    let dir = tempdir().unwrap();
    let broken = failed("test_b", FailureKind::Crash, "hard fault");
    for (job, case) in [passed("test_a"), broken, passed("test_b")]
        .into_iter()
        .enumerate()
    {
        write_out(
            &dir.path().join(job.to_string()),
            &record("spi", vec![case]),
            "",
        );
    }
    let outcome = report(dir.path(), "@");
    let page = Page::of(outcome.is(1, "test_a=pass, test_b=crash"));
    assert_eq!(page.results(0), "1.1.1=passed, 2.1.1=failed, 2.2.1=passed");
}

#[test]
fn a_result_counts_once_however_it_is_reached() {
    let (dir, record) = (tempdir().unwrap(), record("spi", vec![passed("test_a")]));
    write_out(&dir.path().join("out"), &record, "");
    write(&dir.path().join("test.xml"), xml_of(&record));
    write(&dir.path().join("coverage.xml"), "<!-- x --><coverage/>");
    write(&dir.path().join("settings.json"), "{}");
    symlink("out", dir.path().join("latest")).unwrap();
    let page = Page::of(&exits(0, report(dir.path(), "@ @/out @/out/record.json")));
    assert_eq!(page.results(0), "1.1.1=passed");
}

#[test]
fn the_exit_code_is_the_most_urgent_of_the_results() {
    let dir = tempdir().unwrap();
    for (kind, code) in [
        (FailureKind::NoTests, 4),
        (FailureKind::Bench, 3),
        (FailureKind::Assertion, 1),
        (FailureKind::Usage, 2),
    ] {
        let mut record = record("spi", vec![passed("test_a")]);
        record.errors.push(Failure::new(kind, "why"));
        write_out(&dir.path().join(kind.name()), &record, "");
        exits(code, report(dir.path(), "@"));
    }
}

#[test]
fn an_input_that_cannot_be_read_fails_while_the_rest_is_shown() {
    let (dir, good) = (tempdir().unwrap(), record("spi", vec![passed("test_a")]));
    let at = |name: &str| dir.path().join(name);
    write_out(&at("good"), &good, "");
    write(
        &at("cut/record.json"),
        &fs::read(at("good/record.json")).unwrap()[..300],
    );
    write(&at("newer/record.json"), r#"{"format_version": 99}"#);
    write(&at("empty/test.xml"), "");
    write(&at("half/results.xml"), &xml_of(&good)[..45]);
    write(&at("killed/consoles/1.log"), "");
    write(&at("bare/notes.txt"), "hello");
    write(&at("huge.xml"), "<testsuite>");
    let huge = File::options().write(true).open(at("huge.xml")).unwrap();
    huge.set_len(257 << 20).unwrap();
    nix::unistd::mkfifo(&at("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    for (path, code, cause) in [
        ("absent", 2, "No such file"),
        ("cut", 2, "EOF while parsing"),
        ("newer", 2, "needs a newer ztest-runner"),
        ("empty", 2, "it is empty"),
        ("half", 2, "results.xml: line 2"),
        (
            "huge.xml",
            2,
            "larger than 256 MiB, the limit for an XML file",
        ),
        ("pipe", 2, "not a regular file"),
        ("bare/notes.txt", 2, "it is not Bazel's event JSON"),
        ("killed", 1, "its run did not finish"),
        ("bare", 4, "there are no test results in"),
    ] {
        let outcome = exits(code, report(dir.path(), &format!("@/good @/{path}")));
        assert_eq!(Page::of(outcome.says(cause)).targets(), "spi=passed");
    }
}

#[test]
fn results_without_a_case_are_no_pass() {
    let dir = tempdir().unwrap();
    write(&dir.path().join("a.xml"), "<testsuites tests='0'/>");
    exits(4, report(dir.path(), "@/a.xml")).says("no test ran");
}

#[test]
fn strict_allows_only_passes_and_skips() {
    let reason = || "why".to_owned();
    for (status, refusal) in [
        (Status::Skipped { reason: reason() }, None),
        (
            Status::Quarantined { reason: reason() },
            Some("a quarantined case"),
        ),
        (
            Status::NotRun { reason: reason() },
            Some("a case that was not run"),
        ),
    ] {
        let dir = tempdir().unwrap();
        let cases = vec![passed("test_a"), CaseResult::new("suite", "test_b", status)];
        write_out(dir.path(), &record("spi", cases), "");
        exits(0, report(dir.path(), "@"));
        let strict = exits(refusal.is_some().into(), report(dir.path(), "@ --strict"));
        strict.says(refusal.unwrap_or("PASSED"));
    }
}

#[test]
fn a_twister_out_is_read_once_and_keeps_a_scenarios_own_failure() {
    let dir = tempdir().unwrap();
    let json = r#"{"testsuites": [
        {"name": "t/drv.spi", "platform": "frdm", "status": "failed", "reason": "RunID mismatch",
         "testcases": [{"identifier": "drv.spi.rx", "status": "passed"}]},
        {"name": "t/sample.hello", "platform": "frdm", "status": "not run", "runnable": false,
         "testcases": [{"identifier": "sample.hello", "status": "not run"}]}]}"#;
    write(&dir.path().join("twister.json"), json);
    for xml in [
        "twister.xml",
        "twister_suite_report.xml",
        "twister_report.xml",
    ] {
        write(&dir.path().join(xml), "not read");
    }
    report(dir.path(), "@")
        .is(1, "rx=pass, (run)=assertion, sample.hello=skip")
        .says("RunID mismatch");
}

#[test]
fn a_build_that_failed_under_twister_is_one_failure() {
    let dir = tempdir().unwrap();
    let case = |name| {
        format!(
            "<testcase classname='drv.spi' name='drv.spi.{name}'>\
             <error type='failure' message='Build failure'>main.c:3: error: no bus</error></testcase>"
        )
    };
    let xml = format!(
        "<testsuite name='frdm'><properties><property name='version' value='4'/></properties>\
         {}{}</testsuite>",
        case("rx"),
        case("tx")
    );
    write(&dir.path().join("twister_report.xml"), xml);
    let outcome = report(dir.path(), "@");
    outcome
        .is(1, "(run)=build, rx=not run, tx=not run")
        .says("the build failed: main.c:3: error: no bus");
    assert_eq!(Page::of(&outcome).targets(), "drv.spi=build_failed");
}
