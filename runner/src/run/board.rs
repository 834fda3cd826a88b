//! Runs one job on a board: lock, flash, judge, release; and after a bench fault, again on another.

use std::time::Duration;

use tokio::time::Instant;

use super::Context;
use super::tap::Tap;
use super::watch::watch;
use crate::bench::board::{Board, Script};
use crate::bench::flasher::tool::Tool;
use crate::bench::flasher::{Plan, Task};
use crate::bench::health::{Health, Use};
use crate::bench::locks::{Lock, LockDir};
use crate::bench::{pool, scripts};
use crate::image::{Domain, Image};
use crate::judge::{Expectations, interruption};
use crate::record::{BenchFault, BenchUse, CaseResult, Failure, FailureKind, ImageResult};
use crate::target::board::{Booted, Booting, EarlyOutput};

const DEFAULT_FLASH_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_ATTEMPTS: usize = 3;
/// For the map's scripts once the run has been told to stop.
const HURRIED_SCRIPT: Duration = Duration::from_secs(3);

pub async fn suitable_boards(image: &Image, context: &Context) -> Result<Vec<Board>, Failure> {
    context
        .bench
        .suitable(image.board(), image.config.has("RTT_CONSOLE"))
        .await
}

/// Where RTT's control block is, if RTT is this image's console on this board.
fn rtt_block(image: &Image, board: &Board) -> Result<Option<u64>, Failure> {
    let is_only_console = image.config.has("RTT_CONSOLE") && !image.config.has("UART_CONSOLE");
    let missing = || {
        Failure::usage(
            "the console is RTT, but no ELF file says where _SEGGER_RTT is\nhint: build with CONFIG_USE_SEGGER_RTT=y and CONFIG_RTT_CONSOLE=y, and keep zephyr.elf",
        )
    };
    (board.rtt || board.port.is_none() || is_only_console)
        .then(|| {
            image
                .elf
                .as_ref()
                .and_then(|elf| elf.rtt_block)
                .ok_or_else(missing)
        })
        .transpose()
}

struct Job<'a> {
    image: &'a Image,
    sha256: Option<String>,
    dir: LockDir,
    context: &'a Context,
}

/// A board that could take the image, and how.
struct Choice {
    board: Board,
    plan: Plan,
    is_rtt: bool,
}

/// Every board's plan is made first, so that what is missing shows before any board is touched.
async fn choices(
    image: &Image,
    boards: Vec<Board>,
    context: &Context,
) -> Result<Vec<Choice>, Failure> {
    let domains = Domain::all_of(image)?;
    let (mut choices, mut faults) = (Vec::new(), Vec::new());
    for board in boards {
        let rtt_block = rtt_block(image, &board)?;
        match (Task {
            image,
            domains: &domains,
            board: &board,
            settings: &context.bench.settings,
            rtt_block,
        })
        .plan()
        .await
        {
            Ok(plan) => choices.push(Choice {
                board,
                plan,
                is_rtt: rtt_block.is_some(),
            }),
            Err(failure) if failure.kind == FailureKind::Bench => faults.push((board.id, failure)),
            Err(failure) => return Err(failure),
        }
    }
    for (id, failure) in faults {
        if choices.is_empty() {
            return Err(failure);
        }
        context
            .terminal
            .note(&format!("board `{id}` is left out: {}", failure.message));
    }
    Ok(choices)
}

