//! A report as one record, with one entry for each case of each target.

use std::time::SystemTime;

use ztest_core::record::{CaseResult, EarlierFailure, Record, Status, TestResult};

use super::history::{CaseHistory, cases_of};
use super::model::{Report, Target, span};
use super::outcome::Outcome;

/// Of a case's other failures, so many are kept.
const MAX_EARLIER_FAILURES: usize = 20;

pub fn record_of(report: &Report) -> Record {
    let (started, duration) = span(report.attempts());
    Record {
        runner_version: env!("CARGO_PKG_VERSION").to_owned(),
        started: humantime::format_rfc3339_seconds(started.unwrap_or_else(SystemTime::now))
            .to_string(),
        duration,
        signal: None,
        shard: report.only_shard().cloned(),
        tests: report.targets().map(image).collect(),
        errors: report.errors.clone(),
    }
}

fn image(target: &Target) -> TestResult {
    let images = || target.attempts.iter().map(|attempt| &attempt.result);
    let shared = |part: fn(&TestResult) -> &Option<String>| {
        let first = part(images().next()?);
        images()
            .all(|other| part(other) == first)
            .then(|| first.clone())?
    };
    let entries = cases_of(target).into_iter();
    TestResult {
        id: target.id.clone(),
        fingerprint: shared(|image| &image.fingerprint),
        sha256: shared(|image| &image.sha256),
        board_id: shared(|image| &image.board_id),
        was_started: images().any(|image| image.was_started),
        duration: span(target.attempts.iter()).1,
        cases: entries.map(|history| entry(target, &history)).collect(),
        ..TestResult::default()
    }
}

fn entry(target: &Target, history: &CaseHistory) -> CaseResult {
    let mut entry = history.worst.1.clone();
    let passed_on_retry = history.outcome == Outcome::Flaky && entry.failure().is_some();
    if passed_on_retry {
        (entry.status, entry.output) = (Status::Passed, String::new());
    }
    let failures = history.troubles.iter().flat_map(|(at, case)| {
        let is_the_entry = !passed_on_retry && std::ptr::eq(*case, history.worst.1);
        let last = case.failure().filter(|_| !is_the_entry);
        let last = last.map(|failure| EarlierFailure {
            failure: failure.clone(),
            output: case.output.clone(),
            board_id: target.attempts[*at].result.board_id.clone(),
        });
        case.earlier_failures.iter().cloned().chain(last)
    });
    entry.earlier_failures = failures.take(MAX_EARLIER_FAILURES).collect();
    entry
}
