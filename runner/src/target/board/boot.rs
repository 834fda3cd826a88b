//! Flashes a board and starts its image, so that only this boot's output is heard.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::early_output::EarlyOutput;
use super::listener::Listener;
use super::{BoardConsole, Tools};
use crate::bench::board::{Board, Port};
use crate::bench::console::{ABSENCE, Line};
use crate::bench::flasher::tool::Tool;
use crate::bench::flasher::{Plan, Start, Step};
use crate::bench::locks::Lock;
use crate::bench::{fault, scripts};
use crate::record::Failure;

const RESET_PULSE: Duration = Duration::from_millis(100);
/// After a flasher that may have reset the board more than once, how long its last boot may take to show.
const LAST_BOOT: Duration = Duration::from_secs(1);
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
    pub async fn boot(self, early: EarlyOutput) -> Result<Booted<'a>, Failure> {
        let board = self.board;
        let port = board.port.as_ref().filter(|_| !self.is_rtt);
        let mut listener = Listener::new(port.map(|port| Line::new(board, port)), early);
        self.prepare_console(&mut listener).await?;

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
        let mut is_marked = self
            .start(&phase, &mut listener, tools.gate.as_mut())
            .await?;

        if let Some(script) = &board.scripts.post_flash {
            let ran = listener.during(scripts::run(script, board)).await;
            tools.script = ran.map_err(|problem| (self.say)(&problem)).ok();
            // Such a script is there to reset the board, as a rule.
            is_marked &= self.is_rtt;
        }
        if !is_marked {
            self.find_last_boot(&mut listener).await?;
        }
        Ok(Booted {
            console: BoardConsole::new(board, listener, tools, self.boot_limit),
            flash_time,
            was_unchanged,
        })
    }

    fn opens_port_late(&self) -> bool {
        self.plan.uses_port || self.board.flashing.before_console
    }

    async fn prepare_console(&self, listener: &mut Listener<'_>) -> Result<(), Failure> {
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
    ) -> Result<Option<Tool>, Failure> {
        let stays = self.board.flashing.with_test && matches!(self.plan.start, Start::ByFlasher);
        let (staying, ending) = match self.plan.flash.split_last() {
            Some((last, others)) if stays => (Some(last), others),
            _ => (None, &self.plan.flash[..]),
        };
        for step in ending {
            listener.during(phase.run(step)).await?;
        }
        let Some(step) = staying else { return Ok(None) };
        let mut flasher = phase.start(step)?;
        if self.opens_port_late() {
            listener.open(ABSENCE).await?;
        }
        // The test's own time begins with its output.
        let has_ended = phase.limit(&mut flasher, async |flasher| {
            tokio::select! {
                finished = flasher.finish() => finished.map(|()| true),
                () = listener.until(EarlyOutput::has_beginning) => Ok(false),
            }
        });
        Ok((!has_ended.await?).then_some(flasher))
    }

    /// True if all output from here on is the new boot's.
    async fn start(
        &self,
        phase: &Phase<'_>,
        listener: &mut Listener<'_>,
        gate: Option<&mut Tool>,
    ) -> Result<bool, Failure> {
        match (&self.plan.start, gate) {
            (_, Some(gate)) => {
                if !listener.drain().await? {
                    return Err(fault(
                        "the console goes on printing while the board is held in reset\nhint: the port may be another board's",
                    ));
                }
                listener.during(phase.limit(gate, Tool::release)).await?;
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

    /// The boot that has shown so far may be the earlier image's.
    async fn find_last_boot(&self, listener: &mut Listener<'_>) -> Result<(), Failure> {
        if self.opens_port_late() {
            listener.open(ABSENCE).await?;
        }
        if self.opens_port_late() || listener.early.has_beginning() {
            listener.during(sleep(LAST_BOOT)).await;
        }
        listener.early.keep_last_boot();
        Ok(())
    }
}

/// One deadline covers all of the flashing.
struct Phase<'a> {
    started: Instant,
    limit: Duration,
    lock: &'a Lock,
}

impl Phase<'_> {
    fn start(&self, step: &Step) -> Result<Tool, Failure> {
        Tool::start(step, &self.lock.descriptors())
    }

    async fn run(&self, step: &Step) -> Result<(), Failure> {
        self.limit(&mut self.start(step)?, Tool::finish).await
    }

    async fn limit<T>(
        &self,
        tool: &mut Tool,
        work: impl AsyncFnOnce(&mut Tool) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let done = timeout_at(
            self.started + self.limit,
            self.lock.while_flashing(work(tool)),
        )
        .await;
        done.unwrap_or_else(|_| {
            let limit = humantime::format_duration(self.limit);
            let failure = tool.failure(&format!("was still flashing after {limit}"));
            Err(failure.with_detail(
                "hint: the probe may be hung; if the flash is only slow, raise --flash-timeout",
            ))
        })
    }
}
