//! What goes into the page.

use std::hash::{DefaultHasher, Hash, Hasher};

use tempfile::tempdir;
use test_support::firmware::Firmware;
use test_support::results::{Invocation, LABEL, failed, passed, record, write, write_out};
use test_support::runner::script;
use ztest_core::record::FailureKind;

use crate::reported::{Page, exits, report, runner};

/// Text that hardly compresses.
fn noise(seed: impl Hash, lines: usize) -> String {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    String::from_iter((0..lines).map(|line| {
        line.hash(&mut hasher);
        format!("{:016x}\n", hasher.finish())
    }))
}

#[test]
fn run_writes_the_same_page_without_an_out_directory() {
    let build = Firmware::example("failing").build();
    let outcome = runner("run")
        .arg(&build)
        .args("--html page.html --xml test.xml");
    let outcome = exits(1, outcome.finish());
    let page = Page::of(&outcome);
    assert_eq!(page.targets(), "failing=failed");
    let console = page.text(&page.console(0, 0)["slice"]);
    assert!(console.contains("START - test_overcharged_cell"));
    assert!(!outcome.read("test.xml").contains("consoles/"));

    let details = page.details(0, 0);
    assert_eq!(details["sha256"].as_str().unwrap().len(), 64);
    let rerun = details["rerun"].as_str().unwrap();
    let again = runner("run").args(rerun.strip_prefix("ztest-runner run").unwrap());
    exits(1, again.finish()).says("3 cases: 2 passed, 1 failed");
}

#[test]
fn a_run_that_cannot_start_still_writes_its_page() {
    let outcome = exits(2, runner("run").args("absent --html page.html").finish());
    let index = Page::of(&outcome).index;
    assert_eq!(index["exitCode"], 2);
    assert!(index["problems"][0].to_string().contains("absent"));
}

#[test]
fn retries_and_repeats_give_a_failure_rate() {
    let console = |result: &str, verdict: &str| {
        format!(
            "echo 'Running TESTSUITE s\nSTART - test_a\n {result} - test_a in 0.001 seconds\n\
             PROJECT EXECUTION {verdict}'"
        )
    };
    let (pass, fail) = (console("PASS", "SUCCESSFUL"), console("FAIL", "FAILED"));
    for (option, code, passes) in [("--retries 3", 0, 1), ("--repeat 5", 1, 4)] {
        let dir = tempdir().unwrap();
        let body = format!("if [ -e seen ]; then {pass}; else touch seen; {fail}; fi");
        let run = runner("run").arg(script(dir.path(), "once", &body));
        let outcome = exits(code, run.args(option).args("--html page.html").finish());
        let case = &Page::of(&outcome).index["targets"][0]["cases"][0];
        assert_eq!([&case["failures"], &case["passes"]], [1, passes], "{case}");
        assert_eq!(case["isFlaky"], true);
        // The record lacks the clean repeats, so only retries are shown one by one.
        let tries = &Page::of(&outcome).index["targets"][0]["results"][0]["tries"];
        if code == 0 {
            assert_eq!(
                [&tries[0]["outcome"], &tries[1]["outcome"]],
                ["failed", "passed"]
            );
        } else {
            assert!(tries.is_null(), "{tries}");
        }
    }
}

#[test]
fn a_long_log_loses_its_middle_visibly_and_equal_logs_are_stored_once() {
    let dir = tempdir().unwrap();
    let console = format!("first\n{}last\n", noise(0, 100_000));
    for name in ["a", "b"] {
        write_out(
            &dir.path().join(name),
            &record(name, vec![passed("test_a")]),
            &console,
        );
    }
    let page = Page::of(&exits(0, report(dir.path(), "@")));
    let slice = &page.console(0, 0)["slice"];
    assert_eq!(slice, &page.console(1, 0)["slice"]);
    let text = page.text(slice);
    assert!(text.starts_with("first\n") && text.ends_with("last\n"));
    assert!(text.contains(&format!(
        "{} bytes are left out",
        console.len() - (64 << 10)
    )));
}

#[test]
fn a_record_cannot_pull_in_a_file_from_elsewhere() {
    let (dir, mut record) = (tempdir().unwrap(), record("spi", vec![passed("test_a")]));
    write(&dir.path().join("secret"), "hunter2");
    record.tests[0].console = Some("../secret".to_owned());
    write_out(&dir.path().join("out"), &record, "");
    let page = Page::of(&exits(0, report(dir.path(), "@/out --copy-files")));
    assert!(!page.everything().contains("hunter2"));
    assert_eq!(
        page.console(0, 0)["absent"],
        "it is outside the record's directory"
    );
}

#[test]
fn a_page_of_1500_noisy_results_stays_under_5_mb_by_leaving_out_passes_first() {
    let dir = tempdir().unwrap();
    let mut bazel = Invocation::new(dir.path(), 3, 100);
    for (shard, run) in (1..=3).flat_map(|shard| (1..=100).map(move |run| (shard, run))) {
        for attempt in 1..=5 {
            let (at, is_last) = ([shard, run, attempt], attempt == 5);
            let (status, mut case) = match is_last {
                true => ("PASSED", passed("test_a")),
                false => (
                    "FAILED",
                    failed("test_a", FailureKind::Crash, &noise(at, 1)),
                ),
            };
            case.output = noise(at, 300);
            let stem = bazel.attempt(at, status, is_last, &record(LABEL, vec![case]));
            write(&stem.with_extension("log"), noise((at, "log"), 300));
        }
    }
    bazel.finish("FLAKY", 0);
    let page = Page::of(&exits(0, report(dir.path(), "@/bep.json")));
    assert!(page.html.len() < 5_000_000, "{}", page.html.len());
    assert_eq!(page.results(0).matches('=').count(), 1500);
    assert!(page.console(0, 0)["slice"].is_array());
    assert!(page.console(0, 4)["slice"].is_null());
}
