//! Flashes a board and starts its image, so that only this boot's output is heard.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout, timeout_at};
use ztest_core::error::Error;

use super::early_output::EarlyOutput;
use super::listener::Listener;
use super::{BoardConsole, Tools};
use crate::bench::board::{Board, DeviceNode, Port};
use crate::bench::console::ABSENCE;
use crate::bench::flasher::tool::Tool;
use crate::bench::flasher::{Plan, Resets, Start, Step};
use crate::bench::locks::Lock;
use crate::bench::scripts;

const RESET_PULSE: Duration = Duration::from_millis(100);
/// A board that a script or a tool has reset shows its first suite within this time.
const BOOT_AFTER_RESET: Duration = Duration::from_secs(1);
/// For probe-rs to read the image back and halt the core, where the run can do without that.
const TAKEOVER_LIMIT: Duration = Duration::from_secs(10);
/// The last user's image, or its script, may have just made the port re-enumerate.
const PORT_PATIENCE: Duration = Duration::from_secs(2);

pub struct Booting<'a> {
    pub board: &'a Board,
    pub plan: &'a Plan,
    pub lock: &'a Lock,
    pub is_rtt: bool,
    /// A script has just run, which may have cut the board's power.
    pub follows_script: bool,
    pub flash_limit: Duration,
    pub boot_limit: Duration,
    pub say: &'a dyn Fn(&str),
}

pub struct Booted<'a> {
    pub console: BoardConsole<'a>,
    /// Until the image was on the board.
    pub flash_time: Duration,
    pub was_unchanged: bool,
}

impl<'a> Booting<'a> {
    /// `show_wait` is told what is being waited for.
    pub async fn boot(
        self,
        early: EarlyOutput,
        show_wait: impl Fn(&str),
    ) -> Result<Booted<'a>, Error> {
        let board = self.board;
        let mut listener = Listener::new(board, self.is_rtt, early);
        self.prepare_console(&mut listener).await?;
        let device_before = board.port.as_ref().and_then(Port::device_node);

