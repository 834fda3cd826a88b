//! One start of an image on a board that is locked.

use std::time::Duration;

use tokio::time::timeout;
use ztest_core::error::Error;
use ztest_core::judge::Verdict;
use ztest_core::record::{BenchUse, CaseResult};
use ztest_device::bench::flasher::Task;
use ztest_device::bench::flasher::tool::Tool;
use ztest_device::bench::locks::Lock;
use ztest_device::debug::{Selector, Stack, explain};
use ztest_device::target::board::{Booted, Booting, EarlyOutput};

use super::attempt::BoardRun;
use super::choices::Choice;
use crate::run::starts::Start;
use crate::run::tap::Tap;
use crate::run::watch::watch;

const DEFAULT_FLASH_TIMEOUT: Duration = Duration::from_secs(60);
const STACK_TIMEOUT: Duration = Duration::from_secs(3);
const NOT_STARTED: Verdict = Verdict {
    cases: Vec::new(),
    cut_short: true,
};

impl BoardRun<'_> {
    /// The first start flashes the board. A later one resets it for the cases that are left.
    pub async fn start(
        &self,
        start: &mut Start,
        choice: &Choice,
        lock: &Lock,
        follows_script: bool,
        bench_use: &mut BenchUse,
        tap: &mut Tap<'_>,
    ) -> Result<Verdict, Error> {
        let (image, context, board) = (self.image, self.context, &choice.board);
        let (selector, expectations) = (
            Selector::new(image, &start.cases)?,
            start.expectations(self.test, context)?,
        );
        let task = Task {
            image,
            domains: self.domains,
            board,
            settings: &context.bench.settings,
            rtt_block: choice.rtt_block,
            selector: selector.as_ref(),
        };
        tap.progress.activity(&format!("flashing {}", board.id));
        bench_use.flasher.clone_from(&choice.plan.flasher);
        let restart = (!start.is_first)
            .then(|| task.restart(&choice.plan))
            .transpose();
        let say = |text: &str| context.events.note(text);
        let show_wait = |text: &str| tap.progress.activity(text);
        let boot = async {
            let booting = Booting {
                board,
                plan: restart
                    .as_ref()
                    .map_err(Error::clone)?
                    .as_ref()
                    .unwrap_or(&choice.plan),
                lock,
                follows_script,
                is_rtt: choice.rtt_block.is_some(),
                flash_limit: board
                    .flashing
                    .timeout
                    .unwrap_or(DEFAULT_FLASH_TIMEOUT)
                    .min(context.time_left()),
                boot_limit: context.bench.settings.boot_timeout,
                say: &say,
            };
            booting
                .boot(EarlyOutput::new(&expectations), show_wait)
                .await
        };
        let Booted {
            mut console,
            flash_time,
            was_unchanged,
        } = match self.unless_stopped(boot).await {
            Ok(Some(booted)) => booted,
            Ok(None) => return Ok(NOT_STARTED),
            // Nothing said that probe-rs can reach a board that another tool flashes.
            Err(failure) if !start.is_first && !choice.plan.is_by_probe_rs() => {
                say(&format!(
                    "the remaining cases of {} need probe-rs to start them: {}",
                    self.test.id.label(),
                    failure.message
                ));
                return Ok(NOT_STARTED);
            }
            Err(failure) => return Err(failure),
        };
        self.used_breakpoints
            .update(|used| used || selector.is_some());
        if start.is_first {
            (bench_use.flash, bench_use.flash_skipped) = (flash_time, was_unchanged);
            start.deadline = context.deadline(image);
        }

        // A sample that is judged by patterns may end by switching the board off.
        let may_switch_off = !expectations.harness.is_ztest();
        let mut verdict = watch(
            &mut console,
            expectations,
            Some(start.deadline),
            tap,
            context,
        )
        .await;
        if !may_switch_off
            && verdict.cases.iter().all(|case| case.failure().is_none())
            && let Some(lost) = console.lost_port()
        {
            let why = "it vanished after the verdict, so a late failure would have gone unheard";
            verdict
                .cases
                .push(CaseResult::of_run(lost.with_detail(why)));
        }
        console.close().await;
        if explain::has_timed_out(&verdict.cases) && context.stop.signal().is_none() {
            explain::hang(
                &mut verdict.cases,
                stack(&task, lock).await.as_slice(),
                image,
            );
        }
        Ok(verdict)
    }
}

/// None if probe-rs cannot reach the board, which leaves the timeout as it is.
async fn stack(task: &Task<'_>, lock: &Lock) -> Option<Stack> {
    let mut worker = Tool::start(&task.stack_step()?, &lock.descriptors()).ok()?;
    timeout(STACK_TIMEOUT, worker.finish()).await.ok()?.ok()?;
    serde_json::from_slice(worker.output()).ok()
}
