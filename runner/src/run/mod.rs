//! Runs the jobs of a plan, several at once, and gathers their results.

mod program;
mod resume;
mod stop;
mod tap;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::Instant;

pub use self::stop::Stop;
use self::tap::Tap;
use self::watch::{Deadline, watch};
use crate::catalog::Catalog;
use crate::image::{Image, Sources};
use crate::judge::{Expectations, Start};
use crate::plan::{Candidate, Job};
use crate::record::{CaseResult, Failure, FailureKind, ImageResult, Status};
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
    pub stop: Stop,
    pub terminal: Rc<Terminal>,
}

impl Context {
    /// For a test that starts now.
    fn deadline(&self) -> Deadline {
        let now = Instant::now();
        let left = self
            .options
            .hard_deadline
            .map_or(Duration::MAX, |at| at - now);
        let limit = self.options.timeout.min(left);
        Deadline {
            at: now + limit,
            limit: Duration::from_millis(
                (limit.as_millis() as u64).next_multiple_of(if limit == left { 100 } else { 1 }),
            ),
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
pub async fn candidate(mut image: Image, list_with: Option<&[OsString]>) -> Candidate {
    let mut can_select = native::arguments::can_select(&image);
    if let Some(arguments) = list_with
        && image.cases.is_none()
        && (can_select || image.elf.is_none())
    {
        image.cases = native::list_cases(&image, arguments).await.map(Arc::new);
        can_select = image.cases.is_some();
    }
    Candidate { image, can_select }
}

/// The results are in the order of `jobs`.
pub async fn run_jobs(jobs: Vec<Job>, context: Rc<Context>) -> Vec<ImageResult> {
    context.terminal.expect_images(jobs.len());
    let mut results = vec![ImageResult::default(); jobs.len()];
    let mut waiting = jobs.into_iter().enumerate();
    let mut running = JoinSet::new();
    loop {
        for (index, job) in waiting.by_ref().take(context.options.jobs - running.len()) {
            let context = context.clone();
            running.spawn_local(async move { (index, run_job(index + 1, &job, &context).await) });
        }
        let Some(joined) = running.join_next().await else {
            return results;
        };
        let (index, result) =
            joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        context.terminal.image_finished(&result);
        results[index] = result;
    }
}

fn describe(image: &Image) -> ImageResult {
    ImageResult {
        board: image.board().to_owned(),
        scenario: image.scenario.clone(),
        path: image.path.display().to_string(),
        ..ImageResult::default()
    }
}

async fn run_job(number: usize, job: &Job, context: &Context) -> ImageResult {
    let (image, started) = (&job.image, Instant::now());
    let mut result = describe(image);
    let selected = job.selected.as_ref().ok().and_then(Option::as_deref);
    let not_run = |reason: &str| {
        selected
            .iter()
            .flat_map(|cases| cases.iter())
            .map(|(suite, case)| CaseResult::not_run(suite, case, reason))
            .collect::<Vec<_>>()
    };
    let mut tap = context.tap(number, &mut result);
    if context.stop.reason().is_none() {
        result.cases = run_cases(job, selected, &mut tap, context)
            .await
            .unwrap_or_else(|failure| {
                [
                    not_run("the image was not started"),
                    vec![CaseResult::of_run(failure)],
                ]
                .concat()
            });
    }
    if let Some(reason) = context.stop.reason().filter(|_| result.cases.is_empty()) {
        let reason = reason.why_not_run();
        result.cases = selected.map_or(
            vec![CaseResult::not_run("", crate::record::WHOLE_RUN, reason)],
            |_| not_run(reason),
        );
    }
    result.duration = started.elapsed();
    context.complete(&mut result, Some(image), tap);
    if let Some(rerun) = &context.options.rerun {
        // A wrapper script may pass `-list` and `-test=` on.
        let can_select = job.can_select || image.elf.is_none();
        rerun.add_to(
            &mut result,
            can_select,
            &program::user_arguments(image, &context.options),
        );
    }
    if context.options.fail_fast && result.failures().next().is_some() {
        context.stop.fail_fast();
    }
    result
}

async fn run_cases(
    job: &Job,
    selected: Option<&Catalog>,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Result<Vec<CaseResult>, Failure> {
    job.selected.as_ref().map_err(Failure::clone)?;
    if job.image.config.has("ZTEST_SHELL") {
        let text = "the image is built with CONFIG_ZTEST_SHELL, so it runs nothing by itself\nhint: build it with CONFIG_ZTEST_SHELL=n";
        return Err(Failure::new(FailureKind::Unsupported, text));
    }
    program::run(job, selected, tap, context).await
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
