//! Runs one job from its place in the queue to its result.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::SystemTime;

use tokio::time::Instant;

use super::rounds::{Rounds, is_worth_retrying};
use super::slots::Slots;
use super::stop::Reason;
use super::tap::Tap;
use super::venue::{NamedBoards, venue_of};
use super::{Context, admission, board, emulator, program};
use crate::bench::board::Board;
use crate::catalog::Catalog;
use crate::debug::Selector;
use crate::image::Image;
use crate::plan::{Job, Venue};
use crate::record::{CaseResult, Failure, ImageResult, Status, WHOLE_RUN};
use crate::target::native::{arguments, list_cases};
use crate::target::qemu::Launch;

/// Works out where the image runs, with all of its cases. `list_with` gives a program's arguments
/// when its cases must be known even if it has no symbols.
pub async fn whole_job(
    mut image: Image,
    list_with: Option<&[OsString]>,
    named_boards: NamedBoards<'_>,
) -> Job {
    let venue = venue_of(&image, named_boards);
    let mut can_select = if venue == Venue::Host {
        arguments::can_select(&image)
    } else {
        Selector::is_possible(&image)
    };
    if let Some(arguments) =
        list_with.filter(|_| venue == Venue::Host && image.cases.is_none() && !image.is_one_case())
        && (can_select || image.elf.is_none())
    {
        image.cases = list_cases(&image, arguments).await.map(Arc::new);
        can_select = image.cases.is_some();
    }
    Job {
        selected: Ok(image.cases.clone()),
        image,
        venue,
        can_select,
    }
}

/// `status` for each of the job's cases, or for the image if they are unknown.
fn in_place_of(job: &Job, status: &Status) -> Vec<CaseResult> {
    match (job.cases(), status) {
        (cases, Status::Failed(failure)) => {
            let not_run = cases
                .into_iter()
                .flat_map(|cases| cases.iter())
                .map(|(suite, case)| CaseResult::not_run(suite, case, "the image was not started"));
            not_run
                .chain([CaseResult::of_run(failure.clone())])
                .collect()
        }
        (Some(cases), _) => cases
            .iter()
            .map(|(suite, case)| CaseResult::new(suite, case, status.clone()))
            .collect(),
        (None, _) => vec![CaseResult::new("", WHOLE_RUN, status.clone())],
    }
}

pub async fn run_job(number: usize, job: &Job, context: &Context, slots: &Slots) -> ImageResult {
    let image = &job.image;
    let boards = match admission::refusal(job, context) {
        Some(status) => Err(status),
        None if job.venue == Venue::Board => board::suitable_boards(image, &context.bench)
            .await
            .map_err(Status::Failed),
        None => Ok(Vec::new()),
    };
    let slot = match &boards {
        Ok(boards) if job.venue == Venue::Board => slots.for_one_of(boards).await,
        _ => slots.for_program(context.options.jobs).await,
    };

    // Before it runs, since it may be built again meanwhile.
    let fingerprint = (context.options.out_dir.as_ref())
        .filter(|_| !context.options.may_ease_a_pass())
        .and_then(|_| image.fingerprint().ok()?);
    let started = Instant::now();
    let mut result = ImageResult {
        board: image.board().to_owned(),
        scenario: image.scenario.clone(),
        path: image.path.display().to_string(),
        fingerprint,
        is_partial: job.cases().map(Catalog::len) != image.cases.as_deref().map(Catalog::len),
        started: Some(humantime::format_rfc3339_millis(SystemTime::now()).to_string()),
        ..ImageResult::default()
    };
    let mut tap = context.tap(number, &mut result, Some(image), boards.is_ok());
    // A simulator that has given its last verdict needs no core while it is heard out.
    let is_last_start = job.venue != Venue::Board && context.options.repeat <= 1;
    let _slot = if is_last_start {
        tap.idle_slot.replace(slot)
    } else {
        Some(slot)
    };
    result.cases = match boards {
        // Boxed, so that the thousands of jobs that may be waiting stay small.
        Ok(boards) => Box::pin(run_rounds(job, boards, &mut result, &mut tap, context)).await,
        Err(status) => in_place_of(job, &status),
    };
    result.duration = started.elapsed();
    context.complete(&mut result, Some(image), tap);
    if let Some(rerun) = &context.options.rerun {
        // A wrapper script may pass `-list` and `-test=` on.
        let can_select = job.can_select || image.elf.is_none() && job.venue == Venue::Host;
        rerun.add_to(
            &mut result,
            image,
            can_select,
            &program::user_arguments(image, &context.options),
        );
    }
    if context.options.fail_fast && result.failures().next().is_some() {
        context.stop.fail_fast();
    }
    context.terminal.image_finished(&result);
    result
}

async fn run_rounds(
    job: &Job,
    mut boards: Vec<Board>,
    result: &mut ImageResult,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Vec<CaseResult> {
    let options = &context.options;
    let (mut rounds, is_repeating) = (Rounds::default(), options.repeat > 1);
    for round in 1.. {
        let outcome = if context.stop.reason().is_some() {
            Ok(Vec::new())
        } else {
            run_round(job, boards.clone(), result, tap, context).await
        };
        let mut cases = match (outcome, context.stop.reason().map(Reason::why_not_run)) {
            (Err(failure), _) => in_place_of(job, &Status::Failed(failure)),
            (Ok(cases), Some(reason)) if cases.is_empty() => in_place_of(
                job,
                &Status::NotRun {
                    reason: reason.to_owned(),
                },
            ),
            (Ok(cases), _) => cases,
        };
        context.finish_cases(&mut cases, &job.image);
        let is_blocked = cases
            .iter()
            .filter_map(CaseResult::failure)
            .any(|failure| !failure.is_the_firmwares());
        let goes_on = if is_repeating {
            round < options.repeat && !is_blocked
        } else {
            round <= options.retries && is_worth_retrying(&cases)
        };
        let goes_on = goes_on && context.stop.reason().is_none() && !context.time_left(1).is_zero();
        if round == 1 && !goes_on {
            return cases;
        }
        rounds.add(cases, result.board_id.as_deref(), !is_repeating);
        if !goes_on {
            break;
        }
        tap.copy(format!("\n[ztest-runner: round {}]\n", round + 1).as_bytes());
        if !is_repeating
            && boards
                .iter()
                .any(|board| Some(&board.id) != result.board_id.as_ref())
        {
            boards.retain(|board| Some(&board.id) != result.board_id.as_ref());
        }
    }
    rounds.finish(is_repeating)
}

async fn run_round(
    job: &Job,
    boards: Vec<Board>,
    result: &mut ImageResult,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Result<Vec<CaseResult>, Failure> {
    match Launch::read(&job.image).filter(|_| job.venue == Venue::Qemu) {
        Some(launch) => emulator::run(job, &launch?, result, tap, context).await,
        None if job.venue == Venue::Board => board::run(job, boards, result, tap, context).await,
        None => program::run(job, tap, context).await,
    }
}
