//! One attempt on one board: the lock, the map's scripts, flashing, judging and the board's health.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::sleep;
use ztest_core::error::Error;
use ztest_core::judge::interruption;
use ztest_core::record::{BenchUse, CaseResult, Failure, FailureKind, Status};
use ztest_device::bench::board::{Board, Script};
use ztest_device::bench::flasher::tool::Tool;
use ztest_device::bench::health::{Health, Use};
use ztest_device::bench::locks::{Lock, LockDir};
use ztest_device::bench::{pool, scripts};
use ztest_zephyr::image::{Domain, Image};

use super::choices::Choice;
use crate::run::starts::run_starts;
use crate::run::tap::Tap;
use crate::run::{Context, Test};

/// The time that the map's scripts get once the run has been told to stop.
const HURRIED_SCRIPT: Duration = Duration::from_secs(3);

pub type Outcome = Result<Vec<CaseResult>, Failure>;

pub fn failures(outcome: &Outcome) -> impl Iterator<Item = &Failure> {
    outcome
        .iter()
        .flatten()
        .filter_map(CaseResult::failure)
        .chain(outcome.as_ref().err())
}

pub struct BoardRun<'a> {
    pub image: &'a Image,
    pub domains: &'a [Domain],
    pub context: &'a Context,
    pub test: &'a Test,
    pub used_breakpoints: Cell<bool>,
    sha256: Option<String>,
    dir: LockDir,
}

impl<'a> BoardRun<'a> {
    pub fn new(test: &'a Test, domains: &'a [Domain], context: &'a Context) -> Result<Self, Error> {
        let image = &test.image;
        Ok(Self {
            test,
            domains,
            used_breakpoints: Cell::new(false),
            image,
            sha256: image.sha256().ok(),
            dir: LockDir::open(context.bench.settings.lock_dir.as_deref())?,
            context,
        })
    }

    /// Runs `work` until the run is stopped.
    /// Returns None after --fail-fast, and an error after a signal.
    pub async fn unless_stopped<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<Option<T>, Error> {
        tokio::select! {
            done = work => done.map(Some),
            _ = self.context.stop.requested() => self.context.stop.signal().map_or(Ok(None), |signal| Err(interruption(signal))),
        }
    }

    pub async fn acquire(&self, choices: &[Choice]) -> Result<pool::Lease, Error> {
        let boards: Vec<_> = choices.iter().map(|choice| choice.board.clone()).collect();
        // Under Bazel, keep half of the remaining time for flashing and the test.
        let timeout = self
            .context
            .bench
            .settings
            .lock_timeout
            .min(self.context.share_of_time_left(2));
        let request = pool::Request {
            boards: &boards,
            purpose: &self.test.id.label(),
            image_sha256: self.sha256.as_deref(),
            timeout,
            takes_any_state: false,
        };
        pool::acquire(&self.dir, &request, |text| self.context.events.note(text)).await
    }

    async fn script(&self, script: &Option<Script>, board: &Board) -> Option<Tool> {
        let mut script = script.clone()?;
        script.timeout = script.timeout.min(self.context.time_left());
        let hurried = async {
            self.context.stop.requested().await;
            sleep(HURRIED_SCRIPT).await;
        };
        let ran = tokio::select! {
            ran = scripts::run(&script, board) => ran,
            () = hurried => Err(format!("script {} was stopped with the run", script.path.display())),
        };
        ran.map_err(|problem| self.context.events.note(&problem))
            .ok()
    }

    /// Returns the outcome, and whether the board's recovery script ran and succeeded.
    pub async fn attempt(
        &self,
        choice: &Choice,
        lock: &Lock,
        was_recovered: bool,
        bench_use: &mut BenchUse,
        tap: &mut Tap<'_>,
    ) -> (Outcome, bool) {
        let board = &choice.board;
        let started_by_script = self.script(&board.scripts.pre, board).await;
        let follows_script = was_recovered || board.scripts.pre.is_some();
        let outcome = run_starts(self.test, tap, self.context, async |start, tap| {
            self.start(start, choice, lock, follows_script, bench_use, tap)
                .await
        })
        .await
        .map_err(Failure::from);

        let has_failed = failures(&outcome).next().is_some();
        if has_failed {
            self.script(&board.scripts.failure, board).await;
        }
        self.script(&board.scripts.post, board).await;
        drop(started_by_script);
        let fault = failures(&outcome).find(|failure| failure.kind == FailureKind::Bench);
        let is_recovered =
            fault.is_some() && self.script(&board.scripts.recovery, board).await.is_some();

        let was_tested = outcome.as_ref().is_ok_and(|cases| {
            cases
                .iter()
                .any(|case| !matches!(case.status, Status::NotRun { .. }))
        }) && self.context.stop.signal().is_none();
        let report = fault
            .map(|fault| Use::Faulted(&fault.message))
            .or(was_tested.then_some(Use::Ran {
                failed: has_failed,
                image_sha256: self.sha256.as_deref(),
            }));
        if let Some(Err(error)) = report.map(|report| Health::record(&self.dir, board, report)) {
            self.context.events.note(&self.dir.error(error).message);
        }
        (outcome, is_recovered)
    }
}
