//! The console harness, on its own and on ztest images.

use std::sync::Arc;
use std::time::Duration;

use ztest_core::judge::{Ending, Expectations, HarnessChoice, Judge, Patterns};

use crate::{console, first_message, judged, statuses, statuses_of};

fn expecting(pattern: &str) -> Expectations {
    Expectations {
        harness: HarnessChoice::Console(Arc::new(Patterns::new(&[pattern.into()], true).unwrap())),
        ..Expectations::default()
    }
}

fn ztest_expecting(pattern: &str) -> Expectations {
    Expectations {
        prints_closing: true,
        ..expecting(pattern)
    }
}

fn enough_at(expectations: Expectations, console: &str) -> Option<u128> {
    let mut judge = Judge::new(expectations);
    judge.feed(console.as_bytes(), Duration::ZERO);
    judge.enough_at().map(|at| at.as_millis())
}

#[test]
fn a_prompt_matches_without_a_newline() {
    let prompt = "boot\n\x1b[1;32muart:~$ \x1b[m";
    assert_eq!(enough_at(expecting(r"uart:~\$"), prompt), Some(50));
    assert_eq!(
        statuses(&judged(expecting(r"uart:~\$"), prompt, Ending::Stopped)),
        ""
    );
}

#[test]
fn a_pattern_that_the_rest_of_its_line_could_undo_waits_for_the_line() {
    for pattern in ["errors: 1$", r"errors: 1\b", "errors: 1(?!0)"] {
        assert_eq!(
            enough_at(expecting(pattern), "errors: 1"),
            None,
            "{pattern}"
        );
        assert_eq!(
            enough_at(expecting(pattern), "errors: 1\n"),
            Some(50),
            "{pattern}"
        );
    }
}

#[test]
fn a_failed_case_fails_the_run_unless_a_pattern_asks_for_it() {
    let lines = ["suite:s", "start:a", "ready", "fail:a"];
    assert_eq!(
        statuses_of(ztest_expecting("ready"), &lines),
        "(run)=assertion"
    );
    assert_eq!(statuses_of(expecting("FAIL - a"), &lines), "");
}

#[test]
fn a_ztest_image_is_read_to_its_closing_line() {
    let matched = console(&["suite:s", "start:a", "ready"]);
    assert_eq!(enough_at(ztest_expecting("ready"), &matched), None);
    let hang = Ending::TimedOut(Duration::from_secs(5));
    assert_eq!(
        first_message(&judged(ztest_expecting("ready"), &matched, hang)),
        "timed out after 5s before ztest's closing line, although every pattern had matched"
    );
    let whole = matched + &console(&["pass:a", "end:s", "good"]);
    assert_eq!(enough_at(ztest_expecting("ready"), &whole), Some(50));
    assert_eq!(
        statuses(&judged(ztest_expecting("ready"), whole, Ending::Stopped)),
        ""
    );
}

#[test]
fn a_fault_that_the_scenario_allows_ends_the_wait_for_ztest() {
    let allowing = || Expectations {
        ignore_faults: true,
        ..ztest_expecting("#CD:END#")
    };
    let lines = ["suite:s", "start:a", "oops", "E: #CD:END#"];
    assert_eq!(enough_at(allowing(), &console(&lines)), Some(50));
    assert_eq!(statuses_of(allowing(), &lines), "");
    assert_eq!(
        statuses_of(ztest_expecting("#CD:END#"), &lines),
        "(run)=crash"
    );
}

#[test]
fn a_report_from_any_layer_outranks_the_patterns() {
    for report in [
        "a.c:1:2: runtime error: division by zero",
        "FATAL ERROR: HardFault",
        "E: Unable to find bootable image",
    ] {
        assert_eq!(
            statuses_of(expecting("ready"), &["ready", report]),
            "(run)=crash",
            "{report}"
        );
    }
    let refusal = "Unable to find bootable image";
    assert_eq!(statuses_of(expecting(refusal), &[refusal]), "");
}
