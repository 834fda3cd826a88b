//! Chunking changes no verdict, and nothing passes without having earned it.
#![no_main]

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ztest_core::catalog::{Catalog, parent_name};
use ztest_core::judge::{
    Ending, Exit, Expectations, HarnessChoice, Judge, Patterns, Start, Verdict,
};
use ztest_core::record::Status;
use ztest_core::text::printable;
use ztest_runner_fuzz::chunk_size;

static MOTOR: LazyLock<Arc<Catalog>> = LazyLock::new(|| {
    let cases = ["test_a_start", "test_b_ramp", "test_c_stop"];
    Arc::new(cases.map(|case| ("motor", case)).into_iter().collect())
});
static PATTERNS: LazyLock<Arc<Patterns>> =
    LazyLock::new(|| Arc::new(Patterns::new(&["START".into(), "PASS".into()], true).unwrap()));

/// The sum of its bytes chooses how a console is judged.
fn circumstances(console: &[u8]) -> (Expectations, Ending) {
    let sum: usize = console.iter().copied().map(usize::from).sum();
    let has = |bit: u32| sum >> bit & 1 == 1;
    let cases = has(0).then(|| MOTOR.clone());
    let expectations = Expectations {
        known: cases.clone(),
        selected: cases,
        start: if has(1) {
            Start::Marked
        } else {
            Start::Unmarked
        },
        ignore_faults: has(2),
        expect_reboot: has(3),
        quiet: has(4),
        exits: has(5),
        harness: match sum % 7 {
            0 => HarnessChoice::Console(PATTERNS.clone()),
            _ => HarnessChoice::Ztest,
        },
        is_ztest: !sum.is_multiple_of(7),
        ..Expectations::default()
    };
    let ending = match sum % 5 {
        0 => Ending::Exited(Exit::Code(0)),
        1 => Ending::Exited(Exit::Signal(11)),
        2 => Ending::TimedOut(Duration::from_secs(1)),
        3 => Ending::Interrupted(15),
        _ => Ending::Stopped,
    };
    (expectations, ending)
}

fn judged(console: &[u8], chunk_size: usize) -> Verdict {
    let (expectations, ending) = circumstances(console);
    let mut judge = Judge::new(expectations);
    for chunk in console.chunks(chunk_size) {
        judge.feed(chunk, Duration::ZERO);
    }
    judge.finish(ending, Duration::ZERO)
}

fn assert_earned(console: &[u8], verdict: &Verdict) {
    let (expectations, ending) = circumstances(console);
    assert!(!matches!(
        ending,
        Ending::Exited(Exit::Signal(_)) | Ending::Interrupted(_)
    ));
    let text = printable(console);
    if !expectations.harness.is_ztest() {
        return assert!(text.contains("START") && text.contains("PASS"));
    }
    assert!(text.contains("PROJECT EXECUTION SUCCESSFUL"));
    assert!(!verdict.cases.is_empty());
    for (suite, name) in expectations.selected.iter().flat_map(|cases| cases.iter()) {
        let mut of_suite = verdict.cases.iter().filter(|case| case.suite == suite);
        let is_reported = of_suite.any(|case| !case.is_case() || parent_name(&case.name) == name);
        assert!(is_reported, "{name} is missing: {verdict:#?}");
    }
    for case in &verdict.cases {
        assert!(
            !matches!(case.status, Status::NotRun { .. }),
            "{verdict:#?}"
        );
    }
}

libfuzzer_sys::fuzz_target!(|console: &[u8]| {
    let verdict = judged(console, usize::MAX);
    assert_eq!(judged(console, chunk_size(console)), verdict);
    if verdict.cases.iter().all(|case| case.failure().is_none()) {
        assert_earned(console, &verdict);
    }
});
