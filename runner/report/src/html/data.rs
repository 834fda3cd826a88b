//! What the page's script is given. `page/types.d.ts` declares the same shapes.

use std::io;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde_json::{Value, json};
use ztest_core::record::{self, BenchUse, CaseResult, Failure, TestResult};
use ztest_core::text::shortened;

use super::copies::Copies;
use super::embed::Embeddings;
use super::packs::{Packs, Slice};
use crate::history::{cases_of, failure_groups};
use crate::model::{self, Attachment, Attempt, Report, Target, span};
use crate::outcome::Outcome;
use crate::planned::PlannedRun;

const MAX_MESSAGE_BYTES: usize = 2000;
/// The outputs of all cases share this much for each result, before compression.
const OUTPUT_BYTES_FOR_A_RESULT: usize = 3000;

fn millis(time: Option<SystemTime>) -> Option<u64> {
    let since = time?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(since.as_millis() as u64)
}

fn seconds(duration: Duration) -> f64 {
    duration.as_millis() as f64 / 1e3
}

fn is_empty(text: &impl AsRef<str>) -> bool {
    text.as_ref().is_empty()
}

type Text<'a> = std::borrow::Cow<'a, str>;

#[derive(Default, Serialize)]
struct Account<'a> {
    #[serde(skip_serializing_if = "is_empty")]
    kind: &'a str,
    #[serde(skip_serializing_if = "is_empty")]
    message: Text<'a>,
    #[serde(skip_serializing_if = "is_empty")]
    detail: Text<'a>,
    #[serde(skip_serializing_if = "is_empty")]
    output: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    board: Option<&'a str>,
}

impl<'a> Account<'a> {
    fn of(failure: &'a Failure) -> Self {
        Self {
            kind: failure.kind.name(),
            message: shortened(&failure.message, MAX_MESSAGE_BYTES),
            detail: shortened(&failure.detail, 4 * MAX_MESSAGE_BYTES),
            ..Self::default()
        }
    }
}

#[derive(Serialize)]
struct Case<'a> {
    suite: &'a str,
    name: &'a str,
    outcome: Outcome,
    seconds: f64,
    #[serde(flatten)]
    account: Account<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<Account<'a>>,
}

impl<'a> Case<'a> {
    fn of(case: &'a CaseResult, output_limit: usize) -> Self {
        let reason = || Account {
            message: shortened(case.status.reason(), MAX_MESSAGE_BYTES),
            output: shortened(&case.output, output_limit / 8),
            ..Account::default()
        };
        let failed = |failure, output| Account {
            output: shortened(output, output_limit),
            ..Account::of(failure)
        };
        let earlier = case.earlier_failures.iter().map(|earlier| Account {
            board: earlier.board_id.as_deref(),
            ..failed(&earlier.failure, &earlier.output)
        });
        Self {
            suite: &case.suite,
            name: &case.name,
            outcome: Outcome::of(case),
            seconds: seconds(case.duration),
            earlier: earlier.collect(),
            account: (case.failure()).map_or_else(reason, |it| failed(it, &case.output)),
            rerun: case.rerun.as_deref(),
        }
    }
}

/// Packs the cases of every result, in the order of [`Report::attempts`].
pub fn pack_cases(report: &Report, packs: &mut Packs) -> io::Result<Vec<Slice>> {
    let cases = report.attempts().flat_map(|attempt| &attempt.result.cases);
    // A pass gets an eighth of a failure's share.
    let eighths = cases.map(|case| match case.failure() {
        Some(_) => 8 + 8 * case.earlier_failures.len(),
        None => usize::from(!case.output.is_empty()) + 8 * case.earlier_failures.len(),
    });
    let room = report.attempts().count().max(1500) * OUTPUT_BYTES_FOR_A_RESULT;
    let limit = (room * 8 / eighths.sum::<usize>().max(1)).clamp(512, 64 << 10);
    let pack = |attempt: &Attempt| {
        let cases = attempt
            .result
            .cases
            .iter()
            .map(|case| Case::of(case, limit));
        packs.add(&serde_json::to_vec(&Vec::from_iter(cases))?)
    };
    report.attempts().map(pack).collect()
}

