//! Event streams and testlogs. `testing/bazel/tests/report.rs` has a real Bazel write them.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::{TempDir, tempdir};
use test_support::results::{Invocation, LABEL, failed, passed, record, write, write_out, xml_of};
use ztest_core::record::{FailureKind, Record};

use crate::reported::{Page, exits, report};

fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/report/samples/bazel")
}

fn good() -> Record {
    record(LABEL, vec![passed("test_a")])
}

fn bad(kind: FailureKind) -> Record {
    record(LABEL, vec![failed("test_a", kind, "it broke")])
}

/// One result, and the path of its files without their endings.
fn one_result(status: &str, exit_code: u8, record: &Record) -> (TempDir, PathBuf) {
    let dir = tempdir().unwrap();
    let mut bazel = Invocation::new(dir.path(), 1, 1);
    let stem = bazel.attempt([1, 1, 1], status, true, record);
    bazel.finish(status, exit_code);
    (dir, stem)
}

#[test]
fn a_recorded_stream_gives_each_target_bazels_outcome() {
    let outcome = exits(1, report(&sample(), "@/bep.json"));
    let page = Page::of(&outcome);
    assert_eq!(
        page.targets().replace("//tests:", ""),
        "failing_sim=failed, hanging_sim=timed_out, flaky_sim=flaky, outputs_sim=passed, \
         passing_sim=passed, passing_hw=skipped"
    );
    assert_eq!(
        page.results(2),
        "1.1.1=passed, 1.2.1=passed, 2.1.1=failed, 2.1.2=passed, 2.2.1=passed, 3.1.1=passed, \
         3.2.1=passed"
    );
    insta::assert_snapshot!(outcome.read("summary.md"));
    for private in ["devbox", "/home/dev"] {
        assert!(!page.everything().contains(private), "{private}");
    }
}

#[test]
fn testlogs_alone_give_the_same_results_with_a_caution() {
    let outcome = exits(1, report(&sample(), "@/bazel-testlogs"));
    outcome.says("results of earlier commands count too");
    let (tree, stream) = (Page::of(&outcome), Page::of(&report(&sample(), "@")));
    assert_eq!(tree.index["targets"][2]["name"], "//tests:flaky_sim");
    assert_eq!(tree.results(2), stream.results(2));
}

#[test]
fn a_stale_directory_counts_only_without_a_stream() {
    let (dir, stem) = one_result("PASSED", 0, &good());
    let stale = stem.with_file_name("run_1_of_2/test.xml");
    write(&stale, xml_of(&bad(FailureKind::Crash)));
    report(dir.path(), "@")
        .is(0, "test_a=pass")
        .says("left out 1 result");
    report(dir.path(), "@/bazel-testlogs")
        .is(1, "test_a=crash, (no result)=incomplete")
        .says("only 1 of its 2 shards and runs are there");
}

#[test]
fn failing_some_runs_is_flaky_only_if_bazel_says_so() {
    for (summary, bazels_code, code, entry) in [
        ("FAILED", 3, 1, "test_a=assertion"),
        ("FLAKY", 0, 0, "test_a=flaky"),
    ] {
        let dir = tempdir().unwrap();
        let mut bazel = Invocation::new(dir.path(), 1, 2);
        bazel.attempt([1, 2, 1], "FAILED", true, &bad(FailureKind::Assertion));
        bazel.attempt([1, 1, 1], "PASSED", true, &good());
        bazel.finish(summary, bazels_code);
        let outcome = report(dir.path(), "@/bep.json");
        outcome.is(code, entry);
        assert_eq!(Page::of(&outcome).results(0), "1.1.1=passed, 1.2.1=failed");
        assert!(outcome.read("summary.md").contains("failed 1 of 2 times"));
        exits(1, report(dir.path(), "@/bep.json --strict"));
    }
}

