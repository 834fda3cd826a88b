//! Turns a report into the data that the page's script is given.

use std::io;
use std::time::{Duration, SystemTime};

use ztest_core::record::{self, BenchUse, CaseResult, Failure, TestResult};
use ztest_core::text::shortened;

use super::copies::Copies;
use super::embed::Embeddings;
use super::packs::{Packs, Slice};
use super::schema::{
    self, Account, BenchDetails, BenchFault, BenchTimes, Case, CaseHistory, Details, Execution,
    FailureGroup, Index, Job, Place, Plan, PlannedTest,
};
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
    fn describe<'a>(&'a self, files: &'a [Attachment]) -> Vec<schema::Attachment<'a>> {
        files.iter().map(|file| self.describe_one(file)).collect()
    }

    fn describe_one<'a>(&'a self, file: &'a Attachment) -> schema::Attachment<'a> {
        let mut described = schema::Attachment {
            name: &file.name,
            ..Default::default()
        };
        let source = match &file.source {
            Ok(source) => source,
            Err(why) => {
                return schema::Attachment {
                    absent: Some(why),
                    ..described
                };
            }
        };
        described.bytes = Some(source.size);
        described.copy = self.copies.get(source).map(String::as_str);
        match self.embeddings.get(source) {
            Some(Ok(embedded)) => {
                described.slice = Some(embedded.slice);
                described.is_text = embedded.is_text;
                described.is_shortened = embedded.is_shortened;
            }
            Some(Err(why)) => described.absent = Some(why),
            None => {}
        }
        described
    }
}

fn details<'a>(attempt: &'a Attempt, cases: Slice, files: &'a Files) -> Details<'a> {
    let test = &attempt.result;
    let fault = |fault: &'a record::BenchFault| BenchFault {
        board: &fault.board_id,
        message: &fault.message,
    };
    let bench = test.bench.as_ref().map(|bench| BenchDetails {
        flasher: &bench.flasher,
        was_flash_skipped: bench.flash_skipped,
        faults: bench.faults.iter().map(fault).collect(),
    });
    Details {
        cases,
        path: &test.path,
        sha256: test.sha256.as_deref(),
        board_id: test.board_id.as_deref(),
        bench,
        bazel_status: attempt.bazel_status(),
        strategy: attempt.bazel.as_ref().map(|bazel| &*bazel.strategy),
        rerun: attempt.rerun.as_deref(),
        notes: attempt.notes.clone(),
        files: files.describe(&attempt.files),
        console: attempt.console,
    }
}

fn bench_times<'a>(
    bench: &BenchUse,
    board: Option<&'a str>,
    started: Option<SystemTime>,
    duration: Duration,
) -> BenchTimes<'a> {
    let testing = duration
        .saturating_sub(bench.lock_wait)
        .saturating_sub(bench.flash);
    BenchTimes {
        board,
        started: millis(started),
        wait: seconds(bench.lock_wait),
        flash: seconds(bench.flash),
        test: seconds(testing),
    }
}

/// A record keeps every attempt of `--retries`, but none of the clean ones of `--repeat`.
fn has_every_attempt(test: &TestResult) -> bool {
    test.attempts.len() > 1 && test.cases.iter().all(|case| case.repeats.is_none())
}

fn one_try(attempt: &record::Attempt) -> Execution<'_> {
    let started = humantime::parse_rfc3339(&attempt.started).ok();
    let board = attempt.board_ids.last().map(String::as_str);
    let times = |bench| bench_times(bench, board, started, attempt.duration);
    Execution {
        outcome: Outcome::of_all(&attempt.cases),
        started: millis(started),
        seconds: seconds(attempt.duration),
        bench: attempt.bench.as_ref().map(times),
    }
}

fn result(attempt: &Attempt, details: Slice) -> schema::Result<'_> {
    let (at, test) = (attempt.position, &attempt.result);
    let board = test.board_id.as_deref();
    let times = |bench| bench_times(bench, board, model::started(test), test.duration);
    let tries = if has_every_attempt(test) {
        &test.attempts[..]
    } else {
        &[]
    };
    schema::Result {
        execution: Execution {
            outcome: attempt.outcome(),
            started: millis(attempt.started),
            seconds: seconds(attempt.duration),
            bench: test.bench.as_ref().map(times),
        },
        shard: at.shard,
        run: at.run,
        attempt: at.attempt,
        is_cached: attempt.is_cached(),
        details,
        tries: tries.iter().map(one_try).collect(),
    }
}

fn histories(target: &Target) -> Vec<CaseHistory<'_>> {
    let histories = cases_of(target).into_iter().map(|history| CaseHistory {
        suite: &history.worst.case.suite,
        name: &history.worst.case.name,
        outcome: history.outcome,
        result: history.worst.attempt,
        passes: history.passes,
        failures: history.failures,
        is_flaky: history.is_flaky(),
        seconds: seconds(history.longest),
    });
    histories.collect()
}

fn groups(report: &Report) -> Vec<FailureGroup<'_>> {
    let groups = failure_groups(report).into_iter().map(|group| {
        let places = group.places.iter().map(|((target, ..), place)| Place {
            target: *target,
            result: place.attempt,
            case: place.case.full_name(),
            outcome: place.outcome,
            count: place.count,
        });
        FailureGroup {
            failure: Account::of(group.failure),
            outcome: group.outcome,
            places: places.collect(),
        }
    });
    groups.collect()
}

fn plan(PlannedRun { plan, jobs }: &PlannedRun) -> Plan<'_> {
    let jobs = plan.jobs.iter().zip(jobs).map(|(planned, job)| Job {
        bench: planned.bench.as_deref(),
        tests: planned.parts.iter().map(|part| part.test).collect(),
        estimate: seconds(planned.estimate),
        seconds: job.duration.map(seconds),
        outcome: job.outcome,
        missing: job.missing,
    });
    let tests = plan.tests.iter().map(|test| PlannedTest {
        name: test.id.label(),
        board: test.id.platform(),
        is_chosen: test.is_chosen,
        estimate: seconds(test.estimate),
        has_history: test.has_history,
    });
    Plan {
        id: &plan.id,
        notes: [&plan.notes[..], &plan.warnings].concat(),
        tests: tests.collect(),
        jobs: jobs.collect(),
        estimate_of_all: seconds(plan.estimate_of_all()),
        estimate_of_chosen: seconds(plan.estimate_of_chosen()),
        saved: plan.time_saved().map(seconds),
    }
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
        targets.push(schema::Target {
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
        notes: report.notes.clone(),
        targets,
        groups: groups(report),
        plan: report.planned.as_ref().map(plan),
    })?)
}
