//! The engine: runs tests, several at once, and sends events about them.

mod admission;
mod board;
mod coverage;
mod emulator;
mod events;
mod execution;
mod order;
mod program;
mod quarantine;
mod quota;
mod rerun;
mod resume;
mod slots;
mod starts;
mod stop;
mod tap;
mod test;
mod venue;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::Instant;
use ztest_core::error::Error;
use ztest_core::event::Event;
use ztest_core::id::{Subject, TestId};
use ztest_core::judge::{Expectations, Start};
use ztest_core::record::{CONSOLES, CaseResult, Status, TestResult};
use ztest_device::bench::Bench;
use ztest_device::debug::explain;
use ztest_device::target::saved::SavedConsole;
use ztest_zephyr::image::{Image, Sources};

pub use self::board::suitable_boards;
use self::coverage::Coverage;
pub use self::events::Events;
use self::execution::run_test;
pub use self::quarantine::Quarantine;
use self::quota::Quota;
pub use self::rerun::{Rerun, TypedOption, Via};
use self::slots::Slots;
pub use self::stop::Stop;
use self::tap::Tap;
pub use self::test::{Surroundings, Test};
pub use self::venue::NamedBoards;
use self::watch::{Deadline, watch};

#[derive(Default)]
pub struct Options {
    pub judging: Expectations,
    /// The limit for one attempt, over all of its starts. It overrides the scenario's.
    pub timeout: Option<Duration>,
    pub default_timeout: Duration,
    pub timeout_multiplier: Option<f64>,
    pub case_timeout: Option<Duration>,
    /// The time by which the whole run must end, as under Bazel.
    pub hard_deadline: Option<Instant>,
    pub jobs: usize,
    /// Timings or a plan have already ordered the tests, so their lengths need not be guessed.
    pub keeps_order: bool,
    pub fail_fast: bool,
    pub retries: u32,
    pub repeat: u32,
    pub quarantine: Quarantine,
    pub quarantine_verify: bool,
    pub allow_unsupported: bool,
    pub enable_slow: bool,
    pub seed: Option<u32>,
    /// Whether the Bazel target is meant for a board. None if no `ztest` rule says.
    pub is_on_board: Option<bool>,
    pub program_arguments: Vec<OsString>,
    pub source_root: Option<PathBuf>,
    pub rerun: Option<Rerun>,
    pub quota: Quota,
}

impl Options {
    /// Whether the options could turn a failure into a pass. `--changed-since` ignores such passes.
    fn may_ease_a_pass(&self) -> bool {
        self.judging.ignore_faults
            || self.judging.expect_reboot
            || !self.program_arguments.is_empty()
    }
}

/// What the run's result files need from the engine.
pub struct Outputs {
    /// A record will be written, so each result needs its image's fingerprint.
    pub has_record: bool,
    /// The directory under which the consoles go. It may be a temporary one.
    pub consoles_under: Option<PathBuf>,
    pub coverage_dir: Option<PathBuf>,
}

/// What all tests of a run share.
pub struct Context {
    pub options: Options,
    pub bench: Bench,
    pub stop: Stop,
    pub outputs: Outputs,
    pub events: Events,
}

impl Context {
    /// The time left until `hard_deadline`.
    fn time_left(&self) -> Duration {
        self.share_of_time_left(1)
    }

    /// One of `parts` equal parts of that time, rounded up to a tenth of a second.
    fn share_of_time_left(&self, parts: u32) -> Duration {
        let left = self
            .options
            .hard_deadline
            .map(|at| (at - Instant::now()) / parts);
        left.map_or(Duration::MAX, |left| {
            Duration::from_millis((left.as_millis() as u64).next_multiple_of(100))
        })
    }