#[test]
fn a_bench_fault_exits_with_3_but_hides_no_earlier_failure() {
    for (first, code) in [(FailureKind::Bench, 3), (FailureKind::Crash, 1)] {
        let dir = tempdir().unwrap();
        let mut bazel = Invocation::new(dir.path(), 1, 1);
        bazel.attempt([1, 1, 1], "FAILED", false, &bad(first));
        bazel.attempt([1, 1, 2], "FAILED", true, &bad(FailureKind::Bench));
        bazel.finish("FAILED", 3);
        exits(code, report(dir.path(), "@/bep.json"));
    }
}

#[test]
fn a_failure_counts_whether_bazel_or_the_xml_has_it() {
    for (status, code, record, entries) in [
        ("FAILED", 3, good(), "test_a=pass, (run)=exit"),
        ("TIMEOUT", 3, good(), "test_a=pass, (run)=timeout"),
        ("PASSED", 0, bad(FailureKind::Crash), "test_a=crash"),
        ("PASSED", 8, good(), "test_a=pass, (run)=incomplete"),
    ] {
        report(one_result(status, code, &record).0.path(), "@").is(1, entries);
    }
}

#[test]
fn a_stream_that_is_cut_anywhere_is_no_pass() {
    let (dir, _) = one_result("PASSED", 0, &good());
    let path = dir.path().join("bep.json");
    let whole = fs::read(&path).unwrap();
    let line_ends = (0..whole.len() - 1).filter(|at| whole[*at] == b'\n');
    for length in line_ends.flat_map(|at| [at + 1, at + 20]).chain([0, 3]) {
        write(&path, &whole[..length]);
        assert_ne!(report(dir.path(), "@").code, Some(0), "{length}");
    }
}

#[test]
fn a_cut_stream_shows_what_came_and_what_did_not() {
    let dir = tempdir().unwrap();
    let mut bazel = Invocation::new(dir.path(), 2, 1);
    bazel.attempt([1, 1, 1], "PASSED", true, &good());
    bazel.stop();
    let outcome = exits(1, report(dir.path(), "@/bep.json"));
    outcome.says("is cut short");
    assert_eq!(
        Page::of(&outcome).results(0),
        "1.1.1=passed, 2.1.1=no_result"
    );
}

#[test]
fn a_pass_whose_xml_is_damaged_or_missing_is_no_result() {
    let (dir, stem) = one_result("PASSED", 0, &good());
    write(&stem.with_extension("xml"), "<testsuites><testsuite>");
    report(dir.path(), "@")
        .is(1, "(no result)=incomplete")
        .says("cannot read test.xml: line 1: it ends inside <testsuite>");
    fs::remove_file(stem.with_extension("xml")).unwrap();
    let outcome = exits(1, report(dir.path(), "@"));
    outcome.says("cannot read test.xml: it is missing");
    let page = Page::of(&outcome);
    assert_eq!(
        page.text(&page.console(0, 0)["slice"]),
        "log of [1, 1, 1]\n"
    );
}

#[test]
fn remote_files_are_looked_for_in_testlogs() {
    let dir = tempdir().unwrap();
    let mut bazel = Invocation::new(dir.path(), 2, 2);
    bazel.origin = "bytestream://cache.invalid/blobs".to_owned();
    bazel.attempt([1, 1, 1], "FAILED", false, &bad(FailureKind::Crash));
    for at in [[1, 1, 2], [1, 2, 1], [2, 1, 1], [2, 2, 1]] {
        bazel.attempt(at, "PASSED", true, &good());
    }
    bazel.finish("FLAKY", 0);
    report(dir.path(), "@/bep.json").is(0, "test_a=flaky");
    fs::rename(dir.path().join("bazel-testlogs"), dir.path().join("logs")).unwrap();
    report(dir.path(), "@/bep.json @/logs").is(0, "test_a=flaky");
    exits(1, report(dir.path(), "@/bep.json")).says("it is on a remote server");
}

