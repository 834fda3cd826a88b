//! Runs one test as a native program.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use tokio::time::Instant;
use ztest_core::catalog::{Catalog, parent_name};
use ztest_core::error::Error;
use ztest_core::judge::{Expectations, Verdict};
use ztest_core::record::{CaseResult, FailureKind};
use ztest_device::debug::{explain, native};
use ztest_device::target::native::{Program, arguments, command_for, host};
use ztest_zephyr::image::Image;

use super::starts::{Start, run_starts};
use super::tap::Tap;
use super::watch::watch;
use super::{Context, Options};
use crate::run::Test;

/// The arguments that a person has to repeat to get the same run.
pub fn user_arguments(image: &Image, options: &Options) -> Vec<OsString> {
    let seed = options
        .seed
        .filter(|_| arguments::takes_seed(image))
        .map(|seed| format!("-seed={seed}").into());
    seed.into_iter()
        .chain(options.program_arguments.iter().cloned())
        .collect()
}

pub async fn run(
    test: &Test,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Result<Vec<CaseResult>, Error> {
    host::check(&test.image)?;
    run_starts(test, tap, context, async |start, tap| {
        run_once(test, start, tap, context).await
    })
    .await
}

/// Narrows `cases` to what one command line can name. The directory holds the program's files.
fn command_line(
    image: &Image,
    cases: &mut Arc<Catalog>,
    options: &Options,
) -> Result<(Vec<OsString>, Option<TempDir>), Error> {
    let scratch = arguments::needs_scratch_dir(image)
        .then(ztest_zephyr::temp::private_dir)
        .transpose();
    let scratch = scratch
        .map_err(|error| Error::bench(format!("cannot make a temporary directory: {error}")))?;
    let mut all = arguments::for_image(image, scratch.as_ref().map(TempDir::path));
    if let Some(known) = image
        .cases
        .as_ref()
        .filter(|known| known.len() != cases.len())
    {
        let (batch, selection) = arguments::next_batch(cases, known);
        *cases = Arc::new(batch);
        all.push(selection);
    }
    // The user's come last: they win, and `-testargs` takes all that follows it.
    all.extend(user_arguments(image, options));
    Ok((all, scratch))
}

async fn run_once(
    test: &Test,
    start: &mut Start,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Result<Verdict, Error> {
    let (image, started) = (&test.image, Instant::now());
    let (arguments, _scratch) = command_line(image, &mut start.cases, &context.options)?;
    let expectations = Expectations {
        exits: image.settings.expects_exit(),
        ..start.expectations(test, context)?
    };
    let mut program = Program::start(image, &arguments)?;
    let mut verdict = watch(
        &mut program,
        expectations,
        Some(start.deadline),
        tap,
        context,
    )
    .await;
    if let Some(pid) = program
        .pid()
        .filter(|_| image.elf.is_some() && explain::has_timed_out(&verdict.cases))
    {
        explain::hang(
            &mut verdict.cases,
            &native::stacks_of_threads(pid, &image.file),
            image,
        );
    }
    let signal = program.fatal_signal().filter(|_| image.elf.is_some());
    program.stop().await;

    let is_killed = |case: &&mut CaseResult| {
        case.failure()
            .is_some_and(|failure| failure.kind == FailureKind::Crash)
    };
    if let Some((signal, case)) = signal.zip(verdict.cases.iter_mut().rfind(is_killed)) {
        let limit = (2 * started.elapsed() + Duration::from_secs(1))
            .min((start.deadline.at - Instant::now()) / 2);
        tokio::select! {
            () = find_crash(test, case, start.cases.clone(), (signal, limit), context) => {}
            _ = context.stop.requested(), if context.stop.reason().is_none() => {}
        }
    }
    Ok(verdict)
}

/// Tracing every run would change it: a traced program loses its capabilities, its leak check and
/// gdb. So the crashed case is run once more, traced, to see where the signal comes.
async fn find_crash(
    test: &Test,
    case: &mut CaseResult,
    batch: Arc<Catalog>,
    (signal, limit): (i32, Duration),
    context: &Context,
) {
    let image = &test.image;
    let alone = (test.can_select && case.is_case()).then(|| {
        Arc::new(
            [(&*case.suite, parent_name(&case.name))]
                .into_iter()
                .collect(),
        )
    });
    let Ok((arguments, scratch)) =
        command_line(image, &mut alone.unwrap_or(batch), &context.options)
    else {
        return;
    };
    let Ok(mut command) = command_for(image) else {
        return;
    };
    command.args(
        arguments
            .iter()
            .filter(|argument| *argument != arguments::KEEP_PTY_OPEN),
    );
    let (sender, stack) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        (
            sender.send(native::stack_at_signal(command, signal, limit)),
            scratch,
        )
    });
    if let Ok(Some(stack)) = stack.await {
        explain::crash(case, &stack, image);
    }
}