    /// The deadline of an attempt that starts now.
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
            .min(self.time_left());
        Deadline {
            at: Instant::now() + limit,
            limit,
        }
    }

    /// Whether the first failure stops the run.
    /// With retries it must not, since a retry may clear it.
    fn fails_at_once(&self) -> bool {
        self.options.fail_fast && self.options.retries == 0
    }

    fn tap(&self, number: usize, result: &mut TestResult, image: Option<&Image>) -> Tap<'_> {
        let mut log_path = None;
        if let Some(dir) = &self.outputs.consoles_under
            && result.was_started
        {
            let name = result.console.insert(console_log_name(number, &result.id));
            log_path = Some(dir.join(name));
        }
        let build_dir = image
            .filter(|image| image.build_dir.is_some())
            .map(Image::top_dir);
        let may_dump =
            image.is_none_or(|image| image.elf.is_none() || image.config.has("COVERAGE_GCOV"));
        let coverage = may_dump.then(|| {
            Coverage::new(
                build_dir,
                (self.outputs.coverage_dir.as_ref()).map(|dir| dir.join(number.to_string())),
                self.options.quota.share(),
            )
        });
        Tap::new(
            self.events.start_test(&result.id),
            log_path,
            coverage,
            &self.options.quota,
        )
    }

    /// Adds source locations to one attempt's failures, and merges the results of
    /// an image that is one case.
    fn finish_cases(&self, cases: &mut Vec<CaseResult>, id: &TestId, image: &Image) {
        explain::fault_dumps(cases, image);
        Sources::new(Some(image), self.options.source_root.as_deref()).resolve_in(cases);
        if image.is_one_case() {
            *cases = vec![as_one_case(&id.label(), std::mem::take(cases))];
        }
    }

    fn complete(&self, result: &mut TestResult, image: Option<&Image>, tap: Tap) {
        if let Err(failure) = tap.finish() {
            result.cases.push(CaseResult::new(
                "",
                Subject::ConsoleLog,
                Status::Failed(failure.into()),
            ));
        }
        if let ([case], Some(true)) = (&mut result.cases[..], image.map(Image::is_one_case)) {
            case.name = Subject::Case(result.id.label().into_owned());
            case.duration = result.duration;
        }
        if self.outputs.consoles_under.is_some() {
            result.sha256 = image.and_then(|image| image.sha256().ok());
        }
    }
}

/// The console's file, relative to the record.
/// `number` keeps it unique after punctuation is replaced.
fn console_log_name(number: usize, id: &TestId) -> String {
    let name = format!("{} {}", id.platform(), id.label());
    let words: Vec<_> = name
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.')
        .filter(|word| !word.is_empty())
        .collect();
    format!("{CONSOLES}/{number}-{:.200}.log", words.join("-"))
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
        name: Subject::Case(name.to_owned()),
        ..worst.unwrap_or(CaseResult::new("", name, Status::Passed))
    }
}

/// Takes tests one at a time, so that they can start while others are still being built.
pub struct Engine {
    shared: Rc<(Context, Slots)>,
    running: Vec<JoinHandle<TestResult>>,
}

impl Engine {
    pub fn new(context: Context) -> Self {
        Self {
            shared: Rc::new((context, Slots::default())),
            running: Vec::new(),
        }
    }

    pub fn context(&self) -> &Context {
        &self.shared.0
    }

    pub fn start(&mut self, test: Test) {
        self.start_as(self.running.len() + 1, test);
    }

    /// `number` names the test's console file.
    fn start_as(&mut self, number: usize, test: Test) {
        let shared = self.shared.clone();
        let run = async move { run_test(number, &test, &shared.0, &shared.1).await };
        self.running.push(tokio::task::spawn_local(run));
    }

    /// Starts the longest tests first.
    pub fn start_all(&mut self, tests: Vec<Test>) {
        let Context {
            events, options, ..
        } = self.context();
        events.send(Event::RunStarted { tests: tests.len() });
        let mut tests: Vec<_> = (1..).zip(tests).collect();
        if options.jobs > 1 && !options.keeps_order {
            order::longest_first(&mut tests);
        }
        for (number, test) in tests {
            self.start_as(number, test);
        }
    }

    pub async fn finish(self) -> Vec<TestResult> {
        let mut results = Vec::new();
        for task in self.running {
            match task.await {
                Ok(result) => results.push(result),
                Err(error) => std::panic::resume_unwind(error.into_panic()),
            }
        }
        results
    }
}

/// Judges a saved console, against `image` where that is given.
pub async fn replay(
    mut log: SavedConsole,
    mut result: TestResult,
    image: Option<&Image>,
    context: &Context,
) -> Result<TestResult, Error> {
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
    let mut tap = context.tap(1, &mut result, image);
    result.cases = watch(&mut log, expectations, None, &mut tap, context)
        .await
        .cases;
    result.duration = result.cases.iter().map(|case| case.duration).sum();
    match image {
        Some(image) => context.finish_cases(&mut result.cases, &result.id, image),
        None => {
            Sources::new(None, context.options.source_root.as_deref()).resolve_in(&mut result.cases)
        }
    }
    context.complete(&mut result, image, tap);
    context.events.send(Event::TestFinished(&result));
    Ok(result)
}
