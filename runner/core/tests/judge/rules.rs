//! The verdict rules, on consoles that the recorded ones do not cover.

use std::sync::Arc;
use std::time::Duration;

use ztest_core::judge::{Ending, Exit, Expectations, Judge};

use crate::{console, first_message, judged, knowing, saved, statuses, statuses_of};

const ONE_PASS: [&str; 6] = ["boot", "suite:s", "start:a", "pass:a", "end:s", "good"];

/// A passing run of cases `a` and `b`, in which `a` prints `text`.
fn with_output_of_a(text: &str) -> Vec<&str> {
    vec![
        "boot", "suite:s", "start:a", text, "pass:a", "start:b", "pass:b", "end:s", "good",
    ]
}

#[test]
fn a_selected_case_without_a_result_spoils_a_good_verdict() {
    assert_eq!(
        statuses_of(knowing(&[("s", "a"), ("s", "b")]), &ONE_PASS),
        "s.a=pass, s.b=not run, s.(suite)=incomplete"
    );
}

#[test]
fn cases_that_were_not_selected_are_not_reported() {
    let selected = Some(Arc::new([("s", "a")].into_iter().collect()));
    let expectations = Expectations {
        selected,
        ..knowing(&[("s", "a"), ("s", "b"), ("t", "a")])
    };
    let lines = [
        "suite:s", "start:a", "pass:a", "end:s", "summary", "PASS:s.a", "SKIP:s.b", "SKIP:t.a",
        "good",
    ];
    assert_eq!(statuses_of(expectations, &lines), "s.a=pass");
}

#[test]
fn running_more_than_was_asked_for_is_no_pass() {
    let selected = Some(Arc::new([("s", "a")].into_iter().collect()));
    let expectations = Expectations {
        selected,
        ..knowing(&[("s", "a"), ("s", "b")])
    };
    assert_eq!(
        statuses_of(expectations, &with_output_of_a("")),
        "s.a=pass, (run)=unsupported"
    );
}

#[test]
fn another_images_output_never_passes() {
    assert_eq!(
        statuses_of(knowing(&[("t", "a")]), &ONE_PASS),
        "t.a=not run, (run)=wrong_image"
    );

    let older_build = [
        "suite:s",
        "start:a",
        "pass:a",
        "start:old",
        "pass:old",
        "end:s",
        "summary",
        "PASS:s.a",
        "PASS:s.old",
        "good",
    ];
    assert_eq!(
        statuses_of(knowing(&[("s", "a")]), &older_build),
        "s.a=pass, (run)=wrong_image"
    );

    let built = || Expectations {
        run_id: Some("1234".to_owned()),
        ..Expectations::default()
    };
    let printing = |id| ["suite:s", "start:a", "pass:a", "end:s", id, "good"];
    assert_eq!(
        statuses_of(built(), &printing("RunID: 9999")),
        "s.a=pass, (run)=wrong_image"
    );
    assert_eq!(statuses_of(built(), &printing("RunID: 1234")), "s.a=pass");
}

#[test]
fn the_end_of_a_run_alone_is_stale_but_a_late_start_is_judged() {
    assert_eq!(
        statuses_of(saved(), &["summary", "PASS:s.a", "good"]),
        "(run)=incomplete"
    );
    assert_eq!(
        statuses_of(saved(), &["pass:a", "end:s", "good", "boot"]),
        "(run)=incomplete"
    );
    assert_eq!(
        statuses_of(saved(), &["pass:a", "start:b", "pass:b", "end:s", "good"]),
        "s.a=pass, s.b=pass"
    );
}

#[test]
fn a_failed_case_at_the_start_of_a_log_is_not_dropped_as_stale() {
    let late = ["start:a", "fail:a", "TESTSUITE s failed.", "bad"];
    let statuses = statuses_of(saved(), &[&late[..], &ONE_PASS].concat());
    assert!(statuses.starts_with("s.a=assertion"), "{statuses}");
}

#[test]
fn a_failed_summary_that_is_dropped_as_stale_is_mentioned() {
    let mut judge = Judge::new(saved());
    judge.feed(
        console(&["summary", "FAIL:t.x", "bad", "boot"]).as_bytes(),
        Duration::ZERO,
    );
    assert!(
        judge
            .take_note()
            .unwrap()
            .contains("an earlier run, which failed")
    );
}

#[test]
fn a_second_cores_banner_is_no_reset() {
    for at in 2..=4 {
        let mut lines = with_output_of_a("");
        lines.insert(at, "boot");
        assert_eq!(
            statuses_of(Expectations::default(), &lines),
            "s.a=pass, s.b=pass"
        );
    }
}

