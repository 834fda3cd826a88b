//! Retries, repeats, quarantine and `--rerun-failed`.

use std::fs;

use test_support::firmware::Firmware;
use test_support::runner::Runner;

use crate::{ALL_PASS, recorded, run, runner};

/// `test_b` fails in the first `failures` starts in a working directory, and only after `test_a`.
fn failing_at_first(failures: u32) -> Runner {
    let code = format!(
        r#"#include <stdio.h>
        static long start;
        ZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);
        ZTEST(s, test_a) {{ FILE *f = fopen("starts", "a"); fputc('.', f); start = ftell(f); fclose(f); }}
        ZTEST(s, test_b) {{ zassert_true(start == 0 || start > {failures}, "start %ld", start); }}"#
    );
    run(Firmware::from_code("warm-up", &code).build())
}

#[test]
fn a_pass_on_a_retry_is_flaky_in_every_output() {
    let outcome = failing_at_first(2)
        .args("--retries 5 --fail-fast --out out")
        .finish();
    outcome
        .is(0, "test_a=pass, test_b=flaky")
        .says("FLAKY [")
        .says("2 passed (1 flaky)");
    assert_eq!(outcome.read("starts"), "...");
    assert_eq!(
        outcome
            .read("test.xml")
            .matches("<flakyFailure type=\"assertion\"")
            .count(),
        2
    );
    assert!(outcome.read("out/record.json").contains("start 2"));
}

#[test]
fn a_retry_repeats_the_whole_selection_so_a_failure_that_needs_another_case_stays() {
    let outcome = failing_at_first(9).args("--retries 2").finish();
    assert_eq!(
        outcome
            .is(1, "test_a=pass, test_b=assertion")
            .read("test.xml")
            .matches("<rerunFailure")
            .count(),
        2
    );
}

#[test]
fn a_failure_outside_any_case_that_goes_away_is_flaky_too() {
    let dir = tempfile::tempdir().unwrap();
    let exe = recorded("all-pass").build().join("zephyr/zephyr.exe");
    let once = test_support::runner::script(
        dir.path(),
        "once",
        &format!(
            "{}; [ -e seen ] || {{ touch seen; exit 9; }}",
            exe.display()
        ),
    );
    run(once)
        .args("--retries 1")
        .finish()
        .is(0, &format!("{ALL_PASS}, (run)=flaky"))
        .says("exited with status 9");
}

#[test]
fn repeats_forgive_nothing_and_give_the_rate() {
    let outcome = failing_at_first(2).args("--repeat 7").finish();
    outcome
        .is(1, "test_a=pass, test_b=assertion")
        .says("start 1 (flaky: failed 2 of 7 repeats)");
    assert_eq!(
        failing_at_first(0)
            .args("--repeat 3")
            .finish()
            .is(0, "test_a=pass, test_b=pass")
            .read("starts"),
        "..."
    );
}

#[test]
fn rerun_failed_runs_only_what_did_not_pass() {
    let first = run(recorded("same-names").build())
        .arg(recorded("all-pass").build())
        .arg(recorded("teardown-fail").build())
        .args("--out out")
        .finish();
    let out = first.dir.path().join("out");
    let again = || {
        runner("run")
            .args("--xml test.xml --rerun-failed")
            .arg(&out)
            .arg("--out")
            .arg(&out)
            .finish()
    };
    for _ in 0..2 {
        again().is(
            1,
            "test_init=assertion, test_open=pass, test_read=pass, (teardown)=assertion",
        );
    }

    let green = run(recorded("all-pass").build()).args("--out out").finish();
    runner("run")
        .arg("--rerun-failed")
        .arg(green.dir.path().join("out/record.json"))
        .finish()
        .is(0, "")
        .says("nothing failed");
    let newer = green
        .read("out/record.json")
        .replace("\"format_version\": 1", "\"format_version\": 99");
    fs::write(out.join("record.json"), newer).unwrap();
    again()
        .is(2, "(run)=usage")
        .says("needs a newer ztest-runner");
}

fn with_quarantine(list: &str) -> Runner {
    let runner = run(recorded("same-names").build())
        .arg(recorded("all-skipped").build())
        .args("--quarantine-list list.yaml");
    fs::write(runner.dir.path().join("list.yaml"), list).unwrap();
    runner
}

#[test]
fn quarantined_tests_do_not_run_and_stay_visible_with_their_reason() {
    let list = "- platforms: [qemu_.*]\n- scenarios: [same]\n- scenarios: [same-.*]\n  platforms: [native_sim]\n  architectures: [all]\n  simulations: [native]\n  comment: SPI has no clock\n";
    let outcome = with_quarantine(list).finish();
    outcome.is(0, "test_rx=skip, test_tx=skip, test_init=skip, test_read=skip, test_init=skip, test_read=skip");
    assert_eq!(
        outcome
            .says("quarantined: SPI has no clock")
            .says("4 quarantined")
            .entries[5]
            .message,
        "quarantined: SPI has no clock"
    );

    let verified = with_quarantine(list).args("--quarantine-verify").finish();
    assert_eq!(
        (verified.code, verified.entries[0].message.as_str()),
        (Some(1), "not run: not in quarantine")
    );
    assert_eq!(with_quarantine("").finish().code, Some(1));
}

#[test]
fn a_wrong_quarantine_list_gets_its_line_and_cause() {
    for (entry, cause) in [
        ("comment: everything", "would quarantine every test"),
        ("scenarios: ['(']", "is not a regular expression"),
        ("scenario: [a]", "scenario"),
        (
            "{scenarios: , platforms: [native_sim]}",
            "has an empty list",
        ),
    ] {
        with_quarantine(&format!("- scenarios: [a]\n- {entry}\n"))
            .finish()
            .is(2, "(run)=usage")
            .says("list.yaml:2: ")
            .says(cause);
    }
}
