//! A board's console: a serial port, a TCP connection or a command.

mod serial;

use std::io;
use std::time::Duration;

use serialport::{SerialPort, TTYPort};
use tokio::net::TcpStream;
use tokio::process::Command;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use self::serial::Serial;
use super::board::{Board, Port};
use super::fault;
use crate::os::{Process, Stream, raw_pty};
use crate::record::Failure;

/// How long a port may be away, as a USB console is after each reset.
pub const ABSENCE: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(10);
/// Longer than a USB serial adapter holds bytes back.
const DRAINED: Duration = Duration::from_millis(20);
const DRAIN_LIMIT: Duration = Duration::from_secs(2);

pub struct Line<'a> {
    board: &'a Board,
    port: &'a Port,
    serial: Option<Serial>,
    open: Option<Open>,
    absent_since: Option<Instant>,
    buffer: Vec<u8>,
}

struct Open {
    stream: Stream,
    tty: Option<TTYPort>,
    process: Option<Process>,
}

impl<'a> Line<'a> {
    /// Opens nothing yet.
    pub fn new(board: &'a Board, port: &'a Port) -> Self {
        let serial = if let Port::Serial(path) = port {
            Some(Serial::new(path))
        } else {
            None
        };
        Self {
            board,
            port,
            serial,
            open: None,
            absent_since: None,
            buffer: vec![0; 16 * 1024],
        }
    }

    async fn try_open(&mut self) -> io::Result<()> {
        self.open = Some(match (self.port, &self.serial) {
            (Port::Tcp(address), _) => {
                let socket = timeout(ABSENCE, TcpStream::connect(address)).await??;
                Open {
                    stream: Stream::new(socket.into_std()?)?,
                    tty: None,
                    process: None,
                }
            }
            (Port::Command(words), _) => {
                let (ours, theirs) = raw_pty()?;
                let mut command = Command::new(words.first().ok_or(io::ErrorKind::NotFound)?);
                command
                    .args(&words[1..])
                    .env("ZTEST_BOARD_ID", &self.board.id);
                command
                    .stdin(theirs.try_clone()?)
                    .stdout(theirs.try_clone()?)
                    .stderr(theirs);
                Open {
                    process: Some(Process::spawn(command, &[])?),
                    stream: Stream::new(ours)?,
                    tty: None,
                }
            }
            (Port::Serial(_), serial) => {
                let (tty, stream) = serial
                    .as_ref()
                    .ok_or(io::ErrorKind::NotFound)?
                    .open(self.board)?;
                Open {
                    stream,
                    tty: Some(tty),
                    process: None,
                }
            }
        });
        self.absent_since = None;
        Ok(())
    }

    /// Waits up to `patience` for a port that is absent. One that is busy is always given a moment,
    /// since its last holder may be dying, or ModemManager looking at it.
    pub async fn open(&mut self, patience: Duration) -> Result<(), Failure> {
        let started = *self.absent_since.get_or_insert_with(Instant::now);
        while self.open.is_none() {
            let Err(error) = self.try_open().await else {
                break;
            };
            let patience = if error.kind() == io::ErrorKind::ResourceBusy {
                patience.max(DRAIN_LIMIT)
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

    fn cannot_open(&self, error: &io::Error) -> Failure {
        let port = self.port;
        fault(match (port, error.kind()) {
            (Port::Serial(_), io::ErrorKind::NotFound) => return self.unplugged(),
            (Port::Serial(_), io::ErrorKind::PermissionDenied) => {
                format!(
                    "no permission to open the console {port}\nhint: join the group that owns it (dialout or uucp) and log in again"
                )
            }
            (Port::Serial(_), io::ErrorKind::ResourceBusy) => format!(
                "the console {port} is in use by another program\nhint: close any terminal program that has it"
            ),
            _ => format!("cannot open the console {port}: {error}"),
        })
    }

    pub fn unplugged(&self) -> Failure {
        fault(format!(
            "the console {} is unplugged\nhint: check its cable; if the firmware itself serves the port, set `flash_before` in the map",
            self.port
        ))
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Follows a port that vanishes and returns. Nothing is lost if the future is dropped.
    pub async fn read(&mut self) -> Result<&[u8], Failure> {
        loop {
            if self.open.is_none() {
                sleep(RETRY).await;
                self.open(ABSENCE).await?;
            }
            let Some(open) = &mut self.open else { continue };
            match open.stream.read(&mut self.buffer).await {
                Ok(count) if count > 0 => return Ok(&self.buffer[..count]),
                _ => match &mut open.process {
                    Some(process) => {
                        let exit = timeout(DRAIN_LIMIT, process.wait())
                            .await
                            .ok()
                            .and_then(Result::ok);
                        return Err(fault(format!(
                            "the console command {} {}",
                            self.port,
                            exit.map_or("closed its output".to_owned(), |exit| exit.to_string())
                        )));
                    }
                    // Keeping the dead descriptor would push the device to a new name.
                    None => self.open = None,
                },
            }
        }
    }

    /// Starts the wait for an absent port afresh: while the board was held, it could not come back.
    pub fn expect_return(&mut self) {
        self.absent_since = None;
    }

    /// Drops what is waiting and what is on its way. False if the console does not fall quiet.
    pub async fn drain(&mut self) -> Result<bool, Failure> {
        let limit = Instant::now() + DRAIN_LIMIT;
        while let Ok(read) = timeout_at(Instant::now() + DRAINED, self.read()).await {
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
        if let Some(tty) = self.open.as_mut().and_then(|open| open.tty.as_mut()) {
            let result = tty
                .write_data_terminal_ready(false)
                .and_then(|()| tty.write_request_to_send(held));
            tracing::debug!("RTS to {held}: {result:?}");
        }
    }
}