pub async fn run(
    image: &Image,
    boards: Vec<Board>,
    result: &mut ImageResult,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Result<Vec<CaseResult>, Failure> {
    let mut choices = choices(image, boards, context).await?;
    let job = Job {
        image,
        sha256: image.sha256().ok(),
        dir: LockDir::open(context.bench.settings.lock_dir.as_deref())?,
        context,
    };
    let bench_use = result.bench.insert(BenchUse::default());
    let mut last = None;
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
        let (outcome, is_recovered) = job.attempt(choice, &lease.lock, bench_use, tap).await;
        drop(lease.lock);

        let Some(fault) = bench_fault(&outcome).filter(|_| context.stop.reason().is_none()) else {
            return outcome;
        };
        let id = choice.board.id.clone();
        // A board gets a second turn only if it is the last one and its recovery script has run.
        let is_first_fault = !bench_use
            .faults
            .iter()
            .any(|earlier| earlier.board_id == id);
        if !(is_recovered && is_first_fault && choices.iter().all(|choice| choice.board.id == id)) {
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

type Outcome = Result<Vec<CaseResult>, Failure>;

fn failures(outcome: &Outcome) -> impl Iterator<Item = &Failure> {
    outcome
        .iter()
        .flatten()
        .filter_map(CaseResult::failure)
        .chain(outcome.as_ref().err())
}

/// A retry must not hide a failure that the firmware showed before the bench gave out.
fn bench_fault(outcome: &Outcome) -> Option<&Failure> {
    failures(outcome)
        .next()
        .filter(|_| failures(outcome).all(|failure| failure.kind == FailureKind::Bench))
}

impl Job<'_> {
    /// None if --fail-fast stopped it.
    async fn unless_stopped<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<Option<T>, Failure> {
        tokio::select! {
            done = work => done.map(Some),
            _ = self.context.stop.requested() => self.context.stop.signal().map_or(Ok(None), |signal| Err(interruption(signal))),
        }
    }

    async fn acquire(&self, choices: &[Choice]) -> Result<pool::Lease, Failure> {
        let boards: Vec<_> = choices.iter().map(|choice| choice.board.clone()).collect();
        // Under Bazel, half of the time stays for the flash and the test.
        let timeout = self
            .context
            .bench
            .settings
            .lock_timeout
            .min(self.context.time_left(2));
        let request = pool::Request {
            boards: &boards,
            purpose: &self.image.scenario,
            image_sha256: self.sha256.as_deref(),
            timeout,
            takes_any_state: false,
        };
        pool::acquire(&self.dir, &request, |text| self.context.terminal.note(text)).await
    }

    async fn script(&self, script: &Option<Script>, board: &Board) -> Option<Tool> {
        let mut script = script.clone()?;
        if self.context.stop.reason().is_some() || self.context.time_left(1) < script.timeout {
            script.timeout = script.timeout.min(self.context.time_left(1)).min(
                if self.context.stop.reason().is_some() {
                    HURRIED_SCRIPT
                } else {
                    Duration::MAX
                },
            );
        }
        scripts::run(&script, board)
            .await
            .map_err(|problem| self.context.terminal.note(&problem))
            .ok()
    }

    /// Also says whether the board's recovery script ran well.
    async fn attempt(
        &self,
        choice: &Choice,
        lock: &Lock,
        bench_use: &mut BenchUse,
        tap: &mut Tap<'_>,
    ) -> (Outcome, bool) {
        let board = &choice.board;
        let started_by_script = self.script(&board.scripts.pre, board).await;
        let outcome = self.flash_and_judge(choice, lock, bench_use, tap).await;

        let has_failed = failures(&outcome).next().is_some();
        if has_failed {
            self.script(&board.scripts.failure, board).await;
        }
        self.script(&board.scripts.post, board).await;
        drop(started_by_script);
        let fault = failures(&outcome).find(|failure| failure.kind == FailureKind::Bench);
        let is_recovered =
            fault.is_some() && self.script(&board.scripts.recovery, board).await.is_some();

        let was_tested = outcome.as_ref().is_ok_and(|cases| !cases.is_empty())
            && self.context.stop.signal().is_none();
        let report = fault.map(Use::Faulted).or(was_tested.then_some(Use::Ran {
            failed: has_failed,
            image_sha256: self.sha256.as_deref(),
        }));
        if let Some(Err(error)) = report.map(|report| Health::record(&self.dir, board, report)) {
            self.context.terminal.note(&self.dir.error(error).message);
        }
        (outcome, is_recovered)
    }

    async fn flash_and_judge(
        &self,
        choice: &Choice,
        lock: &Lock,
        bench_use: &mut BenchUse,
        tap: &mut Tap<'_>,
    ) -> Outcome {
        let (image, context) = (self.image, self.context);
        tap.progress
            .running(Some(&format!("flashing {}", choice.board.id)));
        bench_use.flasher.clone_from(&choice.plan.flasher);
        let booting = Booting {
            board: &choice.board,
            plan: &choice.plan,
            locks: &lock.descriptors(),
            is_rtt: choice.is_rtt,
            flash_limit: choice
                .board
                .flashing
                .timeout
                .unwrap_or(DEFAULT_FLASH_TIMEOUT)
                .min(context.time_left(1)),
            boot_limit: context.bench.settings.boot_timeout,
            early: EarlyOutput::new(image.cases.as_deref()),
            say: &|text| context.terminal.note(text),
        };
        let Some(Booted {
            mut console,
            flash_time,
            was_unchanged,
        }) = self.unless_stopped(booting.boot()).await?
        else {
            return Ok(Vec::new());
        };
        (bench_use.flash, bench_use.flash_skipped) = (flash_time, was_unchanged);

        tap.progress.running(Some("booting"));
        let expectations = Expectations {
            selected: image.cases.clone(),
            ..image.expectations(&context.options.judging)
        };
        let verdict = watch(
            &mut console,
            expectations,
            Some(context.deadline()),
            tap,
            context,
        )
        .await;
        console.close().await;
        Ok(verdict.cases)
    }
}