#[test]
fn a_banner_after_which_the_case_does_not_go_on_is_a_reset() {
    for following in [
        &[][..],
        &["start:a", "pass:a"],
        &["summary", "good"],
        &ONE_PASS[1..],
    ] {
        let lines = [&["boot", "suite:s", "start:a", "boot"], following].concat();
        let statuses = statuses_of(Expectations::default(), &lines);
        assert!(statuses.contains("s.a=reset"), "{following:?}: {statuses}");
    }
}

#[test]
fn a_reset_is_seen_without_a_banner() {
    let again = ["suite:s", "start:a", "pass:a", "end:s", "good"];
    assert_eq!(
        statuses_of(saved(), &[&["suite:s", "start:a"], &again[..]].concat()),
        "s.a=reset"
    );

    let after_unfinished_line =
        console(&["suite:s", "start:a"]) + "waiting for the modem " + &console(&again);
    assert_eq!(
        statuses(&judged(saved(), after_unfinished_line, Ending::Stopped)),
        "s.a=reset"
    );
}

#[test]
fn a_reset_after_the_verdict_withdraws_it() {
    assert_eq!(
        statuses_of(
            Expectations::default(),
            &[&ONE_PASS[..], &["boot"]].concat()
        ),
        "s.a=pass, (run)=reset"
    );
}

#[test]
fn an_expected_reset_keeps_earlier_failures() {
    let expecting = || Expectations {
        expect_reboot: true,
        ..saved()
    };
    assert_eq!(
        statuses_of(
            expecting(),
            &[&["boot", "suite:s", "start:a", "fail:a"], &ONE_PASS[..]].concat()
        ),
        "s.a=assertion"
    );
    assert_eq!(
        statuses_of(
            expecting(),
            &[
                &["boot", "suite:s", "start:a", "oops", "E: Resetting system"],
                &ONE_PASS[..]
            ]
            .concat()
        ),
        "s.a=crash"
    );
    assert_eq!(
        statuses_of(
            expecting(),
            &[
                &["boot", "suite:s", "start:a", "pass:a", "end:s", "bad"],
                &ONE_PASS[..]
            ]
            .concat()
        ),
        "s.a=pass, (run)=assertion"
    );
}

#[test]
fn a_boot_loop_before_any_test_is_named() {
    let verdict = judged(
        Expectations::default(),
        console(&["boot", "oops", "E: Resetting system"]).repeat(8),
        Ending::Stopped,
    );
    assert_eq!(
        first_message(&verdict),
        "boot loop: the target keeps resetting before any test: Kernel oops"
    );
}

#[test]
fn every_fault_needs_its_own_handler() {
    let caught = console(&["oops", "Caught system error -- reason 3 1"]);
    assert_eq!(
        statuses_of(saved(), &with_output_of_a(&caught.repeat(2))),
        "s.a=pass, s.b=pass"
    );
    assert_eq!(
        statuses_of(
            saved(),
            &with_output_of_a(&(console(&["oops", "E: r0"]) + &caught))
        ),
        "s.a=crash, s.b=pass"
    );
    assert_eq!(
        statuses_of(saved(), &with_output_of_a(&(caught + &console(&["oops"])))),
        "s.a=crash, s.b=pass"
    );
    assert_eq!(
        statuses_of(saved(), &with_output_of_a("E: ***** BUS FAULT *****")),
        "s.a=pass, s.b=pass"
    );
}

#[test]
fn a_fault_outside_any_case_fails_the_run() {
    assert_eq!(
        statuses_of(saved(), &[&["boot", "oops"], &ONE_PASS[1..]].concat()),
        "s.a=pass, (run)=crash"
    );
    assert_eq!(
        statuses_of(saved(), &["boot", "suite:s", "oops", "E: Halting system"]),
        "s.(suite)=crash"
    );
}

#[test]
fn ignore_faults_does_not_excuse_a_halt() {
    let ignoring = || Expectations {
        ignore_faults: true,
        ..saved()
    };
    assert_eq!(
        statuses_of(
            ignoring(),
            &["suite:s", "start:a", "oops", "E: Halting system"]
        ),
        "s.a=crash"
    );
    assert_eq!(
        statuses_of(
            ignoring(),
            &[&ONE_PASS[..], &["oops", "E: Halting system"]].concat()
        ),
        "s.a=pass, (run)=crash"
    );
}

