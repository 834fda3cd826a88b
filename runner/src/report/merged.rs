//! A report as one record, with one entry for each case of each target.

use std::time::SystemTime;

use super::history::{CaseHistory, cases_of};
use super::model::{Report, Target, span};
use super::outcome::Outcome;
use crate::record::{CaseResult, EarlierFailure, FORMAT_VERSION, ImageResult, Record, Status};

/// Of a case's other failures, so many are kept.
const MAX_EARLIER_FAILURES: usize = 20;

pub fn record_of(report: &Report) -> Record {
    let (started, duration) = span(report.attempts());
    let problems = report.problems.iter().cloned().map(ImageResult::of_runner);
    Record {
        format_version: FORMAT_VERSION,
        runner_version: env!("CARGO_PKG_VERSION").to_owned(),
        started: humantime::format_rfc3339_seconds(started.unwrap_or_else(SystemTime::now))
            .to_string(),
        duration,
        signal: None,
        shard: None,
        images: report.targets().map(image).chain(problems).collect(),
    }
}

fn image(target: &Target) -> ImageResult {
    let images = || target.attempts.iter().map(|attempt| &attempt.image);
    let shared = |part: fn(&ImageResult) -> &Option<String>| {
        let first = part(images().next()?);
        first
            .clone()
            .filter(|_| images().all(|at| part(at) == first))
    };
    let entries = cases_of(target).into_iter();
    ImageResult {
        board: target.board.clone(),
        scenario: target.name.clone(),
        sha256: shared(|image| &image.sha256),
        board_id: shared(|image| &image.board_id),
        was_started: images().any(|image| image.was_started),
        duration: span(target.attempts.iter()).1,
        cases: entries.map(|history| entry(target, &history)).collect(),
        ..ImageResult::default()
    }
}

fn entry(target: &Target, history: &CaseHistory) -> CaseResult {
    let mut entry = history.worst.1.clone();
    let is_forgiven = history.outcome == Outcome::Flaky && entry.failure().is_some();
    if is_forgiven {
        (entry.status, entry.output) = (Status::Passed, String::new());
    }
    let failures = history.troubles.iter().flat_map(|(at, case)| {
        let is_the_entry = !is_forgiven && std::ptr::eq(*case, history.worst.1);
        let last = case.failure().filter(|_| !is_the_entry);
        let last = last.map(|failure| EarlierFailure {
            failure: failure.clone(),
            output: case.output.clone(),
            board_id: target.attempts[*at].image.board_id.clone(),
        });
        case.earlier_failures.iter().cloned().chain(last)
    });
    entry.earlier_failures = failures.take(MAX_EARLIER_FAILURES).collect();
    entry
}
