//! Runs one test, from its place in the queue through its attempts to its result.

use std::time::SystemTime;

use tokio::time::Instant;
use ztest_core::catalog::CaseSet;
use ztest_core::event::Event;
use ztest_core::id::Subject;
use ztest_core::record::{Attempt, Attempts, CaseResult, Failure, Policy, Status, TestResult};
use ztest_device::bench::board::Board;
use ztest_zephyr::qemu::Launch;

use super::slots::Slots;
use super::tap::Tap;
use super::{Context, Test, admission, board, emulator, program};
use ztest_plan::candidate::Venue;

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

/// The results of a test that was not started: `status` for each case, or for the whole test.
fn results_without_start(test: &Test, status: &Status) -> Vec<CaseResult> {
    let cases = test.cases().into_iter().flat_map(|cases| cases.iter());
    match status {
        Status::Failed(failure) => cases
            .map(|(suite, case)| CaseResult::not_run(suite, case, "the image was not started"))
            .chain([CaseResult::of_run(failure.clone())])
            .collect(),
        _ if test.cases().is_none() => vec![CaseResult::new("", Subject::Run, status.clone())],
        _ => cases
            .map(|(suite, case)| CaseResult::new(suite, case, status.clone()))
            .collect(),
    }
}

/// `number` names the test's console file.
pub async fn run_test(number: usize, test: &Test, context: &Context, slots: &Slots) -> TestResult {
    let (image, options) = (&test.image, &context.options);
    let boards = match admission::refusal(test, context) {
        Some(status) => Err(status),
        None if test.venue == Venue::Board => board::suitable_boards(image, &context.bench)
            .await
            .map_err(Status::from),
        None => Ok(Vec::new()),
    };
    let slot = match &boards {
        Ok(boards) if test.venue == Venue::Board => slots.for_one_of(boards).await,
        _ => slots.for_program(options.jobs).await,
    };

    let started = Instant::now();
    let mut result = TestResult {
        id: test.id.clone(),
        path: image.path.display().to_string(),
        instance_in_path: image.instance_in_path,
        is_partial: test.chosen != CaseSet::All,
        is_eased: options.may_ease_a_pass(),
        started: Some(now()),
        was_started: boards.is_ok(),
        ..TestResult::default()
    };
    // The image may be built again while it runs, so its fingerprint is taken first.
    if context.outputs.has_record || test.is_fingerprint_known() {
        result.fingerprint = test.fingerprint().ok().flatten();
    }
    let mut tap = context.tap(number, &mut result, Some(image));
    // A simulator gives up its `--jobs` slot while it waits for output after its last verdict.
    let _slot = if test.venue != Venue::Board && options.repeat <= 1 {
        tap.idle_slot.replace(slot)
    } else {
        Some(slot)
    };
    match boards {
        // The future is boxed, so that the thousands of tests that may be waiting stay small.
        Ok(boards) => Box::pin(run_attempts(test, boards, &mut result, &mut tap, context)).await,
        Err(status) => result.cases = results_without_start(test, &status),
    }
    result.duration = started.elapsed();
    context.complete(&mut result, Some(image), tap);
    if let Some(rerun) = &options.rerun {
        rerun.add_to(&mut result, test, &program::user_arguments(image, options));
    }
    if options.fail_fast && result.failures().next().is_some() {
        context.stop.fail_fast();
    }
    context.events.send(Event::TestFinished(&result));
    result
}

async fn run_attempts(
    test: &Test,
    mut boards: Vec<Board>,
    result: &mut TestResult,
    tap: &mut Tap<'_>,
    context: &Context,
) {
    let options = &context.options;
    let (policy, most) = if options.repeat > 1 {
        (Policy::Repeat, options.repeat)
    } else {
        (Policy::Retry, options.retries.saturating_add(1))
    };
    let mut attempts = Attempts::new(policy);
    for number in 1..=most {
        let attempt = run_attempt(test, &boards, tap, context).await;
        result.board_id = attempt.board_ids.last().cloned().or(result.board_id.take());
        result.bench.clone_from(&attempt.bench);
        result.used_breakpoints |= attempt.used_breakpoints;
        let mut failures = attempt.cases.iter().filter_map(CaseResult::failure);
        let may_go_on = number < most
            && context.stop.reason().is_none()
            && !context.time_left().is_zero()
            && match policy {
                Policy::Repeat => failures.all(Failure::is_the_firmwares),
                Policy::Retry => failures.any(Failure::is_the_firmwares) || number > 1,
            };
        if number == 1 && !may_go_on {
            result.cases = attempt.cases;
            return;
        }
        attempts.add(attempt);
        if !may_go_on || policy == Policy::Retry && !attempts.is_worth_retrying() {
            break;
        }
        tap.copy(format!("\n[ztest-runner: round {}]\n", number + 1).as_bytes());
        // A retry prefers another board, in case the failure belongs to this one.
        let is_another = |board: &Board| Some(&board.id) != result.board_id.as_ref();
        if policy == Policy::Retry && boards.iter().any(is_another) {
            boards.retain(is_another);
        }
    }
    (result.cases, result.attempts) = attempts.finish();
}

async fn run_attempt(
    test: &Test,
    boards: &[Board],
    tap: &mut Tap<'_>,
    context: &Context,
) -> Attempt {
    let (clock, first_byte) = (Instant::now(), tap.logged_bytes());
    let mut attempt = Attempt {
        started: now(),
        ..Attempt::default()
    };
    let outcome = match test.venue {
        _ if context.stop.reason().is_some() => Ok(Vec::new()),
        Venue::Board => board::run(test, boards.to_vec(), &mut attempt, tap, context).await,
        Venue::Qemu if let Some(launch) = Launch::read(&test.image) => match launch {
            Ok(launch) => emulator::run(test, &launch, &mut attempt, tap, context)
                .await
                .map_err(Failure::from),
            Err(error) => Err(error.into()),
        },
        _ => program::run(test, tap, context)
            .await
            .map_err(Failure::from),
    };
    attempt.cases = match (outcome, context.stop.reason()) {
        (Err(failure), _) => results_without_start(test, &Status::Failed(failure)),
        (Ok(cases), Some(reason)) if cases.is_empty() => {
            let reason = reason.why_not_run().to_owned();
            results_without_start(test, &Status::NotRun { reason })
        }
        (Ok(cases), _) => cases,
    };
    context.finish_cases(&mut attempt.cases, &test.id, &test.image);
    attempt.duration = clock.elapsed();
    attempt.console_bytes = first_byte..tap.logged_bytes();
    attempt
}