pub struct Files<'a> {
    pub embeddings: Embeddings<'a>,
    pub copies: Copies<'a>,
}

impl Files<'_> {
    fn describe(&self, files: &[Attachment]) -> Vec<Value> {
        let describe = |file: &Attachment| {
            let source = match &file.source {
                Ok(source) => source,
                Err(why) => return json!({ "name": file.name, "absent": why }),
            };
            let mut value = json!({ "name": file.name, "bytes": source.size });
            if let Some(path) = self.copies.get(source) {
                value["copy"] = json!(path);
            }
            match self.embeddings.get(source) {
                Some(Ok(embedded)) => {
                    value["slice"] = json!(embedded.slice);
                    value["isText"] = json!(embedded.is_text);
                    value["isShortened"] = json!(embedded.is_shortened);
                }
                Some(Err(why)) => value["absent"] = json!(why),
                None => {}
            }
            value
        };
        files.iter().map(describe).collect()
    }
}

/// The data that the page reads only when it shows this result.
fn details(attempt: &Attempt, cases: Slice, files: &Files) -> Value {
    let test = &attempt.result;
    let bench = test.bench.as_ref().map(|bench| {
        json!({
            "flasher": bench.flasher,
            "wasFlashSkipped": bench.flash_skipped,
            "faults": bench.faults,
        })
    });
    json!({
        "cases": cases,
        "path": test.path,
        "sha256": test.sha256,
        "boardId": test.board_id,
        "bench": bench,
        "bazelStatus": attempt.bazel_status(),
        "strategy": attempt.bazel.as_ref().map(|bazel| &bazel.strategy),
        "rerun": attempt.rerun,
        "notes": attempt.notes,
        "files": files.describe(&attempt.files),
        "console": attempt.console,
    })
}

fn bench_times(
    bench: &BenchUse,
    board: Option<&str>,
    started: Option<SystemTime>,
    duration: Duration,
) -> Value {
    let testing = duration
        .saturating_sub(bench.lock_wait)
        .saturating_sub(bench.flash);
    json!({
        "board": board,
        "started": millis(started),
        "wait": seconds(bench.lock_wait),
        "flash": seconds(bench.flash),
        "test": seconds(testing),
    })
}

/// A record keeps every attempt of `--retries`, but none of the clean ones of `--repeat`.
fn has_every_attempt(test: &TestResult) -> bool {
    test.attempts.len() > 1 && test.cases.iter().all(|case| case.repeats.is_none())
}

/// The page calls an attempt of `--retries` a try, to tell it from an attempt of Bazel's.
fn one_try(attempt: &record::Attempt) -> Value {
    let started = humantime::parse_rfc3339(&attempt.started).ok();
    let mut value = json!({
        "outcome": Outcome::of_all(&attempt.cases),
        "started": millis(started),
        "seconds": seconds(attempt.duration),
    });
    if let Some(bench) = &attempt.bench {
        let board = attempt.board_ids.last().map(String::as_str);
        value["bench"] = bench_times(bench, board, started, attempt.duration);
    }
    value
}

fn result(attempt: &Attempt, details: Slice) -> Value {
    let (at, test) = (attempt.position, &attempt.result);
    let mut value = json!({
        "shard": at.shard,
        "run": at.run,
        "attempt": at.attempt,
        "outcome": attempt.outcome(),
        "started": millis(attempt.started),
        "seconds": seconds(attempt.duration),
        "isCached": attempt.is_cached(),
        "details": details,
    });
    if let Some(bench) = &test.bench {
        let board = test.board_id.as_deref();
        value["bench"] = bench_times(bench, board, model::started(test), test.duration);
    }
    if has_every_attempt(test) {
        value["tries"] = test.attempts.iter().map(one_try).collect();
    }
    value
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct History<'a> {
    suite: &'a str,
    name: &'a str,
    outcome: Outcome,
    result: usize,
    passes: usize,
    failures: usize,
    is_flaky: bool,
    seconds: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TargetData<'a> {
    name: Text<'a>,
    board: &'a str,
    outcome: Outcome,
    results: Vec<Value>,
    cases: Vec<History<'a>>,
    build_outputs: Vec<Value>,
}

