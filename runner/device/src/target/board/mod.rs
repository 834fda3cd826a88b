//! Runs an image on a board.

mod boot;
mod early_output;
mod listener;

use std::future::pending;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use ztest_core::error::{Error, ErrorKind};
use ztest_core::judge::Ending;
use ztest_core::record::{Failure, FailureKind};
use ztest_core::text::{printable, shortened};

pub use self::boot::{Booted, Booting};
pub use self::early_output::EarlyOutput;
use self::early_output::LAST_MOMENTS;
use self::listener::Candidate;
use super::{Output, Session};
use crate::bench::board::{Board, Port};
use crate::bench::console::Line;
use crate::bench::flasher::tool::Tool;
use crate::bench::usb;
use ztest_core::judge::find_beginning;

/// Output is looked at for noise until a beginning shows, or up to this many bytes.
const OPENING: usize = 64 * 1024;
/// Fewer bytes than this may be a glitch at reset.
const MIN_NOISE: usize = 24;
/// A boot ROM at another baud rate is followed by the image's own output sooner than this.
const NOISE_PATIENCE: Duration = Duration::from_secs(2);

/// The processes that stay until the test ends.
#[derive(Default)]
struct Tools {
    /// What started the image, and passes on RTT.
    gate: Option<Tool>,
    /// With `flash_with_test`. Its failure is the bench's.
    flasher: Option<Tool>,
    /// Whatever the post-flash script left running.
    script: Option<Tool>,
}

pub struct BoardConsole<'a> {
    board: &'a Board,
    /// None for RTT, which comes through the tool.
    line: Option<Line<'a>>,
    tools: Tools,
    early: EarlyOutput,
    current: Vec<u8>,
    /// None once it is clear that the console works.
    opening: Option<Vec<u8>>,
    boot_limit: Duration,
    started: Instant,
    last_output: Instant,
    /// Why probe-rs did not reset the board after a flasher that starts the image itself.
    why_not_reset: Option<String>,
}

impl<'a> BoardConsole<'a> {
    fn new(
        board: &'a Board,
        console: Candidate<'a>,
        tools: Tools,
        started: Instant,
        boot_limit: Duration,
    ) -> Self {
        let Candidate { mut line, early } = console;
        line.iter_mut().for_each(Line::expect_return);
        let (now, heard) = (Instant::now(), early.withheld().to_vec());
        let mut console = Self {
            board,
            line,
            tools,
            early,
            current: Vec::new(),
            opening: Some(Vec::new()),
            boot_limit,
            started,
            last_output: now,
            why_not_reset: None,
        };
        console.look_at(&heard);
        console
    }

    fn not_reset_because(self, why_not_reset: Option<String>) -> Self {
        Self {
            why_not_reset,
            ..self
        }
    }

    fn look_at(&mut self, bytes: &[u8]) {
        self.last_output = Instant::now();
        if let Some(opening) = &mut self.opening {
            opening.extend_from_slice(
                &bytes[..bytes.len().min(OPENING.saturating_sub(opening.len()))],
            );
            if find_beginning(opening).is_some() || opening.len() == OPENING && !is_noise(opening) {
                self.opening = None;
            }
        }
    }

    /// When to give up on a console that has not shown the start of a run.
    fn doubt_ends(&self) -> Option<Instant> {
        let limit = self.started + self.boot_limit;
        match &self.opening {
            Some(opening) if is_noise(opening) => {
                Some(limit.min(self.last_output + NOISE_PATIENCE))
            }
            Some(opening) if opening.len() < MIN_NOISE => Some(limit),
            _ => self.early.is_in_doubt().then_some(limit),
        }
    }

    /// What is wrong with a console that has not shown the start of a run.
    fn diagnosis(&self) -> Option<Failure> {
        self.doubt_ends()?;
        if let Some(absence) = self.line.as_ref().and_then(Line::absence) {
            return Some(absence.into());
        }
        let port = self.line.as_ref().map(Line::port);
        let port = port.map_or("RTT".to_owned(), Port::to_string);
        Some(match &self.opening {
            Some(opening) if is_noise(opening) => Error::bench(format!(
                "the console {port} shows only noise, as it does at a wrong baud rate"
            ))
            .with_hint(format!(
                "it is read at {} baud; set --baud, or `baud` in the map, to the firmware's rate",
                self.board.baud
            ))
            .into(),
            Some(opening) if opening.len() < MIN_NOISE => self.silence(),
            _ => self.unproved(),
        })
    }

