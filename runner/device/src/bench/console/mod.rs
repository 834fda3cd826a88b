//! A board's console: a serial port, a TCP connection or a command.

mod command;
mod serial;

use std::io;
use std::time::Duration;

use serialport::{SerialPort, TTYPort};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use ztest_core::error::Error;

use self::command::ConsoleCommand;
use self::serial::Serial;
use super::board::{Board, Port};
use crate::os::Stream;

/// How long a port may be away, as a USB console is after each reset.
pub const ABSENCE: Duration = Duration::from_secs(10);
const BUSY_PATIENCE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(10);
/// A connection that was dropped less long ago is not trusted to stay.
const STEADY: Duration = Duration::from_millis(500);
/// Longer than a USB serial adapter holds bytes back.
const SERIAL_DELAY: Duration = Duration::from_millis(20);
const NETWORK_DELAY: Duration = Duration::from_millis(100);
/// Nothing says when a command has begun to listen, and has passed on what was waiting.
const COMMAND_START: Duration = Duration::from_secs(1);
const DRAIN_LIMIT: Duration = Duration::from_secs(2);

pub struct Line<'a> {
    board: &'a Board,
    port: &'a Port,
    serial: Option<Serial>,
    open: Option<Open>,
    /// From when on an open console passes output on.
    ready_at: Instant,
    absent_since: Option<Instant>,
    dropped_at: Option<Instant>,
    buffer: Vec<u8>,
}

enum Open {
    Serial(TTYPort, Stream),
    Tcp(Stream),
    Command(ConsoleCommand),
}

impl<'a> Line<'a> {
    /// Opens nothing yet.
    pub fn new(board: &'a Board, port: &'a Port) -> Self {
        Self {
            board,
            port,
            serial: None,
            open: None,
            ready_at: Instant::now(),
            absent_since: None,
            dropped_at: None,
            buffer: vec![0; 16 * 1024],
        }
    }

