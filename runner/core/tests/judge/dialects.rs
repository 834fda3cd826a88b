//! Versions and options of ztest for which there is no recorded console.

use std::time::Duration;

use ztest_core::judge::{Ending, Exit, Expectations};

use crate::{console, first_message, judged, knowing, saved, statuses, statuses_of};

#[test]
fn zephyr_1_prints_a_verdict_after_each_suite() {
    let suite = |name: &str, result: &str, verdict: &str| {
        console(&[
            &format!("Running test suite {name}"),
            "starting test - t",
            &format!("{result} - t"),
            verdict,
        ])
    };
    let log = "***** Booting Zephyr OS v1.14.0 *****\n".to_owned()
        + &suite("a", "FAIL", "bad")
        + &suite("b", "PASS", "good");
    assert_eq!(
        statuses(&judged(saved(), log, Ending::Stopped)),
        "a.t=assertion, b.t=pass"
    );
}

#[test]
fn unpadded_milliseconds_are_read_as_a_count() {
    let log = console(&[
        "suite:s",
        "start:a",
        " PASS - a in 0.5 seconds",
        "start:b",
        " PASS - b in 1.20 seconds",
        "end:s",
        "good",
    ]);
    let durations: Vec<_> = judged(saved(), log, Ending::Stopped)
        .cases
        .iter()
        .map(|case| case.duration)
        .collect();
    assert_eq!(
        durations,
        [Duration::from_millis(5), Duration::from_millis(1020)]
    );
}

#[test]
fn each_value_of_a_parameterised_case_is_a_case() {
    let lines = [
        "suite:s",
        "start:p[sizes/0]",
        "pass:p[sizes/0]",
        "start:p[sizes/1 in 2]",
        "fail:p[sizes/1 in 2]",
        "TESTSUITE s failed.",
        "summary",
        "SUITE FAIL -   0.00% [s]: pass = 0, fail = 1, skip = 0, total = 1 duration = 0.001 seconds",
        " - FLAKY - [s.p] - (Failed 1 of 2 attempts) - duration = 0.001 seconds",
        "bad",
    ];
    for expectations in [saved(), knowing(&[("s", "p")])] {
        assert_eq!(
            statuses_of(expectations, &lines),
            "s.p[sizes/0]=pass, s.p[sizes/1 in 2]=assertion"
        );
    }
}

#[test]
fn a_parents_failure_in_the_summary_stands_when_the_values_lines_were_lost() {
    let lines = [
        "suite:s",
        "start:p[v/0]",
        "pass:p[v/0]",
        "TESTSUITE s failed.",
        "summary",
        "FAIL:s.p",
        "bad",
    ];
    assert_eq!(statuses_of(saved(), &lines), "s.p[v/0]=pass, s.p=assertion");
}

#[test]
fn a_mix_of_passes_and_skips_is_not_a_failure() {
    let lines = [
        "suite:s",
        "start:a",
        "pass:a",
        "start:a",
        "skip:a",
        "end:s",
        "summary",
        "SUITE FAIL -   0.00% [s]: pass = 0, fail = 1, skip = 0, total = 1 duration = 0.001 seconds",
        " - FLAKY - [s.a] - (Failed 1 of 2 attempts) - duration = 0.001 seconds",
        "good",
    ];
    assert_eq!(statuses_of(saved(), &lines), "s.a=pass");
}

#[test]
fn an_image_with_no_line_per_case_is_reported_as_finely_as_is_certain() {
    let cases = || knowing(&[("s", "a"), ("s", "b")]);
    let tally = |passed: u32| {
        format!(
            "SUITE PASS - 100.00% [s]: pass = {passed}, fail = 0, skip = {}, total = 2 duration = 0.001 seconds",
            2 - passed
        )
    };
    assert_eq!(
        statuses_of(cases(), &["suite:s", "end:s", "summary", &tally(2), "good"]),
        "s.a=pass, s.b=pass"
    );
    assert_eq!(
        statuses_of(cases(), &["suite:s", "end:s", "summary", &tally(1), "good"]),
        "s.(suite)=pass"
    );
    assert_eq!(
        statuses_of(cases(), &["suite:s", "end:s", "good"]),
        "s.(suite)=pass"
    );
    assert_eq!(
        statuses_of(cases(), &["suite:s", "TESTSUITE s failed.", "bad"]),
        "s.(suite)=assertion"
    );
    assert_eq!(
        statuses_of(saved(), &["suite:s", "end:s", "good"]),
        "(run)=no_tests"
    );
}

#[test]
fn unit_testing_bails_without_a_result_line() {
    let log = console(&[
        "suite:s",
        "start:a",
        "\n    Assertion failed at main.c:9: cleanup: (leaks is non-zero)",
        "2 blocks",
        " ERROR: cannot fail in test phase 'after()', bailing",
        "TESTSUITE crashed.",
        "summary",
        "FAIL:s.a",
        "SKIP:s.b",
        "bad",
    ]);
    let verdict = judged(saved(), log, Ending::Exited(Exit::Code(1)));
    assert_eq!(statuses(&verdict), "s.a=assertion, s.b=not run");
    assert_eq!(
        first_message(&verdict),
        "in after(): main.c:9: leaks is non-zero: 2 blocks"
    );
}

