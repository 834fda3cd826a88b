//! Runs the jobs of a plan, several at once, and gathers their results.

mod board;
mod program;
mod resume;
mod slots;
mod stop;
mod tap;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use self::slots::Slots;
pub use self::stop::Stop;
use self::tap::Tap;
use self::watch::{Deadline, watch};
use crate::bench::Bench;
use crate::image::{Image, Sources};
use crate::judge::{Expectations, Start};
use crate::plan::{Candidate, Job};
use crate::record::{CaseResult, Failure, FailureKind, ImageResult, Status, WHOLE_RUN};
use crate::report::files::console_log_name;
use crate::report::rerun::Rerun;
use crate::report::terminal::Terminal;
use crate::target::native;
use crate::target::saved::SavedConsole;

#[derive(Default)]
pub struct Options {
    pub judging: Expectations,
    /// For one image, over all of its starts.
    pub timeout: Duration,
    pub case_timeout: Option<Duration>,
    /// When everything has to be over, as under Bazel.
    pub hard_deadline: Option<Instant>,
    pub jobs: usize,
    pub fail_fast: bool,
    pub seed: Option<u32>,
    pub program_arguments: Vec<OsString>,
    pub source_root: Option<PathBuf>,
    pub out_dir: Option<PathBuf>,
    pub rerun: Option<Rerun>,
}

/// What all jobs of a run share.
pub struct Context {
    pub options: Options,
    pub bench: Bench,
    pub stop: Stop,
    pub terminal: Rc<Terminal>,
}

impl Context {
    /// One of `parts` equal parts of the time until everything has to be over, in tenths of a second.
    fn time_left(&self, parts: u32) -> Duration {
        let left = self
            .options
            .hard_deadline
            .map(|at| (at - Instant::now()) / parts);
        left.map_or(Duration::MAX, |left| {
            Duration::from_millis((left.as_millis() as u64).next_multiple_of(100))
        })
    }

    /// For a test that starts now.
    fn deadline(&self) -> Deadline {
        let limit = self.options.timeout.min(self.time_left(1));
        Deadline {
            at: Instant::now() + limit,
            limit,
        }
    }

    fn tap(&self, number: usize, result: &mut ImageResult) -> Tap<'_> {
        let out_dir = self.options.out_dir.as_ref();
        result.console = out_dir.map(|_| console_log_name(number, result));
        let log_path = out_dir
            .zip(result.console.as_ref())
            .map(|(dir, name)| dir.join(name));
        Tap::new(self.terminal.progress(result), log_path)
    }

    fn complete(&self, result: &mut ImageResult, image: Option<&Image>, tap: Tap) {
        if let Err(failure) = tap.finish() {
            result.cases.push(CaseResult::new(
                "",
                "(console log)",
                Status::Failed(failure),
            ));
        }
        if let Some(image) = image.filter(|image| image.config.lacks_ztest()) {
            result.cases = vec![as_one_case(
                &image.scenario,
                std::mem::take(&mut result.cases),
                result.duration,
            )];
        }
        result.sha256 = image
            .filter(|_| self.options.out_dir.is_some())
            .and_then(|image| image.sha256().ok());
        Sources::new(image, self.options.source_root.as_deref()).resolve_in(&mut result.cases);
    }
}

/// An image that is not ztest is one case, named after it.
fn as_one_case(name: &str, cases: Vec<CaseResult>, duration: Duration) -> CaseResult {
    let is_bad =
        |case: &CaseResult| matches!(case.status, Status::Failed(_) | Status::NotRun { .. });
    let worst = cases
        .into_iter()
        .filter(is_bad)
        .min_by_key(|case| case.failure().is_none());
    let case = worst.unwrap_or(CaseResult::new("", name, Status::Passed));
    CaseResult {
        suite: String::new(),
        name: name.to_owned(),
        duration,
        ..case
    }
}

/// `list_with` gives the program's arguments when its cases must be known even if it has no symbols.
pub async fn candidate(
    mut image: Image,
    list_with: Option<&[OsString]>,
    has_named_board: bool,
) -> Candidate {
    let is_foreign = matches!(
        native::host::check(&image),
        Err(native::host::HostError::OtherArchitecture { .. })
    );
    if image.is_for_board() && (is_foreign || image.elf.is_none()) || is_foreign && has_named_board
    {
        return Candidate {
            image,
            needs_board: true,
            can_select: false,
        };
    }
    let mut can_select = native::arguments::can_select(&image);
    if let Some(arguments) = list_with
        && image.cases.is_none()
        && (can_select || image.elf.is_none())
    {
        image.cases = native::list_cases(&image, arguments).await.map(Arc::new);
        can_select = image.cases.is_some();
    }
    Candidate {
        image,
        needs_board: false,
        can_select,
    }
}