        let phase = Phase {
            started: Instant::now(),
            limit: self.flash_limit,
            lock: self.lock,
        };
        let mut tools = Tools {
            flasher: self.flash(&phase, &mut listener).await?,
            ..Tools::default()
        };
        let mut was_unchanged = false;
        if let Start::Gate(step) = &self.plan.start {
            let gate = tools.gate.insert(phase.start(step)?);
            was_unchanged = listener.during(phase.limit(gate, Tool::until_held)).await?;
        }
        let flash_time = phase.started.elapsed();
        let is_marked = self
            .start(&phase, &mut listener, tools.gate.as_mut())
            .await?;
        let mut why_not_reset = None;
        if !is_marked && tools.flasher.is_none() {
            self.note_flashers_end(&phase, &mut listener, device_before)
                .await;
            show_wait("resetting the board");
            why_not_reset = self.take_over(&phase, &mut listener, &mut tools).await?;
        }
        if let Some(script) = &board.scripts.post_flash {
            let ran = listener.during(scripts::run(script, board)).await;
            tools.script = ran.map_err(|problem| (self.say)(&problem)).ok();
        }
        let has_script = board.scripts.post_flash.is_some();
        if self.opens_port_late() && (!is_marked || has_script) {
            listener.open(ABSENCE).await?;
        }
        // A port that has only just been opened may have kept the first boot.
        if has_script && (self.opens_port_late() || listener.any_port(EarlyOutput::has_begun)) {
            show_wait("waiting to see whether post_flash_script has reset the board");
            allow_for_one_reset(&mut listener).await;
        }
        show_wait("booting");
        let started = Instant::now();
        let console = listener.into_console(started + self.boot_limit).await;
        Ok(Booted {
            console: BoardConsole::new(board, console, tools, started, self.boot_limit)
                .not_reset_because(why_not_reset),
            flash_time,
            was_unchanged,
        })
    }

    fn opens_port_late(&self) -> bool {
        self.plan.uses_port || self.board.flashing.before_console
    }

    async fn prepare_console(&self, listener: &mut Listener<'_>) -> Result<(), Error> {
        let is_by_flasher = matches!(self.plan.start, Start::ByFlasher);
        if !self.opens_port_late() {
            let patience = if self.follows_script {
                ABSENCE
            } else {
                PORT_PATIENCE
            };
            listener.open(patience).await?;
            if is_by_flasher {
                listener.drain().await?;
            }
        } else if is_by_flasher && !matches!(self.board.port, Some(Port::Command(_))) {
            // Adapters keep output while their port is closed, and this is the last chance to drop it.
            listener.drain().await?;
            listener.close();
        }
        Ok(())
    }

    /// Returns the flasher if it stays for the test.
    async fn flash(
        &self,
        phase: &Phase<'_>,
        listener: &mut Listener<'_>,
    ) -> Result<Option<Tool>, Error> {
        // Without a run id, only the flasher's end tells the new image's boot from the old one's.
        let stays = self.board.flashing.with_test
            && matches!(self.plan.start, Start::ByFlasher)
            && listener.any_port(EarlyOutput::has_run_id);
        let (staying, ending) = match self.plan.flash.split_last() {
            Some((last, others)) if stays => (Some(last), others),
            _ => (None, &self.plan.flash[..]),
        };
        for step in ending {
            let flashed = listener.during(phase.run(step)).await;
            flashed.map_err(|failure| self.explain_overtime(phase, failure))?;
        }
        let Some(step) = staying else { return Ok(None) };
        listener.for_each_port(EarlyOutput::await_next_boot);
        let mut flasher = phase.start(step)?;
        if self.opens_port_late() {
            listener.open(ABSENCE).await?;
        }
        // The test's own time begins with its output.
        let has_ended = phase.limit(&mut flasher, async |flasher| {
            tokio::select! {
                finished = flasher.finish() => finished.map(|()| true),
                () = listener.until(EarlyOutput::has_begun) => Ok(false),
            }
        });
        Ok((!has_ended.await?).then_some(flasher))
    }

    fn explain_overtime(&self, phase: &Phase<'_>, failure: Error) -> Error {
        if self.board.flashing.with_test && phase.started.elapsed() >= phase.limit {
            failure.with_hint("`flash_with_test` holds only for a ztest image that twister built, since only its run id tells its run from the old image's")
        } else {
            failure
        }
    }

    /// True if all output from here on is the new boot's.
    async fn start(
        &self,
        phase: &Phase<'_>,
        listener: &mut Listener<'_>,
        gate: Option<&mut Tool>,
    ) -> Result<bool, Error> {
        match (&self.plan.start, gate) {
            (_, Some(gate)) => {
                release(phase, listener, gate).await?;
                Ok(true)
            }
            (Start::Command(step), _) => {
                let is_quiet = listener.drain().await?;
                listener.during(phase.run(step)).await?;
                Ok(is_quiet)
            }
            (Start::Rts, _) => {
                listener.open(ABSENCE).await?;
                listener.hold_in_reset(true);
                sleep(RESET_PULSE).await;
                let is_quiet = listener.drain().await?;
                listener.hold_in_reset(false);
                Ok(is_quiet)
            }
            _ => Ok(false),
        }
    }

    /// Dates the output so far, from which the new image's has to be told apart.
    async fn note_flashers_end(
        &self,
        phase: &Phase<'_>,
        listener: &mut Listener<'_>,
        device_before: Option<DeviceNode>,
    ) {
        let ended = Instant::now();
        // A port that the flasher has read, or that has re-enumerated, has kept nothing old.
        let device = self.board.port.as_ref().and_then(Port::device_node);
        let may_have_backlog =
            self.board.flashing.before_console && !self.plan.uses_port && device == device_before;
        if may_have_backlog && listener.open(Duration::ZERO).await.is_ok() {
            listener.read_backlog(phase.started).await;
        }
        listener.for_each_port(|early| early.flasher_ended(ended));
    }

    /// Starts the image afresh after a flasher that started it itself, if there is a way.
    /// Otherwise this returns why probe-rs could not, if it was tried.
    async fn take_over(
        &self,
        phase: &Phase<'_>,
        listener: &mut Listener<'_>,
        tools: &mut Tools,
    ) -> Result<Option<String>, Error> {
        let Resets { by_probe, by_tool } = &self.plan.resets;
        let phase = Phase {
            started: Instant::now(),
            ..*phase
        };
        let mut why_not = None;
        if let Some(step) = by_probe {
            let mut gate = phase.start(step)?;
            let held = timeout(TAKEOVER_LIMIT, gate.until_held());
            match listener.during(held).await {
                Ok(Ok(_)) => {
                    release(&phase, listener, tools.gate.insert(gate)).await?;
                    return Ok(None);
                }
                Ok(Err(failure)) => why_not = Some(failure.message),
                Err(_) => why_not = Some("the probe did not answer".to_owned()),
            }
            gate.dismiss().await;
        }
        let Some(step) = by_tool else {
            return Ok(why_not);
        };
        // The new image runs on until the command takes effect. If it is still in its bootloader,
        // that run will show too.
        let has_started = listener.any_port(EarlyOutput::has_first_suite);
        let _ = listener.open(Duration::ZERO).await;
        listener.for_each_port(EarlyOutput::await_next_boot);
        listener.during(phase.run(step)).await?;
        if !has_started && listener.any_port(EarlyOutput::has_begun) {
            allow_for_one_reset(listener).await;
        }
        Ok(None)
    }
}

/// A program may have reset a board that was running, and returned before the next boot shows.
async fn allow_for_one_reset(listener: &mut Listener<'_>) {
    let second_boot = listener.until(EarlyOutput::has_second_boot);
    let _ = timeout(BOOT_AFTER_RESET, second_boot).await;
    listener.for_each_port(EarlyOutput::excuse_one_reset);
}

/// Lets a core run that `gate` holds in reset, once the console is empty.
async fn release(
    phase: &Phase<'_>,
    listener: &mut Listener<'_>,
    gate: &mut Tool,
) -> Result<(), Error> {
    if !listener.drain().await? {
        return Err(
            Error::bench("the console goes on printing while the board is held in reset")
                .with_hint("the port may be another board's"),
        );
    }
    listener.during(phase.limit(gate, Tool::release)).await
}

/// One deadline covers all of the flashing.
struct Phase<'a> {
    started: Instant,
    limit: Duration,
    lock: &'a Lock,
}

impl Phase<'_> {
    fn start(&self, step: &Step) -> Result<Tool, Error> {
        Tool::start(step, &self.lock.descriptors())
    }

    async fn run(&self, step: &Step) -> Result<(), Error> {
        self.limit(&mut self.start(step)?, Tool::finish).await
    }

    async fn limit<T>(
        &self,
        tool: &mut Tool,
        work: impl AsyncFnOnce(&mut Tool) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let done = timeout_at(
            self.started + self.limit,
            self.lock.while_flashing(work(tool)),
        )
        .await;
        done.unwrap_or_else(|_| {
            let limit = humantime::format_duration(self.limit);
            let failure = tool.failure(&format!("was still flashing after {limit}"));
            Err(failure.with_hint(
                "the probe may be hung; if the flash is only slow, raise --flash-timeout",
            ))
        })
    }
}
