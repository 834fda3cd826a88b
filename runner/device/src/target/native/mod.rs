//! Runs an image as a program on this machine: native_sim, unit_testing, or a wrapper script.

pub mod arguments;
mod environment;
pub mod host;
mod listing;
mod uarts;

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use tokio::process::Command;
use tokio::time::{Instant, sleep_until};
use ztest_core::error::Error;
use ztest_core::judge::{Ending, Exit};
use ztest_zephyr::image::Image;

pub use self::environment::command_for;
pub use self::listing::list_cases;
use self::uarts::Uarts;
use super::{Output, Session};
use crate::os::{Keyboard, Process, Stream, raw_pty};

/// How long a descendant, such as a wrapper's `tee`, may go on printing after the program exits.
const LINGER: Duration = Duration::from_millis(100);

pub struct Program {
    process: Option<Process>,
    /// Standard output and error together, in order. None after their end.
    output: Option<Stream>,
    keyboard: Keyboard,
    uarts: Uarts,
    exit: Option<(Exit, Instant)>,
    buffer: Vec<u8>,
    from_uart: Vec<u8>,
}

impl Program {
    pub fn start(image: &Image, arguments: &[OsString]) -> Result<Self, Error> {
        Self::spawn(image, arguments).map_err(|error| {
            let path = image.file.display();
            match error.kind() {
                io::ErrorKind::NotFound => Error::usage(format!(
                    "cannot start {path}: the interpreter on its #! line was not found"
                ))
                .with_hint("check that line, and that it does not end in CRLF"),
                _ => Error::bench(format!("cannot start {path}: {error}")),
            }
        })
    }

    fn spawn(image: &Image, arguments: &[OsString]) -> io::Result<Self> {
        // unit_testing's programs buffer a pipe, and would lose their output in a crash.
        let (ours, theirs): (OwnedFd, OwnedFd) =
            if image.elf.is_some() && !arguments::can_select(image) {
                raw_pty()?
            } else {
                io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?
            };
        let (keyboard, stdin) = Keyboard::new(image.settings.takes_input())?;
        let mut command = Command::from(command_for(image)?);
        command
            .args(arguments)
            .stdin(stdin)
            .stderr(theirs.try_clone()?)
            .stdout(theirs);
        let process = match arguments::can_select(image) {
            true => Process::spawn_talkative(command)?,
            false => Process::spawn(command, &[])?,
        };
        Ok(Self {
            process: Some(process),
            output: Some(Stream::new(ours)?),
            keyboard,
            uarts: Uarts::default(),
            exit: None,
            buffer: vec![0; 64 * 1024],
            from_uart: Vec::new(),
        })
    }

    /// None once it has exited.
    pub fn pid(&self) -> Option<u32> {
        self.process.as_ref()?.id()
    }

    /// The signal that killed it, if that was its own doing.
    pub fn fatal_signal(&self) -> Option<i32> {
        use nix::libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
        match self.exit? {
            (Exit::Signal(signal @ (SIGSEGV | SIGBUS | SIGFPE | SIGILL | SIGABRT)), _) => {
                Some(signal)
            }
            _ => None,
        }
    }

    pub async fn stop(self) {
        if let Some(process) = self.process {
            process.stop().await;
        }
    }

    async fn next(&mut self) -> io::Result<Output<'_>> {
        loop {
            if let Some(output) = &self.output {
                match output.read_now(&mut self.buffer)? {
                    Some(0) => self.output = None,
                    Some(count) => {
                        self.uarts.watch_stdout(&self.buffer[..count]);
                        if self.uarts.is_listening() {
                            // A sanitizer's report must follow the `START` line that the UART holds.
                            let report = self.buffer[..count].to_vec();
                            self.from_uart = self.uarts.read_now(&mut self.buffer, false);
                            self.from_uart.extend(report);
                            return Ok(Output::Bytes(&self.from_uart));
                        }
                        return Ok(Output::Bytes(&self.buffer[..count]));
                    }
                    None => {}
                }
            }
            self.from_uart = self.uarts.read_now(&mut self.buffer, self.exit.is_some());
            if !self.from_uart.is_empty() {
                return Ok(Output::Bytes(&self.from_uart));
            }
            match self.exit {
                Some((exit, at)) if self.output.is_none() || at.elapsed() >= LINGER => {
                    self.process = None;
                    return Ok(Output::Ended(Ending::Exited(exit)));
                }
                _ => self.wait_for_news().await?,
            }
        }
    }

    async fn wait_for_news(&mut self) -> io::Result<()> {
        let (output, process, exited_at) = (
            self.output.as_ref(),
            self.process.as_mut(),
            self.exit.map(|(_, at)| at),
        );
        tokio::select! {
            Some(ready) = async { Some(output?.readable().await) } => ready?,
            () = self.uarts.readable() => {}
            Some(exit) = async { Some(process?.wait().await) }, if exited_at.is_none() => self.exit = Some((exit?, Instant::now())),
            () = sleep_until(exited_at.unwrap_or_else(Instant::now) + LINGER), if exited_at.is_some() => {}
        }
        Ok(())
    }
}

impl Session for Program {
    fn send(&mut self, input: &[u8]) -> Result<(), Error> {
        let sent = match self.uarts.console() {
            Some(uart) => uart.write_now(input),
            None => self.keyboard.send(input),
        };
        sent.map_err(|error| Error::bench(format!("cannot type into the program: {error}")))
    }

    async fn read(&mut self) -> Output<'_> {
        self.next().await.unwrap_or_else(|error| {
            Output::Ended(Ending::Fault(
                Error::bench(format!("cannot read the program's output: {error}")).into(),
            ))
        })
    }
}
