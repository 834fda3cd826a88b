//! Flashes a board and starts its image, so that only this boot's output is heard.

use std::os::fd::RawFd;
use std::pin::pin;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::BoardConsole;
use super::early_output::EarlyOutput;
use crate::bench::board::Board;
use crate::bench::console::{ABSENCE, Line};
use crate::bench::flasher::tool::Tool;
use crate::bench::flasher::{Plan, Start, Step};
use crate::bench::{fault, scripts};
use crate::record::Failure;

const RESET_PULSE: Duration = Duration::from_millis(100);
/// After a flasher that may have reset the board more than once, how long its last boot may take to show.
const LAST_BOOT: Duration = Duration::from_secs(1);

pub struct Booting<'a> {
    pub board: &'a Board,
    pub plan: &'a Plan,
    pub locks: &'a [RawFd],
    pub is_rtt: bool,
    pub flash_limit: Duration,
    pub boot_limit: Duration,
    pub early: EarlyOutput,
    pub say: &'a dyn Fn(&str),
}

pub struct Booted<'a> {
    pub console: BoardConsole<'a>,
    /// Until the image was on the board.
    pub flash_time: Duration,
    pub was_unchanged: bool,
}

/// The console, while something else has our attention.
struct Listener<'a> {
    line: Option<Line<'a>>,
    /// False until the port may be opened.
    is_listening: bool,
    early: EarlyOutput,
}

impl Listener<'_> {
    /// Keeps reading meanwhile: a port's buffer is small, and a full one may stall the firmware.
    async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        if let Some(line) = self.line.as_mut().filter(|_| self.is_listening) {
            loop {
                tokio::select! {
                    biased;
                    done = &mut work => return done,
                    read = line.read() => match read {
                        Ok(bytes) => self.early.push(bytes),
                        // A port that stays away is missed again once the test has begun.
                        Err(_) => break,
                    },
                }
                tokio::task::coop::consume_budget().await;
            }
        }
        work.await
    }

    /// Drops all that the board has printed. False if it goes on printing.
    async fn drain(&mut self) -> Result<bool, Failure> {
        self.is_listening = true;
        let Some(line) = &mut self.line else {
            return Ok(true);
        };
        // The firmware itself may be what serves the port, so it need not be there yet.
        let _ = line.open(Duration::ZERO).await;
        line.expect_return();
        let is_quiet = line.drain().await?;
        self.early.clear();
        Ok(is_quiet)
    }
}

impl<'a> Booting<'a> {
    pub async fn boot(self) -> Result<Booted<'a>, Failure> {
        let Self {
            board,
            plan,
            locks,
            is_rtt,
            flash_limit,
            boot_limit,
            early,
            say,
        } = self;
        let line = board
            .port
            .as_ref()
            .filter(|_| !is_rtt)
            .map(|port| Line::new(board, port));
        let mut listener = Listener {
            line,
            is_listening: !plan.uses_port && !board.flashing.before_console,
            early,
        };
        if let Some(line) = listener.line.as_mut().filter(|_| listener.is_listening) {
            line.open(Duration::ZERO).await?;
        }
        let is_by_flasher = matches!(plan.start, Start::ByFlasher);
        if is_by_flasher && listener.is_listening {
            listener.drain().await?;
        }

        let started = Instant::now();
        let phase = Phase {
            deadline: started + flash_limit,
            limit: flash_limit,
            locks,
        };
        let stays = is_by_flasher && board.flashing.with_test;
        let mut tool = None;
        for (index, step) in plan.flash.iter().enumerate() {
            if stays && index + 1 == plan.flash.len() {
                tool = Some(Tool::start(step, locks)?);
            } else {
                listener.during(phase.run(step)).await?;
            }
        }

        let (mut flash_time, mut was_unchanged) = (started.elapsed(), false);
        let is_marked = match &plan.start {
            Start::Gate(step) => {
                let gate = tool.insert(Tool::start(step, locks)?);
                was_unchanged = listener.during(phase.limit(gate, Tool::until_held)).await?;
                flash_time = started.elapsed();
                if !listener.drain().await? {
                    return Err(fault(
                        "the console goes on printing while the board is held in reset\nhint: the port may be another board's",
                    ));
                }
                listener.during(phase.limit(gate, Tool::release)).await?;
                true
            }
            Start::Command(step) => {
                let is_quiet = listener.drain().await?;
                listener.during(phase.run(step)).await?;
                is_quiet
            }
            Start::Rts => {
                if let Some(line) = &mut listener.line {
                    line.open(ABSENCE).await?;
                    line.hold_in_reset(true);
                }
                sleep(RESET_PULSE).await;
                listener.drain().await?;
                listener
                    .line
                    .iter_mut()
                    .for_each(|line| line.hold_in_reset(false));
                true
            }
            Start::ByFlasher => false,
        };
        listener.is_listening = true;

        let mut script = None;
        if let Some(post_flash) = &board.scripts.post_flash {
            script = listener
                .during(scripts::run(post_flash, board))
                .await
                .map_err(|problem| say(&problem))
                .ok();
        }
        // Such a script is there to reset the board, as a rule.
        if !is_marked || board.scripts.post_flash.is_some() && !is_rtt {
            if listener.early.has_beginning() {
                listener.during(sleep(LAST_BOOT)).await;
            }
            listener.early.keep_last_boot();
        }
        let Listener {
            mut line, early, ..
        } = listener;
        line.iter_mut().for_each(Line::expect_return);
        let boot_limit = if stays {
            boot_limit + flash_limit
        } else {
            boot_limit
        };
        Ok(Booted {
            console: BoardConsole::new(board, line, tool, stays, script, early, boot_limit),
            flash_time,
            was_unchanged,
        })
    }
}

/// One deadline covers all of the flashing.
struct Phase<'a> {
    deadline: Instant,
    limit: Duration,
    locks: &'a [RawFd],
}

impl Phase<'_> {
    async fn run(&self, step: &Step) -> Result<(), Failure> {
        self.limit(&mut Tool::start(step, self.locks)?, Tool::finish)
            .await
    }

    async fn limit<T>(
        &self,
        tool: &mut Tool,
        work: impl AsyncFnOnce(&mut Tool) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        timeout_at(self.deadline, work(tool))
            .await
            .unwrap_or_else(|_| {
                let failure = tool.failure(&format!(
                    "was still flashing after {}",
                    humantime::format_duration(self.limit)
                ));
                Err(failure.with_detail(
                    "hint: the probe may be hung; if the flash is only slow, raise --flash-timeout",
                ))
            })
    }
}
