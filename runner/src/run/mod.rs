//! Runs the jobs of a plan, several at once, and gathers their results.

mod admission;
mod board;
mod coverage;
mod emulator;
mod job;
mod order;
mod program;
mod quota;
mod resume;
mod rounds;
mod slots;
mod starts;
mod stop;
mod tap;
mod venue;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;

pub use self::board::{can_choose_cases, suitable_boards};
use self::coverage::Coverage;
use self::job::run_job;
pub use self::job::whole_job;
use self::quota::Quota;
use self::slots::Slots;
pub use self::stop::Stop;
use self::tap::Tap;
pub use self::venue::NamedBoards;
use self::watch::{Deadline, watch};
use crate::bench::Bench;
use crate::debug::explain;
use crate::image::{Image, Sources};
use crate::judge::{Expectations, Start};
use crate::plan::{Job, Quarantine};
use crate::record::{CaseResult, Failure, ImageResult, Status};
use crate::report::files::console_log_name;
use crate::report::rerun::Rerun;
use crate::report::terminal::Terminal;
use crate::target::saved::SavedConsole;

#[derive(Default)]
pub struct Options {
    pub judging: Expectations,
    /// For one attempt at an image, over all of its starts. It outranks the scenario's.
    pub timeout: Option<Duration>,
    pub default_timeout: Duration,
    pub timeout_multiplier: Option<f64>,
    pub case_timeout: Option<Duration>,
    /// When everything has to be over, as under Bazel.
    pub hard_deadline: Option<Instant>,
    pub jobs: usize,
    /// Timings or a plan have put the jobs in order, so their lengths need not be guessed.
    pub keeps_order: bool,
    pub fail_fast: bool,
    pub retries: u32,
    pub repeat: u32,
    pub quarantine: Quarantine,
    pub quarantine_verify: bool,
    pub allow_unsupported: bool,
    pub enable_slow: bool,
    pub seed: Option<u32>,
    /// Where the result is taken to come from, if a Bazel target says so.
    pub is_on_board: Option<bool>,
    pub program_arguments: Vec<OsString>,
    pub source_root: Option<PathBuf>,
    /// For the consoles. It may be a temporary one.
    pub out_dir: Option<PathBuf>,
    pub coverage_dir: Option<PathBuf>,
    pub rerun: Option<Rerun>,
    pub quota: Quota,
}

impl Options {
    /// Such a pass says nothing about a run without these options.
    fn may_ease_a_pass(&self) -> bool {
        self.judging.ignore_faults
            || self.judging.expect_reboot
            || !self.program_arguments.is_empty()
    }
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
    fn deadline(&self, image: &Image) -> Deadline {
        let own = image
            .settings
            .timeout
            .map(|seconds| Duration::from_secs(seconds.into()));
        let limit = self
            .options
            .timeout
            .or(own)
            .unwrap_or(self.options.default_timeout);
        let limit = limit
            .mul_f64(self.options.timeout_multiplier.unwrap_or(1.0))
            .min(self.time_left(1));
        Deadline {
            at: Instant::now() + limit,
            limit,
        }
    }

    /// With retries, only an image's last attempt may stop the run.
    fn fails_at_once(&self) -> bool {
        self.options.fail_fast && self.options.retries == 0
    }