    fn silence(&self) -> Failure {
        let heard: Vec<_> = match self.line {
            Some(_) => self.board.ports().map(Port::to_string).collect(),
            None => vec!["RTT".to_owned()],
        };
        let mut failure = Failure::new(FailureKind::Timeout, format!("the board is silent after a good flash: {} showed no output in {:.1}s", heard.join(" and "), self.started.elapsed().as_secs_f64())).with_hint("the image may crash before its console is up, or need a bootloader; or its console is another port, or DTR or RTS holds it in reset");
        if let (Some(Port::Serial(path)), []) = (&self.board.port, &self.board.other_ports[..]) {
            for other in usb::siblings(path, &usb::ports()) {
                let other = other.stable_path();
                let hint = format!("the same USB device also has {}", other.display());
                failure = failure.with_hint(hint);
            }
        }
        failure
    }

    fn unproved(&self) -> Failure {
        let mut failure = Failure::new(FailureKind::Incomplete, format!("the console shows no boot since the flasher's last {LAST_MOMENTS:?}, so its output may be an earlier image's")).with_hint("the new image may crash before its console is up; if not, name the board's probe and chip, or reset the board in the map's post_flash_script");
        if let Some(why) = &self.why_not_reset {
            failure = failure.with_detail(format!("probe-rs did not reset the board: {why}"));
        }
        failure.with_detail(shortened(printable(self.early.withheld()).trim(), 2000))
    }

    async fn next(&mut self) -> Result<&[u8], Failure> {
        loop {
            self.current = self.early.take();
            if !self.current.is_empty() {
                return Ok(&self.current);
            }
            let doubt_ends = self.doubt_ends();
            let Tools { gate, flasher, .. } = &mut self.tools;
            let from_console = async {
                match (&mut self.line, gate) {
                    (Some(line), _) => line.read().await.map(<[u8]>::to_vec),
                    (None, Some(gate)) => gate.read().await,
                    (None, None) => pending().await,
                }
            };
            let bytes = tokio::select! {
                biased;
                read = from_console => Some(read?),
                Some(Err(failure)) = async { Some(flasher.as_mut()?.finish().await) } => return Err(failure.into()),
                () = sleep_until(doubt_ends.unwrap_or(self.started)), if doubt_ends.is_some() => None,
            };
            let is_given_up =
                bytes.is_none() || self.started.elapsed() > self.boot_limit + NOISE_PATIENCE;
            if let Some(bytes) = bytes {
                self.look_at(&bytes);
                self.early.push(&bytes, Instant::now());
                tokio::task::coop::consume_budget().await;
            }
            if let Some(failure) = is_given_up.then(|| self.diagnosis()).flatten() {
                return Err(failure);
            }
        }
    }

    /// What is wrong, if the port has vanished and not come back.
    pub fn lost_port(&self) -> Option<Failure> {
        let line = self.line.as_ref().filter(|line| !line.is_open())?;
        line.absence().map(Failure::from)
    }

    pub async fn close(self) {
        drop(self.line);
        let Tools {
            gate,
            flasher,
            script,
        } = self.tools;
        for tool in [gate, flasher, script].into_iter().flatten() {
            tool.dismiss().await;
        }
    }
}

fn is_noise(bytes: &[u8]) -> bool {
    let is_odd = |c: &char| *c == char::REPLACEMENT_CHARACTER;
    bytes.len() >= MIN_NOISE && printable(bytes).chars().filter(is_odd).count() * 4 > bytes.len()
}

impl Session for BoardConsole<'_> {
    fn send(&mut self, input: &[u8]) -> Result<(), Error> {
        match &self.line {
            Some(line) => line.send(input),
            None => Err(Error::new(
                ErrorKind::Unsupported,
                "ztest-runner cannot type into an RTT console",
            )),
        }
    }

    async fn read(&mut self) -> Output<'_> {
        self.next().await.map_or_else(
            |failure| Output::Ended(Ending::Fault(failure)),
            Output::Bytes,
        )
    }

    fn explain_timeout(&self) -> Option<Failure> {
        let absence = self.line.as_ref().and_then(Line::absence);
        absence.map(Failure::from).or_else(|| self.diagnosis())
    }
}