#[test]
fn a_job_never_borrows_another_jobs_files() {
    let dir = tempdir().unwrap();
    for job in ["one", "two"] {
        let mut bazel = Invocation::new(&dir.path().join(job), 1, 1);
        bazel.attempt([1, 1, 1], "PASSED", true, &good());
        bazel.finish("PASSED", 0);
    }
    let page = Page::of(&exits(0, report(dir.path(), "@")));
    assert_eq!(page.results(0), "1.1.1=passed, 1.2.1=passed");
    fs::remove_dir_all(dir.path().join("two/bazel-testlogs/pkg")).unwrap();
    exits(1, report(dir.path(), "@")).says("it is missing");
}

#[test]
fn the_record_is_preferred_loose_or_zipped() {
    let (dir, stem) = one_result("FAILED", 3, &bad(FailureKind::Assertion));
    let outputs = stem.with_extension("outputs");
    write_out(&outputs, &bad(FailureKind::Crash), "raw console");
    let check = || {
        let outcome = report(dir.path(), "@");
        let page = Page::of(outcome.is(1, "test_a=crash"));
        assert_eq!(page.text(&page.console(0, 0)["slice"]), "raw console");
    };
    check();
    let mut zip = zip::ZipWriter::new(File::create(outputs.join("outputs.zip")).unwrap());
    for name in ["record.json", "consoles/1.log"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(&fs::read(outputs.join(name)).unwrap())
            .unwrap();
        fs::remove_file(outputs.join(name)).unwrap();
    }
    zip.finish().unwrap();
    check();
    write(&outputs.join("outputs.zip"), "cut");
    let outcome = report(dir.path(), "@");
    let notes = &Page::of(outcome.is(1, "test_a=assertion")).details(0, 0)["notes"];
    assert!(notes.to_string().contains("cannot read outputs.zip"));
}

#[test]
fn files_that_a_later_command_wrote_are_not_shown() {
    let (dir, stem) = one_result("PASSED", 0, &good());
    let mut later = good();
    later.tests[0].started = Some("2027-01-02T10:00:00.000Z".to_owned());
    write_out(&stem.with_extension("outputs"), &later, "");
    exits(1, report(dir.path(), "@")).says("a later Bazel command has overwritten it");
}

#[test]
fn targets_that_were_all_skipped_or_ran_no_case_are_no_pass() {
    let (dir, _) = one_result("PASSED", 0, &record(LABEL, Vec::new()));
    exits(4, report(dir.path(), "@")).says("no test ran");
    let mut bazel = Invocation::new(dir.path(), 1, 0);
    bazel.events[2] = json!({"id": bazel.events[2]["id"], "aborted": {"reason": "SKIPPED"}});
    bazel.finish("", 0);
    exits(4, report(dir.path(), "@")).says("check Bazel's --platforms");
}

#[test]
fn strict_refuses_a_cached_result_and_one_that_may_be() {
    for cached in [
        json!({"cachedLocally": true}),
        json!({"executionInfo": {"cachedRemotely": true}}),
    ] {
        let dir = tempdir().unwrap();
        let mut bazel = Invocation::new(dir.path(), 1, 1);
        bazel.attempt([1, 1, 1], "PASSED", true, &good());
        let result = bazel.events[3]["testResult"].as_object_mut().unwrap();
        result.extend(cached.as_object().unwrap().clone());
        bazel.finish("PASSED", 0);
        let page = Page::of(&exits(0, report(dir.path(), "@")));
        assert_eq!(page.targets(), "//pkg:test=cached");
        exits(1, report(dir.path(), "@ --strict")).says("1 target with a cached result");
    }
    let (dir, _) = one_result("PASSED", 0, &good());
    exits(0, report(dir.path(), "@ --strict"));
    exits(1, report(dir.path(), "@/bazel-testlogs --strict")).says("may be cached");
}