#[test]
fn what_a_case_quotes_or_nests_is_not_a_marker() {
    for text in [
        "PROJECT EXECUTION FAILED",
        " FAIL - other in 0.001 seconds",
        "START - step_1\n FAIL - step_1 in 0.000 seconds\nSTART - step_2",
        "modem said: Running TESTSUITE s",
        "modem said: *** Booting Zephyr OS build v4.1.0 ***",
        "modem said: TESTSUITE s failed.",
        "expecting \">>> ZEPHYR FATAL ERROR 0: CPU exception on CPU 0\"",
        "RunID: 9999",
        " - FAIL - [s.b] duration = 0.001 seconds",
    ] {
        for expectations in [
            saved(),
            Expectations {
                run_id: Some("1".to_owned()),
                ..knowing(&[("s", "a"), ("s", "b")])
            },
        ] {
            assert_eq!(
                statuses_of(expectations, &with_output_of_a(text)),
                "s.a=pass, s.b=pass",
                "{text}"
            );
        }
    }
}

#[test]
fn the_summary_mends_a_damaged_name() {
    let tally = "SUITE PASS - 100.00% [s]: pass = 1, fail = 0, skip = 0, total = 1 duration = 0.001 seconds";
    for [start, result, summary] in [
        ["start:ac", "pass:abc", "PASS:s.abc"],
        ["start:abc", "pass:ac", "PASS:s.abc"],
        ["start:abc", "pass:abc", "PASS:s.ac"],
    ] {
        for expectations in [saved(), knowing(&[("s", "abc")])] {
            assert_eq!(
                statuses_of(
                    expectations,
                    &[
                        "suite:s", start, result, "end:s", "summary", tally, summary, "good"
                    ]
                ),
                "s.abc=pass"
            );
        }
    }
}

#[test]
fn a_lost_result_with_no_summary_is_not_a_pass() {
    assert_eq!(
        statuses_of(
            saved(),
            &["suite:s", "start:a", "start:b", "pass:b", "end:s", "good"]
        ),
        "s.a=incomplete, s.b=pass"
    );
}

#[test]
fn a_failure_that_only_the_totals_show_is_reported() {
    let tally = "SUITE FAIL -  50.00% [s]: pass = 1, fail = 1, skip = 0, total = 2 duration = 0.001 seconds";
    assert_eq!(
        statuses_of(
            saved(),
            &[
                "suite:s", "start:a", "pass:a", "end:s", "summary", tally, "good"
            ]
        ),
        "s.a=pass, s.(suite)=incomplete"
    );
}

#[test]
fn a_failed_assumption_explains_a_bad_verdict() {
    let log = console(&[
        "suite:s",
        "start:a",
        "\n    Assumption failed at m.c:5: s_a: (fitted is false)\nno radio",
        "skip:a",
        "end:s",
        "bad",
    ]);
    let verdict = judged(saved(), log, Ending::Exited(Exit::Code(1)));
    assert_eq!(statuses(&verdict), "s.a=skip, (run)=assertion");
    assert_eq!(
        first_message(&verdict),
        "m.c:5: assumption failed: fitted is false: no radio (in s.a; CONFIG_ZTEST_FAIL_ON_ASSUME makes that fail the run)"
    );
}

#[test]
fn a_good_verdict_over_nothing_is_no_pass() {
    assert_eq!(
        statuses_of(saved(), &["boot", "summary", "SKIP:s.a", "good"]),
        "s.a=skip, (run)=no_tests"
    );
}

#[test]
fn a_program_that_never_exits_has_not_passed() {
    let program = Expectations {
        exits: true,
        ..Expectations::default()
    };
    assert_eq!(
        statuses(&judged(
            program,
            console(&ONE_PASS),
            Ending::TimedOut(Duration::from_secs(1))
        )),
        "s.a=pass, (run)=timeout"
    );
}

#[test]
fn an_assertion_buried_in_megabytes_of_output_is_still_the_message() {
    let noise = "sample 0123456789\n".repeat(100_000);
    let log = console(&[
        "suite:s",
        "start:a",
        &noise,
        "    Expectation failed at m.c:1: s_a: (x is false)\nthe cause",
        &noise,
        "fail:a",
        "bad",
    ]);
    let verdict = judged(saved(), log, Ending::Stopped);
    assert_eq!(first_message(&verdict), "m.c:1: x is false: the cause");
    assert!(
        verdict.cases[0].output.len() < 40_000
            && verdict.cases[0].output.contains("bytes left out")
    );
}

#[test]
fn a_result_at_the_end_of_a_huge_line_counts() {
    let log = console(&["suite:s", "start:a"])
        + &".".repeat(1 << 20)
        + &console(&["pass:a", "end:s", "good"]);
    assert_eq!(statuses(&judged(saved(), log, Ending::Stopped)), "s.a=pass");
}