    pub fn port(&self) -> &'a Port {
        self.port
    }

    async fn try_open(&mut self) -> io::Result<()> {
        self.open = Some(match self.port {
            Port::Serial(path) => {
                // What device it is can be learnt only once it is there.
                let serial = match &mut self.serial {
                    Some(serial) => serial,
                    unseen => unseen.insert(Serial::at(path)?),
                };
                let (tty, stream) = serial.open(self.board)?;
                Open::Serial(tty, stream)
            }
            Port::Tcp(address) => {
                let socket = timeout(ABSENCE, TcpStream::connect(address)).await??;
                Open::Tcp(Stream::new(socket.into_std()?)?)
            }
            Port::Command(words) => {
                self.ready_at = Instant::now() + COMMAND_START;
                Open::Command(ConsoleCommand::start(words, &self.board.id)?)
            }
        });
        Ok(())
    }

    /// Waits up to `patience` for a port that is absent. One that is busy is always given a moment,
    /// since its last holder may be dying, or ModemManager looking at it.
    pub async fn open(&mut self, patience: Duration) -> Result<(), Error> {
        let started = *self.absent_since.get_or_insert_with(Instant::now);
        while self.open.is_none() {
            let Err(error) = self.try_open().await else {
                break;
            };
            let patience = if error.kind() == io::ErrorKind::ResourceBusy {
                patience.max(BUSY_PATIENCE)
            } else {
                patience
            };
            if started.elapsed() >= patience || matches!(self.port, Port::Command(_)) {
                return Err(self.cannot_open(&error));
            }
            sleep(RETRY).await;
        }
        self.absent_since = None;
        Ok(())
    }

    fn cannot_open(&self, error: &io::Error) -> Error {
        let port = self.port;
        match (port, error.kind()) {
            (Port::Serial(_), io::ErrorKind::NotFound) => self.unplugged(),
            (Port::Serial(_), io::ErrorKind::PermissionDenied) => {
                Error::bench(format!("no permission to open the console {port}"))
                    .with_hint("join the group that owns it (dialout or uucp) and log in again")
            }
            (Port::Serial(_), io::ErrorKind::ResourceBusy) => {
                Error::bench(format!("the console {port} is in use by another program"))
                    .with_hint("close any terminal program that has it")
            }
            _ => Error::bench(format!("cannot open the console {port}: {error}")),
        }
    }

    fn unplugged(&self) -> Error {
        Error::bench(format!("the console {} is unplugged", self.port)).with_hint("check its cable; if the firmware itself serves the port, set `flash_before` in the map")
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// What is wrong, if the console is away now or has only just come back.
    pub fn absence(&self) -> Option<Error> {
        let is_away =
            self.open.is_none() || self.dropped_at.is_some_and(|at| at.elapsed() < STEADY);
        is_away.then(|| match self.port {
            Port::Tcp(_) => {
                Error::bench(format!("the console {} does not stay connected", self.port))
                    .with_hint("its server may be down, or have another client")
            }
            _ => self.unplugged(),
        })
    }

    pub fn close(&mut self) {
        self.open = None;
    }

    /// Follows a port that vanishes and returns. Nothing is lost if the future is dropped.
    pub async fn read(&mut self) -> Result<&[u8], Error> {
        loop {
            let count = match &mut self.open {
                Some(Open::Serial(_, stream) | Open::Tcp(stream)) => {
                    stream.read(&mut self.buffer).await.unwrap_or(0)
                }
                Some(Open::Command(command)) => {
                    let read = command.read(&mut self.buffer).await;
                    read.map_err(|how| {
                        Error::bench(format!("the console command {} {how}", self.port))
                    })?
                }
                None => {
                    sleep(RETRY).await;
                    self.open(ABSENCE).await?;
                    continue;
                }
            };
            if count > 0 {
                return Ok(&self.buffer[..count]);
            }
            // Keeping the dead descriptor would push the device to a new name.
            self.close();
            self.dropped_at = Some(Instant::now());
        }
    }

    pub fn send(&self, input: &[u8]) -> Result<(), Error> {
        let stream = match &self.open {
            Some(Open::Serial(_, stream) | Open::Tcp(stream)) => stream,
            Some(Open::Command(command)) => command.terminal(),
            // The input is lost, as on a wire. Reading reports a port that stays away.
            None => return Ok(()),
        };
        stream.write_now(input).map_err(|error| {
            Error::bench(format!(
                "cannot type into the console {}: {error}",
                self.port
            ))
        })
    }

    /// Starts the wait for an absent port afresh: while the board was held, it could not come back.
    pub fn expect_return(&mut self) {
        self.absent_since = None;
    }

    /// How long output may be on its way.
    fn delay(&self) -> Duration {
        match self.port {
            Port::Serial(_) => SERIAL_DELAY,
            Port::Tcp(_) | Port::Command(_) => NETWORK_DELAY,
        }
    }

    /// By then a console that is open now has passed on what was waiting.
    pub fn backlog_ends(&self) -> Instant {
        self.ready_at.max(Instant::now() + self.delay())
    }

    /// Drops what is waiting and what is on its way. False if the console does not fall quiet.
    pub async fn drain(&mut self) -> Result<bool, Error> {
        let limit = self.ready_at.max(Instant::now()) + DRAIN_LIMIT;
        while let Ok(read) = timeout_at(self.backlog_ends(), self.read()).await {
            read?;
            if Instant::now() > limit {
                return Ok(false);
            }
            tokio::task::coop::consume_budget().await;
        }
        Ok(true)
    }

    /// Asserts or releases a reset that is wired to RTS, with DTR low so that an ESP32 boots its image.
    pub fn hold_in_reset(&mut self, held: bool) {
        if let Some(Open::Serial(tty, _)) = &mut self.open {
            let result = tty
                .write_data_terminal_ready(false)
                .and_then(|()| tty.write_request_to_send(held));
            tracing::debug!("RTS to {held}: {result:?}");
        }
    }
}