#[test]
fn messages_of_other_versions_and_options_explain_a_failure() {
    for (printed, message) in [
        (
            "\n    Assertion failed at main.c:7",
            "main.c:7: assertion failed",
        ),
        (
            "\n    Assumption failed at C:/app/main.c:7: s_a: (ready is false)\nno radio",
            "C:/app/main.c:7: assumption failed: ready is false: no radio",
        ),
        (
            "Test a failed: Unused mock return values",
            "unused mock return values",
        ),
    ] {
        let log = console(&[
            "suite:s",
            "start:a",
            printed,
            "fail:a",
            "TESTSUITE s failed.",
            "bad",
        ]);
        assert_eq!(
            first_message(&judged(saved(), log, Ending::Stopped)),
            message
        );
    }
}

#[test]
fn fault_dumps_of_other_architectures_are_crashes() {
    for (header, message) in [
        (
            "E:  mcause: 2, Illegal instruction",
            "CPU exception (mcause: 2, Illegal instruction)",
        ),
        (
            "[00001234] <err> os:  ** FATAL EXCEPTION",
            "CPU exception (FATAL EXCEPTION)",
        ),
    ] {
        let log = console(&[
            "suite:s",
            "start:a",
            header,
            "E: >>> ZEPHYR FATAL ERROR 0: CPU exception",
            "E: Halting system",
        ]);
        let verdict = judged(saved(), log, Ending::Stopped);
        assert_eq!(
            (statuses(&verdict).as_str(), first_message(&verdict)),
            ("s.a=crash", message)
        );
    }
}

#[test]
fn a_platforms_own_prefix_on_every_line_changes_nothing() {
    let plain = console(&["boot", "suite:s", "start:a", "pass:a", "start:b", "boot"]);
    let prefixed: String = plain
        .lines()
        .map(|line| format!("d_00: @00:00:01.000000  {}\r\n", line.trim()))
        .collect();
    assert_eq!(
        statuses(&judged(saved(), prefixed, Ending::Stopped)),
        "s.a=pass, s.b=reset"
    );
}

#[test]
fn the_rounds_after_retest_if_passed_count_only_if_they_fail() {
    let round = [
        "boot",
        "suite:s",
        "start:a",
        "pass:a",
        "end:s",
        "good",
        "Reset board #1 to test again",
        "boot",
        "suite:s",
        "start:a",
    ];
    assert_eq!(statuses_of(saved(), &round), "s.a=pass");
    assert_eq!(
        statuses_of(saved(), &[&round[..], &["fail:a", "bad"]].concat()),
        "s.a=assertion"
    );
    for (late, status) in [("fail:a", "s.a=assertion"), ("oops", "s.a=crash")] {
        assert_eq!(
            statuses_of(saved(), &[&round[..], &[late]].concat()),
            status
        );
    }
    let hang = Ending::TimedOut(Duration::from_secs(1));
    assert_eq!(
        statuses(&judged(Expectations::default(), console(&round), hang)),
        "s.a=timeout"
    );
}

#[test]
fn a_simulators_own_suffix_on_every_line_changes_nothing() {
    let lines = [
        "boot",
        "suite:s",
        "start:a",
        "pass:a",
        "start:b",
        "fail:b",
        "TESTSUITE s failed.",
        "bad",
    ];
    let suffixes: [fn(usize) -> String; 2] =
        [|_| r"\r\n".to_owned(), |n| format!(" [cycle {}]", n * 37)];
    for (suffix, first) in suffixes
        .into_iter()
        .flat_map(|suffix| [(suffix, 0), (suffix, 1)])
    {
        let log: String = console(&lines[first..])
            .lines()
            .enumerate()
            .map(|(number, line)| format!("{line}{}\n", suffix(number)))
            .collect();
        let verdict = judged(knowing(&[("s", "a"), ("s", "b")]), log, Ending::Stopped);
        assert_eq!(statuses(&verdict), "s.a=pass, s.b=assertion");
    }
}

#[test]
fn an_image_with_benchmarks_needs_no_case() {
    let benchmarks = || Expectations {
        has_benchmarks: true,
        ..Expectations::default()
    };
    assert_eq!(
        statuses_of(benchmarks(), &["boot", "summary", "good"]),
        "benchmarks=pass"
    );
    assert_eq!(
        statuses_of(benchmarks(), &["boot", "summary", "bad"]),
        "(run)=assertion"
    );
    assert_eq!(
        statuses_of(benchmarks(), &["boot", "summary"]),
        "(run)=incomplete"
    );
}

#[test]
fn a_build_without_ztest_needs_only_the_closing_line() {
    let plain = || Expectations {
        is_ztest: false,
        ..Expectations::default()
    };
    assert_eq!(statuses_of(plain(), &["boot", "hello", "good"]), "");
    assert_eq!(
        statuses_of(plain(), &["boot", "FAIL - main@12. no sensor", "bad"]),
        "(run)=assertion"
    );
    assert_eq!(statuses_of(plain(), &["boot", "hello"]), "(run)=incomplete");
}
