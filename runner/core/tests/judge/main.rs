//! The judge, driven directly with bytes and times.

mod console_harness;
mod damage;
mod dialects;
mod faults;
mod known_answers;
mod patience;
mod properties;
mod rules;
mod shell_harness;

use std::sync::Arc;
use std::time::Duration;

use ztest_core::catalog::Catalog;
use ztest_core::judge::{Ending, Expectations, Judge, Start, Verdict};
use ztest_core::record::{CaseResult, Status};

const RULE: &str = "===================================================================";

/// Spells out a console from short words: `boot`, `suite:s`, `start:a`, `pass:a`, `end:s`, `good`...
/// Any other line is taken as it is.
fn console(lines: &[&str]) -> String {
    let spell = |line: &&str| match line.split_once(':').unwrap_or((line, "")) {
        ("boot", "") => "*** Booting Zephyr OS build v4.1.0 ***".to_owned(),
        ("suite", name) => format!("Running TESTSUITE {name}\n{RULE}"),
        ("start", name) => format!("START - {name}"),
        (result @ ("pass" | "fail" | "skip"), name) => format!(
            " {} - {name} in 0.001 seconds\n{RULE}",
            result.to_uppercase()
        ),
        ("end", name) => format!("TESTSUITE {name} succeeded"),
        ("summary", "") => "\n------ TESTSUITE SUMMARY START ------\n".to_owned(),
        (result @ ("PASS" | "FAIL" | "SKIP"), name) => {
            format!(" - {result} - [{name}] duration = 0.001 seconds")
        }
        ("good", "") => format!("{RULE}\nPROJECT EXECUTION SUCCESSFUL"),
        ("bad", "") => format!("{RULE}\nPROJECT EXECUTION FAILED"),
        ("oops", "") => "E: >>> ZEPHYR FATAL ERROR 3: Kernel oops on CPU 0".to_owned(),
        _ => (*line).to_owned(),
    };
    lines.iter().map(|line| spell(line) + "\n").collect()
}

fn judged(expectations: Expectations, console: impl AsRef<[u8]>, ending: Ending) -> Verdict {
    let mut judge = Judge::new(expectations);
    judge.feed(console.as_ref(), Duration::ZERO);
    judge.finish(ending, Duration::ZERO)
}

fn saved() -> Expectations {
    Expectations {
        start: Start::Unmarked,
        ..Expectations::default()
    }
}

/// An image whose ELF file lists `cases`, all of them selected.
fn knowing(cases: &[(&str, &str)]) -> Expectations {
    let cases = Some(Arc::new(cases.iter().copied().collect::<Catalog>()));
    Expectations {
        known: cases.clone(),
        selected: cases,
        ..Expectations::default()
    }
}

fn status(case: &CaseResult) -> &'static str {
    match &case.status {
        Status::Passed => "pass",
        Status::Skipped { .. } => "skip",
        Status::NotRun { .. } => "not run",
        Status::Failed(failure) => failure.kind.name(),
        Status::Quarantined { .. } => "quarantined",
    }
}

/// Every entry as `suite.name=status`.
fn statuses(verdict: &Verdict) -> String {
    verdict
        .cases
        .iter()
        .map(|case| format!("{}={}", case.full_name(), status(case)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn statuses_of(expectations: Expectations, lines: &[&str]) -> String {
    statuses(&judged(expectations, console(lines), Ending::Stopped))
}

fn first_message(verdict: &Verdict) -> &str {
    &verdict
        .cases
        .iter()
        .find_map(CaseResult::failure)
        .expect("a failure")
        .message
}