#[test]
fn the_callers_environment_stays_out() {
    let dir = tempdir().unwrap();
    let mut bazel = Invocation::new(dir.path(), 1, 0);
    let message = "cc failed: error executing CppCompile command (from target //pkg:lib) cc -DKEY=hunter2\n(exec env - TOKEN=hunter2)";
    bazel.events[2]["completed"] = json!({"failureDetail": {"message": message}});
    bazel.events.extend([
        json!({"id": {}, "optionsParsed": {"cmdLine": ["--test_env=A=hunter2", "--platforms=//b:k64"]}}),
        json!({"id": {}, "unstructuredCommandLine": {"args": ["--client_env=TOKEN=hunter2"]}}),
        json!({"id": {}, "progress": {"stderr": format!("ERROR: {message}")}}),
        json!({"id": {}, "lastMessage": "hunter2"}),
    ]);
    bazel.finish("", 37);
    let outcome = exits(1, report(dir.path(), "@/bep.json"));
    outcome
        .says("(from target //pkg:lib)")
        .says("line 7 is not one whole event");
    let page = Page::of(&outcome);
    assert_eq!(page.targets(), "//pkg:test=build_failed");
    assert!(
        page.details(0, 0)["rerun"]
            .to_string()
            .contains("--platforms=//b:k64")
    );
    assert!(!(page.everything() + &outcome.read("test.xml")).contains("hunter2"));
}

#[test]
fn a_failed_link_is_named_by_the_linkers_own_line() {
    let dir = tempdir().unwrap();
    let log = dir.path().join("stderr");
    write(
        &log,
        "[9/9] Linking\nmain.c:3: undefined reference to `spi_init'\ncollect2: error: ld returned 1 exit status\n",
    );
    let mut bazel = Invocation::new(dir.path(), 1, 0);
    let action = json!({"actionCompleted": {"primaryOutput": "zephyr.elf"}});
    bazel.events[2]["completed"] = json!({});
    bazel.events[2]["children"] = json!([action]);
    let uri = format!("file://{}", log.display());
    bazel
        .events
        .push(json!({"id": action, "action": {"stderr": {"uri": uri}}}));
    bazel.finish("", 1);
    let page = Page::of(&exits(1, report(dir.path(), "@/bep.json")));
    let failure = &page.index["groups"][0]["failure"];
    assert_eq!(
        failure["message"],
        "main.c:3: undefined reference to `spi_init'"
    );
}

#[test]
fn a_status_of_a_later_bazel_is_a_failure() {
    let (dir, _) = one_result("EXPLODED", 3, &good());
    let page = Page::of(&exits(1, report(dir.path(), "@")));
    assert_eq!(page.targets(), "//pkg:test=failed");
}

#[test]
fn a_flaky_result_from_the_cache_is_still_flaky() {
    let (dir, _) = one_result("FLAKY", 0, &good());
    let page = Page::of(&exits(0, report(dir.path(), "@")));
    assert_eq!(page.targets(), "//pkg:test=flaky");
    exits(1, report(dir.path(), "@ --strict")).says("a flaky result");
}

#[test]
fn a_stream_leaves_out_nothing_of_another_jobs_logs() {
    let dir = tempdir().unwrap();
    let mut first = Invocation::new(&dir.path().join("1"), 1, 1);
    first.attempt([1, 1, 1], "PASSED", true, &good());
    first.finish("PASSED", 0);
    let mut second = Invocation::new(&dir.path().join("2"), 1, 1);
    second.attempt([1, 1, 1], "FAILED", true, &bad(FailureKind::Crash));
    report(dir.path(), "@")
        .is(1, "test_a=crash")
        .says("without Bazel's event stream");
}

#[test]
fn xml_is_known_to_be_a_later_commands_only_by_a_time_in_utc() {
    for (zone, code) in [("Z", 1), ("", 0)] {
        let (dir, stem) = one_result("PASSED", 0, &good());
        let xml = format!(
            r#"<testsuite timestamp="2027-01-02T10:00:00{zone}"><testcase name="a"/></testsuite>"#
        );
        write(&stem.with_extension("xml"), xml);
        let outcome = exits(code, report(dir.path(), "@"));
        assert_eq!(outcome.said.contains("has overwritten it"), code == 1);
    }
}
