//! A report as one record, with one entry for each case of each target.

use std::time::SystemTime;

use ztest_core::record::{CaseResult, EarlierFailure, Record, Status, TestResult};

use super::history::{CaseHistory, cases_of};
use super::model::{Report, Target, span};
use super::outcome::Outcome;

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
        tests: report.targets().map(merged_test).collect(),
        errors: report.errors.clone(),
    }
}

fn merged_test(target: &Target) -> TestResult {
    let results = || target.attempts.iter().map(|attempt| &attempt.result);
    let if_all_agree = |field: fn(&TestResult) -> &Option<String>| {
        let first = field(results().next()?);
        results()
            .all(|other| field(other) == first)
            .then(|| first.clone())?
    };
    let histories = cases_of(target).into_iter();
    TestResult {
        id: target.id.clone(),
        fingerprint: if_all_agree(|result| &result.fingerprint),
        sha256: if_all_agree(|result| &result.sha256),
        board_id: if_all_agree(|result| &result.board_id),
        was_started: results().any(|result| result.was_started),
        duration: span(target.attempts.iter()).1,
        cases: histories
            .map(|history| merged_case(target, &history))
            .collect(),
        ..TestResult::default()
    }
}

/// The case's worst result, with all of its other failures as earlier ones.
fn merged_case(target: &Target, history: &CaseHistory) -> CaseResult {
    let worst = history.worst;
    let mut merged = worst.case.clone();
    let passed_on_retry = history.outcome == Outcome::Flaky && merged.failure().is_some();
    if passed_on_retry {
        merged.status = Status::Passed;
        merged.output.clear();
    }
    let failures = history.with_failures.iter().flat_map(|other| {
        let is_worst = (other.attempt, other.entry) == (worst.attempt, worst.entry);
        let last = match other.case.failure() {
            Some(failure) if passed_on_retry || !is_worst => Some(EarlierFailure {
                failure: failure.clone(),
                output: other.case.output.clone(),
                board_id: target.attempts[other.attempt].result.board_id.clone(),
            }),
            _ => None,
        };
        other.case.earlier_failures.iter().cloned().chain(last)
    });
    merged.earlier_failures = failures.take(MAX_EARLIER_FAILURES).collect();
    merged
}
