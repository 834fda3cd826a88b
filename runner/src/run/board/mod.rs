//! Runs one test on a board and, after a bench fault, again on another.

mod attempt;
mod choices;
mod start;

use std::time::Duration;

use tokio::time::Instant;
use ztest_core::error::Error;
use ztest_core::record::{Attempt, BenchFault, BenchUse, CaseResult, Failure, FailureKind, Status};
use ztest_device::bench::Bench;
use ztest_device::bench::board::Board;
use ztest_device::debug::Selector;
use ztest_zephyr::image::{Domain, Image};

use self::attempt::{BoardRun, Outcome, failures};
pub use self::choices::can_choose_cases;
use self::choices::choices;
use super::Context;
use super::tap::Tap;
use crate::run::Test;

/// The most times that a test is put on a board, if bench faults keep occurring.
const MAX_TURNS: usize = 3;
/// A timeout is blamed on the bench if the wait for a board took over 1/N of the time.
const NOTABLE_WAIT: u32 = 10;

pub async fn suitable_boards(image: &Image, bench: &Bench) -> Result<Vec<Board>, Error> {
    bench
        .suitable(
            image.board(),
            image.settings.fixtures().map(str::to_owned).collect(),
            image.config.has("RTT_CONSOLE"),
        )
        .await
}

pub async fn run(
    test: &Test,
    boards: Vec<Board>,
    attempt: &mut Attempt,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Outcome {
    let image = &test.image;
    let domains = Domain::all_of(image)?;
    let selector = test
        .cases()
        .map_or(Ok(None), |cases| Selector::new(image, cases))?;
    let mut choices = choices(image, &domains, selector.as_ref(), boards, context).await?;
    let board_run = BoardRun::new(test, &domains, context)?;
    let bench_use = attempt.bench.insert(BenchUse::default());
    let began = Instant::now();
    let mut last = None;
    let mut recovered = None;
    for turn in 1..=MAX_TURNS {
        tap.progress.activity("waiting for a board");
        let waiting_since = Instant::now();
        let lease = board_run.unless_stopped(board_run.acquire(&choices)).await;
        bench_use.lock_wait += waiting_since.elapsed();
        let lease = match (lease, last.take()) {
            (Ok(Some(lease)), _) => lease,
            // Report the earlier bench fault, which explains more than the failed wait does.
            (_, Some(last)) => return last,
            (lease, None) => return Ok(lease.map(|_| Vec::new())?),
        };
        let choice = &choices[lease.index];
        attempt.board_ids = vec![choice.board.id.clone()];
        let was_recovered = recovered.as_ref() == Some(&choice.board.id);
        let (outcome, is_recovered) = board_run
            .attempt(choice, &lease.lock, was_recovered, bench_use, tap)
            .await;
        drop(lease.lock);
        tracing::debug!("{}: unlocked board `{}`", test.id, choice.board.id);
        attempt.used_breakpoints |= board_run.used_breakpoints.get();

        let Some(fault) = bench_fault(&outcome).filter(|_| context.stop.reason().is_none()) else {
            let is_squeezed = context.time_left().is_zero()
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
        // A board is tried again only if no other is left and its recovery script has succeeded.
        let is_first_fault = !bench_use
            .faults
            .iter()
            .any(|earlier| earlier.board_id == id);
        if is_recovered && is_first_fault && choices.iter().all(|choice| choice.board.id == id) {
            recovered = Some(id.clone());
        } else {
            choices.retain(|choice| choice.board.id != id);
        }
        if choices.is_empty() || turn == MAX_TURNS {
            return outcome;
        }
        context.events.note(&format!(
            "board `{id}` failed, so {} is tried again: {}",
            test.id.label(),
            fault.message
        ));
        tap.copy(format!("\n[ztest-runner: board {id} failed; trying again]\n").as_bytes());
        bench_use.faults.push(BenchFault {
            board_id: id,
            message: fault.message.clone(),
        });
        last = Some(outcome);
    }
    unreachable!("the last turn returns")
}

/// Turns timeouts into bench faults, when the wait for a board used up much of Bazel's time limit.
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

/// Returns a bench fault only if nothing else failed.
/// Trying another board must not hide a firmware failure.
fn bench_fault(outcome: &Outcome) -> Option<&Failure> {
    failures(outcome)
        .next()
        .filter(|_| failures(outcome).all(|failure| failure.kind == FailureKind::Bench))
}
