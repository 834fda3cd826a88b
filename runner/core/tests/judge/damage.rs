//! Consoles that the wire has damaged, or that never stop.

use std::time::Duration;

use ztest_core::judge::{Ending, Expectations, Judge};

use crate::{console, first_message, judged, knowing, statuses, statuses_of};

fn hanging_after(lines: &[&str]) -> String {
    let cases = ["test_1", "test_2", "test_3", "test_ramp"].map(|case| ("s", case));
    let console = console(&[&["suite:s"], lines].concat());
    let verdict = judged(knowing(&cases), console, Ending::TimedOut(Duration::ZERO));
    statuses(&verdict).replace("s.test_", "")
}

#[test]
fn a_hang_after_a_damaged_start_line_is_charged_to_the_real_case() {
    let others = "1=not run, 2=not run, 3=not run";
    for damaged in ["start:test_rmp", "start:est_ramp", "start:test_rAmp"] {
        assert_eq!(hanging_after(&[damaged]), format!("ramp=timeout, {others}"));
    }
    assert_eq!(
        hanging_after(&["start:tst_ramp[speeds/2]"]),
        format!("ramp[speeds/2]=timeout, {others}")
    );
    assert_eq!(
        hanging_after(&[
            "start:test_1",
            "pass:test_1",
            "start:test_2",
            "pass:test_2",
            "start:test_"
        ]),
        "1=pass, 2=pass, 3=timeout, ramp=not run"
    );
}

#[test]
fn a_damaged_name_that_could_be_several_cases_or_none_stays_as_it_is() {
    let all = "1=not run, 2=not run, 3=not run, ramp=not run";
    assert_eq!(hanging_after(&["start:test_"]), format!("=timeout, {all}"));
    assert_eq!(
        hanging_after(&["start:test_other"]),
        format!("other=timeout, {all}")
    );
}

#[test]
fn a_console_that_invents_failures_without_end_is_given_up() {
    let check = |line| format!("Assertion failed at a.c:{line}: f: {}\n", "x".repeat(1000));
    let checks: String = (0..64).map(check).collect();
    let mut judge = Judge::new(Expectations::default());
    // Each stray result keeps the open case's checks: 4 MiB a round.
    for round in 0..100 {
        let results: String = (0..64).map(|n| format!("FAIL - t{round}_{n}\n")).collect();
        let lines = format!("START - t{round}\n{checks}{results}");
        judge.feed(lines.as_bytes(), Duration::ZERO);
    }
    assert_eq!(judge.enough_at(), Some(Duration::ZERO));
    let mut verdict = judge.finish(Ending::Stopped, Duration::ZERO);
    verdict.cases.retain(|case| !case.is_case());
    assert!(first_message(&verdict).contains("more than 48 MiB"));
}

#[test]
fn a_tally_of_skips_stands_for_missing_cases_only_if_no_case_contradicts_it() {
    let tally = "SUITE SKIP -   0.00% [s]: pass = 0, fail = 0, skip = 2, total = 2 duration = 0.000 seconds";
    let after = |lines: &[&str]| {
        let cases = knowing(&[("other", "x"), ("s", "a"), ("s", "b")]);
        let first = ["suite:other", "start:x", "pass:x", "end:other"];
        statuses_of(
            cases,
            &[&first, lines, &["summary", tally, "good"]].concat(),
        )
    };
    assert_eq!(after(&[]), "other.x=pass, s.a=skip, s.b=skip");
    assert_eq!(
        after(&["suite:s", "start:a", "pass:a", "end:s"]),
        "other.x=pass, s.a=pass, s.b=not run, s.(suite)=incomplete"
    );
}
