//! When the judge has seen enough of a console that does not close.

use std::sync::Arc;
use std::time::Duration;

use ztest_core::judge::{Expectations, HarnessChoice, Judge, Patterns};

use crate::console;

const PASSED: [&str; 5] = ["suite:s", "start:a", "pass:a", "end:s", "good"];

/// Milliseconds of silence after which reading can stop.
fn silence_needed(expectations: Expectations, lines: &[&str]) -> Option<u128> {
    let mut judge = Judge::new(expectations);
    judge.feed(console(lines).as_bytes(), Duration::from_secs(5));
    judge.enough_at().map(|at| at.as_millis() - 5000)
}

fn on_a_board(lines: &[&str]) -> Option<u128> {
    silence_needed(Expectations::default(), lines)
}

#[test]
fn a_verdict_or_a_halt_needs_only_the_quiet_period() {
    assert_eq!(on_a_board(&PASSED), Some(50));
    assert_eq!(
        on_a_board(&["suite:s", "start:a", "oops", "E: Halting system"]),
        Some(50)
    );
    assert_eq!(on_a_board(&["suite:s", "start:a", "oops", "bad"]), Some(50));
    assert_eq!(
        silence_needed(
            Expectations {
                quiet_period: Duration::from_millis(7),
                ..Expectations::default()
            },
            &PASSED
        ),
        Some(7)
    );
}

#[test]
fn a_reset_needs_none() {
    assert_eq!(
        on_a_board(&["suite:s", "start:a", "boot", "suite:s"]),
        Some(0)
    );
    assert_eq!(on_a_board(&["suite:s", "start:a", "oops", "boot"]), Some(0));
    assert_eq!(on_a_board(&[&PASSED[..], &["boot"]].concat()), Some(0));
}

#[test]
fn a_banner_inside_a_case_is_decided_by_what_follows() {
    assert_eq!(on_a_board(&["suite:s", "start:a", "boot"]), None);
}

#[test]
fn a_dump_that_stops_short_is_a_crash_unless_the_case_prints_something_else() {
    let header = [
        "suite:s",
        "start:a",
        "E: ***** MPU FAULT *****",
        "E:   Data Access Violation",
    ];
    assert_eq!(on_a_board(&header), Some(1000));
    assert_eq!(on_a_board(&[&header[..], &["recovered"]].concat()), None);
}

#[test]
fn a_report_from_another_layer_needs_only_the_quiet_period() {
    assert_eq!(
        on_a_board(&["suite:s", "start:a", "FATAL ERROR: SecureFault"]),
        Some(50)
    );
    assert_eq!(
        on_a_board(&["boot", "E: Unable to find bootable image"]),
        Some(50)
    );
    let rom = "rst:0x10 (RTCWDT_RTC_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)";
    assert_eq!(on_a_board(&[rom; 3]), None);
    assert_eq!(on_a_board(&[rom; 4]), Some(0));
}

#[test]
fn a_retest_is_watched_for_two_rounds() {
    let round = [&["boot"], &PASSED[..], &["Reset board #1 to test again"]].concat();
    assert_eq!(on_a_board(&round), Some(1000));
    assert_eq!(on_a_board(&[&round[..], &round[..3]].concat()), None);
    assert_eq!(on_a_board(&round.repeat(2)), Some(0));
}

#[test]
fn a_coverage_dump_that_never_begins_is_given_up_despite_a_heartbeat() {
    let mut judge = Judge::new(Expectations {
        dumps_coverage: true,
        ..Expectations::default()
    });
    judge.feed(console(&PASSED).as_bytes(), Duration::ZERO);
    assert_eq!(judge.waiting_for(), Some("the coverage dump"));
    for second in 1..=60 {
        judge.feed(b"<inf> heartbeat\n", Duration::from_secs(second));
    }
    assert_eq!(judge.enough_at(), Some(Duration::from_secs(10)));
}

#[test]
fn a_dump_or_a_closing_line_inside_a_case_is_decided_by_what_follows() {
    assert_eq!(on_a_board(&["suite:s", "start:a", "oops"]), Some(1000));
    assert_eq!(
        on_a_board(&["suite:s", "start:a", "oops", "Caught system error"]),
        None
    );
    assert_eq!(
        on_a_board(&["suite:s", "start:a", "oops", "pass:a", "start:b"]),
        None
    );
    assert_eq!(on_a_board(&["suite:s", "start:a", "good"]), Some(1000));
    assert_eq!(
        on_a_board(&["suite:s", "start:a", "good", "still here"]),
        None
    );
}

#[test]
fn a_coverage_dump_is_never_cut_off() {
    let dumping = [&PASSED[..], &["GCOV_COVERAGE_DUMP_START", "*main.gcda<00"]].concat();
    assert_eq!(on_a_board(&dumping), Some(10_000));
    assert_eq!(
        on_a_board(&[&dumping[..], &["GCOV_COVERAGE_DUMP_END"]].concat()),
        Some(50)
    );
}

#[test]
fn the_console_harness_waits_for_a_coverage_dump_that_is_still_to_come() {
    let after = |lines: &[&str], dumps_coverage| {
        let expectations = Expectations {
            harness: HarnessChoice::Console(Arc::new(
                Patterns::new(&["ready".into()], true).unwrap(),
            )),
            dumps_coverage,
            ..Expectations::default()
        };
        silence_needed(expectations, lines)
    };
    let lines = [
        "ready",
        "GCOV_COVERAGE_DUMP_START",
        "GCOV_COVERAGE_DUMP_END",
    ];
    assert_eq!(after(&lines[..1], false), Some(50));
    assert_eq!(after(&lines[..1], true), Some(2000));
    assert_eq!(after(&lines[..2], true), Some(10_000));
    assert_eq!(after(&lines, true), Some(50));
    assert_eq!(after(&["ready", "oops", "Halting system"], true), Some(50));
}

#[test]
fn logging_that_goes_on_after_the_verdict_does_not_hold_the_run() {
    let mut judge = Judge::new(Expectations::default());
    judge.feed(console(&PASSED).as_bytes(), Duration::ZERO);
    for tick in 1..=200 {
        judge.feed(b"<inf> heartbeat\n", Duration::from_millis(10 * tick));
    }
    assert_eq!(judge.enough_at(), Some(Duration::from_secs(1)));
}

#[test]
fn a_program_is_left_to_exit_unless_it_has_failed() {
    let program = || Expectations {
        exits: true,
        ..Expectations::default()
    };
    assert_eq!(silence_needed(program(), &PASSED), None);
    assert_eq!(
        silence_needed(program(), &["suite:s", "start:a", "fail:a", "bad"]),
        Some(2000)
    );
}