/// The results are in the order of `jobs`.
pub async fn run_jobs(jobs: Vec<Job>, context: Context) -> Vec<ImageResult> {
    context.terminal.expect_images(jobs.len());
    let shared = Rc::new((context, Slots::default()));
    let start = |(index, job)| {
        let shared = shared.clone();
        tokio::task::spawn_local(
            async move { run_job(index + 1, &job, &shared.0, &shared.1).await },
        )
    };
    let running: Vec<_> = jobs.into_iter().enumerate().map(start).collect();
    let mut results = Vec::new();
    for job in running {
        results.push(
            job.await
                .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())),
        );
    }
    results
}

async fn run_job(number: usize, job: &Job, context: &Context, slots: &Slots) -> ImageResult {
    let image = &job.image;
    let boards = match check_runnable(job) {
        Ok(()) if job.needs_board => board::suitable_boards(image, context).await,
        checked => checked.map(|()| Vec::new()),
    };
    let _slot = match &boards {
        Ok(boards) if job.needs_board => slots.for_one_of(boards).await,
        _ => slots.for_program(context.options.jobs).await,
    };

    let started = Instant::now();
    let mut result = ImageResult {
        board: image.board().to_owned(),
        scenario: image.scenario.clone(),
        path: image.path.display().to_string(),
        ..ImageResult::default()
    };
    let selected = job.selected.as_ref().ok().and_then(Option::as_deref);
    let mut tap = context.tap(number, &mut result);
    // Boxed, so that the thousands of jobs that may be waiting stay small.
    let outcome = match boards {
        _ if context.stop.reason().is_some() => Ok(Vec::new()),
        Ok(boards) if job.needs_board => {
            Box::pin(board::run(image, boards, &mut result, &mut tap, context)).await
        }
        Ok(_) => Box::pin(program::run(job, selected, &mut tap, context)).await,
        Err(failure) => Err(failure),
    };
    let not_run = |reason| {
        selected
            .into_iter()
            .flat_map(|cases| cases.iter())
            .map(move |(suite, case)| CaseResult::not_run(suite, case, reason))
    };
    result.cases = match (
        outcome,
        context.stop.reason().map(stop::Reason::why_not_run),
    ) {
        (Err(failure), _) => not_run("the image was not started")
            .chain([CaseResult::of_run(failure)])
            .collect(),
        (Ok(cases), Some(reason)) if cases.is_empty() && selected.is_some() => {
            not_run(reason).collect()
        }
        (Ok(cases), Some(reason)) if cases.is_empty() => {
            vec![CaseResult::not_run("", WHOLE_RUN, reason)]
        }
        (Ok(cases), _) => cases,
    };
    result.duration = started.elapsed();
    context.complete(&mut result, Some(image), tap);
    if let Some(rerun) = &context.options.rerun {
        // A wrapper script may pass `-list` and `-test=` on.
        let can_select = job.can_select || image.elf.is_none() && !job.needs_board;
        rerun.add_to(
            &mut result,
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

fn check_runnable(job: &Job) -> Result<(), Failure> {
    job.selected.as_ref().map_err(Failure::clone)?;
    if job.image.config.has("ZTEST_SHELL") {
        let text = "the image is built with CONFIG_ZTEST_SHELL, so it runs nothing by itself\nhint: build it with CONFIG_ZTEST_SHELL=n";
        return Err(Failure::new(FailureKind::Unsupported, text));
    }
    Ok(())
}

/// Judges a saved console, against `image` where that is given.
pub async fn replay(
    mut log: SavedConsole,
    mut result: ImageResult,
    image: Option<&Image>,
    context: &Context,
) -> ImageResult {
    let judging = Expectations {
        start: Start::Unmarked,
        ..context.options.judging.clone()
    };
    let expectations = image.map_or(judging.clone(), |image| Expectations {
        selected: image.cases.clone(),
        ..image.expectations(&judging)
    });
    let mut tap = context.tap(1, &mut result);
    result.cases = watch(&mut log, expectations, None, &mut tap, context)
        .await
        .cases;
    result.duration = result.cases.iter().map(|case| case.duration).sum();
    context.complete(&mut result, image, tap);
    context.terminal.image_finished(&result);
    result
}