    fn tap(
        &self,
        number: usize,
        result: &mut ImageResult,
        image: Option<&Image>,
        will_start: bool,
    ) -> Tap<'_> {
        let out_dir = self.options.out_dir.as_ref().filter(|_| will_start);
        result.was_started = will_start;
        result.console = out_dir.map(|_| console_log_name(number, result));
        let log_path = out_dir
            .zip(result.console.as_ref())
            .map(|(dir, name)| dir.join(name));
        let build_dir = image
            .filter(|image| image.build_dir.is_some())
            .map(Image::top_dir);
        let may_dump =
            image.is_none_or(|image| image.elf.is_none() || image.config.has("COVERAGE_GCOV"));
        let coverage = may_dump.then(|| {
            Coverage::new(
                build_dir,
                (self.options.coverage_dir.as_ref()).map(|dir| dir.join(number.to_string())),
                self.options.quota.share(),
            )
        });
        Tap::new(
            self.terminal.progress(result),
            log_path,
            coverage,
            &self.options.quota,
        )
    }

    /// Adds what only the image can tell about the cases of one round.
    fn finish_cases(&self, cases: &mut Vec<CaseResult>, image: &Image) {
        explain::fault_dumps(cases, image);
        Sources::new(Some(image), self.options.source_root.as_deref()).resolve_in(cases);
        if image.is_one_case() {
            *cases = vec![as_one_case(&image.scenario, std::mem::take(cases))];
        }
    }

    fn complete(&self, result: &mut ImageResult, image: Option<&Image>, tap: Tap) {
        if let Err(failure) =
            tap.finish(|note| self.terminal.note(&format!("{}: {note}", result.scenario)))
        {
            result.cases.push(CaseResult::new(
                "",
                "(console log)",
                Status::Failed(failure),
            ));
        }
        if let ([case], Some(true)) = (&mut result.cases[..], image.map(Image::is_one_case)) {
            (case.name, case.duration) = (result.scenario.clone(), result.duration);
        }
        result.sha256 = image
            .filter(|_| self.options.out_dir.is_some())
            .and_then(|image| image.sha256().ok());
    }
}

/// An image that is not ztest is one case, named after it.
fn as_one_case(name: &str, cases: Vec<CaseResult>) -> CaseResult {
    let is_bad =
        |case: &CaseResult| matches!(case.status, Status::Failed(_) | Status::NotRun { .. });
    let worst = cases
        .into_iter()
        .filter(is_bad)
        .min_by_key(|case| case.failure().is_none());
    CaseResult {
        suite: String::new(),
        name: name.to_owned(),
        ..worst.unwrap_or(CaseResult::new("", name, Status::Passed))
    }
}

/// Starts the longest first, and gives the results by board and scenario.
pub async fn run_jobs(jobs: Vec<Job>, context: Context) -> Vec<ImageResult> {
    context.terminal.expect_images(jobs.len());
    let mut jobs: Vec<_> = jobs.into_iter().enumerate().collect();
    if context.options.jobs > 1 && !context.options.keeps_order {
        order::longest_first(&mut jobs);
    }
    let shared = Rc::new((context, Slots::default()));
    let start = |(index, job)| {
        let shared = shared.clone();
        tokio::task::spawn_local(
            async move { run_job(index + 1, &job, &shared.0, &shared.1).await },
        )
    };
    let running: Vec<_> = jobs.into_iter().map(start).collect();
    let mut results: Vec<ImageResult> = Vec::new();
    for job in running {
        results.push(
            job.await
                .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())),
        );
    }
    results.sort_by(|a, b| (&a.board, &a.scenario).cmp(&(&b.board, &b.scenario)));
    results
}

/// Judges a saved console, against `image` where that is given.
pub async fn replay(
    mut log: SavedConsole,
    mut result: ImageResult,
    image: Option<&Image>,
    context: &Context,
) -> Result<ImageResult, Failure> {
    let mut expectations = Expectations {
        start: Start::Unmarked,
        ..context.options.judging.clone()
    };
    if let Some(image) = image {
        expectations = Expectations {
            selected: image.cases.clone(),
            ..image.expectations(&expectations)?
        };
    }
    let mut tap = context.tap(1, &mut result, image, true);
    result.cases = watch(&mut log, expectations, None, &mut tap, context)
        .await
        .cases;
    result.duration = result.cases.iter().map(|case| case.duration).sum();
    match image {
        Some(image) => context.finish_cases(&mut result.cases, image),
        None => {
            Sources::new(None, context.options.source_root.as_deref()).resolve_in(&mut result.cases)
        }
    }
    context.complete(&mut result, image, tap);
    context.terminal.image_finished(&result);
    Ok(result)
}