fn histories(target: &Target) -> Vec<History<'_>> {
    Vec::from_iter(cases_of(target).iter().map(|history| History {
        suite: &history.worst.case.suite,
        name: &history.worst.case.name,
        outcome: history.outcome,
        result: history.worst.attempt,
        passes: history.passes,
        failures: history.failures,
        is_flaky: history.is_flaky(),
        seconds: seconds(history.longest),
    }))
}

fn groups(report: &Report) -> Vec<Value> {
    Vec::from_iter(failure_groups(report).iter().map(|group| {
        let places = group.places.iter().map(|((target, ..), place)| {
            json!({
                "target": target,
                "result": place.attempt,
                "case": place.case.full_name(),
                "outcome": place.outcome,
                "count": place.count,
            })
        });
        json!({
            "failure": Account::of(group.failure),
            "outcome": group.outcome,
            "places": Vec::from_iter(places),
        })
    }))
}

fn plan(PlannedRun { plan, jobs }: &PlannedRun) -> Value {
    let jobs = plan.jobs.iter().zip(jobs).map(|(planned, job)| {
        json!({
            "bench": planned.bench,
            "tests": Vec::from_iter(planned.parts.iter().map(|part| part.test)),
            "estimate": seconds(planned.estimate),
            "seconds": job.duration.map(seconds),
            "outcome": job.outcome,
            "missing": job.missing,
        })
    });
    let tests = plan.tests.iter().map(|test| {
        json!({
            "name": test.id.label(),
            "board": test.id.platform(),
            "isChosen": test.is_chosen,
            "estimate": seconds(test.estimate),
            "hasHistory": test.has_history,
        })
    });
    json!({
        "id": plan.id,
        "notes": ([&plan.notes[..], &plan.warnings].concat()),
        "tests": Vec::from_iter(tests),
        "jobs": Vec::from_iter(jobs),
        "estimateOfAll": seconds(plan.estimate_of_all()),
        "estimateOfChosen": seconds(plan.estimate_of_chosen()),
        "saved": plan.time_saved().map(seconds),
    })
}

/// The data that the page reads when it opens.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Index<'a> {
    version: &'a str,
    /// Every outcome with its words, the worst first.
    outcomes: Vec<(Outcome, &'static str)>,
    exit_code: u8,
    started: Option<u64>,
    seconds: f64,
    problems: Vec<Account<'a>>,
    notes: &'a [String],
    targets: Vec<TargetData<'a>>,
    groups: Vec<Value>,
    plan: Option<Value>,
}

/// `cases` come from [`pack_cases`].
pub fn pack_index(
    report: &Report,
    exit_code: u8,
    cases: Vec<Slice>,
    files: &Files,
    packs: &mut Packs,
) -> io::Result<Slice> {
    let (mut cases, mut targets) = (cases.into_iter(), Vec::new());
    for target in report.targets() {
        let mut results = Vec::new();
        for (attempt, cases) in target.attempts.iter().zip(&mut cases) {
            let details = serde_json::to_vec(&details(attempt, cases, files))?;
            results.push(result(attempt, packs.add(&details)?));
        }
        targets.push(TargetData {
            name: target.id.label(),
            board: target.id.platform(),
            outcome: target.outcome(),
            results,
            cases: histories(target),
            build_outputs: files.describe(&target.build_outputs),
        });
    }
    let (started, duration) = span(report.attempts());
    packs.add(&serde_json::to_vec(&Index {
        version: env!("CARGO_PKG_VERSION"),
        outcomes: Outcome::WORDS.to_vec(),
        exit_code,
        started: millis(started),
        seconds: seconds(duration),
        problems: report.errors.iter().map(Account::of).collect(),
        notes: &report.notes,
        targets,
        groups: groups(report),
        plan: report.planned.as_ref().map(plan),
    })?)
}
