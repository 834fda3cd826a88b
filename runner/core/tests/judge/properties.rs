//! What holds for any console.

use std::sync::LazyLock;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use test_support::junit::{Entry, read};
use ztest_core::id::TestId;
use ztest_core::judge::{Ending, Exit, Expectations, Judge, Verdict};
use ztest_core::record::{Record, TestResult};
use ztest_report::junit;

use crate::known_answers::{self, Known};
use crate::{judged, knowing, saved};

static KNOWN: LazyLock<Vec<Known>> = LazyLock::new(known_answers::all);

fn in_chunks<'a>(
    expectations: Expectations,
    chunks: impl Iterator<Item = &'a [u8]>,
    ending: Ending,
) -> Verdict {
    let mut judge = Judge::new(expectations);
    chunks.for_each(|chunk| judge.feed(chunk, Duration::ZERO));
    judge.finish(ending, Duration::ZERO)
}

fn has_failure(verdict: &Verdict) -> bool {
    verdict.cases.iter().any(|case| case.failure().is_some())
}

/// A real console with bytes, whole lines of other consoles and very long lines put into it.
fn mangled_console() -> impl Strategy<Value = Vec<u8>> {
    let real_line = (any::<Index>(), any::<Index>()).prop_map(|(console, line)| {
        let lines: Vec<_> = console
            .get(&KNOWN)
            .console
            .split(|&byte| byte == b'\n')
            .collect();
        [b"\n", *line.get(&lines), b"\n"].concat()
    });
    let insertion = prop_oneof![
        8 => real_line,
        8 => prop::collection::vec(any::<u8>(), 0..12),
        2 => Just("]]>&<\"\u{FFFF}\x1b[".into()),
        1 => (16_000..70_000usize).prop_map(|length| vec![b'x'; length]),
    ];
    (
        any::<Index>(),
        prop::collection::vec((any::<Index>(), 0..60usize, insertion), 0..8),
    )
        .prop_map(|(console, edits)| {
            let mut bytes = console.get(&KNOWN).console.clone();
            for (at, removed, inserted) in edits {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..(at + removed).min(bytes.len()), inserted);
            }
            bytes
        })
}

fn any_expectations() -> impl Strategy<Value = Expectations> {
    let motor = knowing(&[
        ("motor", "test_a_start"),
        ("motor", "test_b_ramp"),
        ("motor", "test_c_stop"),
    ]);
    let base = prop_oneof![Just(saved()), Just(Expectations::default()), Just(motor)];
    (base, any::<[bool; 2]>()).prop_map(|(base, [ignore_faults, expect_reboot])| Expectations {
        ignore_faults,
        expect_reboot,
        ..base
    })
}

#[test]
fn byte_by_byte_is_the_same_as_all_at_once() {
    for known in &*KNOWN {
        let whole = judged(known.expectations(), &known.console, known.ending());
        assert_eq!(
            in_chunks(
                known.expectations(),
                known.console.chunks(1),
                known.ending()
            ),
            whole,
            "{}",
            known.name
        );
    }
}

#[test]
fn no_cut_of_a_passing_console_before_its_verdict_passes() {
    const VERDICT: &[u8] = b"PROJECT EXECUTION SUCCESSFUL";
    for known in KNOWN.iter().filter(|known| known.verdict == "pass") {
        let verdict_end = memchr::memmem::find(&known.console, VERDICT).unwrap() + VERDICT.len();
        for (cut, ending) in (0..verdict_end).zip(
            [Ending::Stopped, Ending::Exited(Exit::Code(0))]
                .iter()
                .cycle(),
        ) {
            let verdict = judged(known.expectations(), &known.console[..cut], ending.clone());
            assert!(
                has_failure(&verdict),
                "{} passes when cut at {cut}",
                known.name
            );
        }
    }
}

#[test]
fn losing_any_one_line_of_a_run_that_ztest_failed_never_makes_it_pass() {
    for known in KNOWN.iter().filter(|known| {
        known.verdict == "fail" && known.console.trim_ascii_end().ends_with(b"FAILED")
    }) {
        let lines: Vec<_> = known
            .console
            .split_inclusive(|&byte| byte == b'\n')
            .collect();
        for lost in 0..lines.len() {
            let console = [&lines[..lost], &lines[lost + 1..]].concat().concat();
            assert!(
                has_failure(&judged(known.expectations(), console, Ending::Stopped)),
                "{} passes without line {lost}",
                known.name
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_chunking_gives_the_same_result(console in mangled_console(), expectations in any_expectations(), cuts in any::<Vec<Index>>()) {
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(console.len() + 1)).chain([0, console.len()]).collect();
        cuts.sort_unstable();
        let chunks = cuts.windows(2).map(|ends| &console[ends[0]..ends[1]]);
        assert_eq!(in_chunks(expectations.clone(), chunks, Ending::Stopped), judged(expectations, &console, Ending::Stopped));
    }

    #[test]
    fn any_bytes_give_valid_xml_that_agrees_with_the_exit_code(
        console in prop_oneof![4 => mangled_console(), 1 => any::<Vec<u8>>()],
        expectations in any_expectations(),
        scenario in any::<String>(),
    ) {
        let image = TestResult { id: TestId::new("", &scenario), cases: judged(expectations, console, Ending::Stopped).cases, ..TestResult::default() };
        let record = Record {
            started: "2027-01-02T03:04:05Z".to_owned(),
            tests: vec![image],
            ..Record::default()
        };
        let mut xml = Vec::new();
        junit::write(&record, &mut xml).unwrap();
        let entries = read(str::from_utf8(&xml).unwrap());
        assert_eq!(entries.len(), record.tests[0].cases.len());
        assert!(!entries.is_empty());
        assert_eq!(entries.iter().any(Entry::has_failed), record.exit_code() != 0);
    }
}
