//! Runs one job on a board and, after a bench fault, again on another.

mod choices;
mod job;
mod start;

use std::time::Duration;

use tokio::time::Instant;

pub use self::choices::can_choose_cases;
use self::choices::choices;
use self::job::{Job, Outcome, failures};
use super::Context;
use super::tap::Tap;
use crate::bench::Bench;
use crate::bench::board::Board;
use crate::debug::Selector;
use crate::image::{Domain, Image};
use crate::plan;
use crate::record::{BenchFault, BenchUse, CaseResult, Failure, FailureKind, ImageResult, Status};

const MAX_ATTEMPTS: usize = 3;
/// A wait for a board counts once it has taken one part in this many of Bazel's time.
const NOTABLE_WAIT: u32 = 10;

pub async fn suitable_boards(image: &Image, bench: &Bench) -> Result<Vec<Board>, Failure> {
    bench
        .suitable(
            image.board(),
            image.settings.fixtures().map(str::to_owned).collect(),
            image.config.has("RTT_CONSOLE"),
        )
        .await
}

pub async fn run(
    planned: &plan::Job,
    boards: Vec<Board>,
    result: &mut ImageResult,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Result<Vec<CaseResult>, Failure> {
    let image = &planned.image;
    let domains = Domain::all_of(image)?;
    let selector = planned
        .cases()
        .map_or(Ok(None), |cases| Selector::new(image, cases))?;
    let mut choices = choices(image, &domains, selector.as_ref(), boards, context).await?;
    let job = Job::new(planned, &domains, context)?;
    let bench_use = result.bench.insert(BenchUse::default());
    let began = Instant::now();
    let mut last = None;
    let mut recovered = None;
    for attempt in 1..=MAX_ATTEMPTS {
        tap.progress.running(Some("waiting for a board"));
        let waiting_since = Instant::now();
        let lease = job.unless_stopped(job.acquire(&choices)).await;
        bench_use.lock_wait += waiting_since.elapsed();
        let lease = match (lease, last.take()) {
            (Ok(Some(lease)), _) => lease,
            // The fault that led to this wait is the better explanation.
            (_, Some(last)) => return last,
            (lease, None) => return lease.map(|_| Vec::new()),
        };
        let choice = &choices[lease.index];
        result.board_id = Some(choice.board.id.clone());
        let was_recovered = recovered == result.board_id;
        let (outcome, is_recovered) = job
            .attempt(choice, &lease.lock, was_recovered, bench_use, tap)
            .await;
        drop(lease.lock);
        result.used_breakpoints |= job.used_breakpoints.get();

        let Some(fault) = bench_fault(&outcome).filter(|_| context.stop.reason().is_none()) else {
            let is_squeezed = context.time_left(1).is_zero()
                && bench_use.lock_wait * NOTABLE_WAIT > began.elapsed();
            return outcome.map(|cases| {
                if is_squeezed {
                    blame_the_wait(cases, bench_use.lock_wait)
                } else {
                    cases
                }
            });
        };
        let id = choice.board.id.clone();
        // A board gets a second turn only if it is the last one and its recovery script has run.
        let is_first_fault = !bench_use
            .faults
            .iter()
            .any(|earlier| earlier.board_id == id);
        if is_recovered && is_first_fault && choices.iter().all(|choice| choice.board.id == id) {
            recovered = Some(id.clone());
        } else {
            choices.retain(|choice| choice.board.id != id);
        }
        if choices.is_empty() || attempt == MAX_ATTEMPTS {
            return outcome;
        }
        context.terminal.note(&format!(
            "board `{id}` failed, so {} is tried again: {}",
            image.scenario, fault.message
        ));
        tap.copy(format!("\n[ztest-runner: board {id} failed; trying again]\n").as_bytes());
        bench_use.faults.push(BenchFault {
            board_id: id,
            message: fault.message.clone(),
        });
        last = Some(outcome);
    }
    unreachable!("the last attempt returns")
}

/// Bazel's time ran out, and the firmware did not get all of it.
fn blame_the_wait(mut cases: Vec<CaseResult>, wait: Duration) -> Vec<CaseResult> {
    for case in &mut cases {
        if let Status::Failed(failure) = &mut case.status
            && failure.kind == FailureKind::Timeout
        {
            failure.kind = FailureKind::Bench;
            failure.message = format!(
                "the wait for a board took {wait:.1?} of the test's time, and then it {}",
                failure.message
            );
        }
    }
    cases
}

/// A retry must not hide a failure that the firmware showed before the bench gave out.
fn bench_fault(outcome: &Outcome) -> Option<&Failure> {
    failures(outcome)
        .next()
        .filter(|_| failures(outcome).all(|failure| failure.kind == FailureKind::Bench))
}
