//! A running flasher or script.

use std::fs::File;
use std::io::{self, PipeWriter, Read, Seek, Write};
use std::os::fd::RawFd;
use std::process::Stdio;
use std::time::Duration;

use memchr::memmem;
use tempfile::NamedTempFile;
use tokio::process::Command;
use tokio::time::timeout;
use ztest_core::error::Error;
use ztest_core::judge::Exit;
use ztest_core::text::{printable, shell_line, shortened};

use super::{SCRIPT_FILE, Step, gate};
use crate::os::{Process, Stream, home_dir};

const KEPT_OUTPUT: usize = 64 * 1024;
const SHOWN_LINES: usize = 15;
/// Time for the tool to turn the chip's debug logic off. A real board cannot sleep while it is on.
const DETACH: Duration = Duration::from_millis(500);

pub struct Tool {
    step: Step,
    process: Process,
    stream: Option<Stream>,
    stdin: Option<PipeWriter>,
    /// Its latest output that has not been consumed yet.
    output: Vec<u8>,
    /// The probe worker's standard error. It is kept apart because standard output carries RTT.
    errors: Option<File>,
    _script: Option<NamedTempFile>,
}

impl Tool {
    /// The tool inherits the descriptors in `locks`, so the board stays locked while it runs.
    pub fn start(step: &Step, locks: &[RawFd]) -> Result<Self, Error> {
        Self::spawn(step, locks).map_err(|error| {
            Error::bench(format!(
                "{} cannot be started: {error}",
                step.program.display()
            ))
        })
    }

    fn spawn(step: &Step, locks: &[RawFd]) -> io::Result<Self> {
        let mut command = Command::new(&step.program);
        let mut script = None;
        for argument in &step.arguments {
            match step.script.as_ref().filter(|_| argument == SCRIPT_FILE) {
                Some(text) => {
                    let file = script.insert(NamedTempFile::new()?);
                    file.write_all(text.as_bytes())?;
                    command.arg(file.path())
                }
                None => command.arg(argument),
            };
        }
        command
            .envs(home_dir().map(|home| ("HOME", home)))
            .envs(step.env.iter().cloned());

        let (ours, theirs) = io::pipe()?;
        let errors = step.is_worker.then(tempfile::tempfile).transpose()?;
        command.stderr(match &errors {
            Some(file) => Stdio::from(file.try_clone()?),
            None => theirs.try_clone()?.into(),
        });
        // With no input, a tool that would ask a question fails instead.
        let (input, stdin) = step.is_gated.then(io::pipe).transpose()?.unzip();
        command
            .stdout(theirs)
            .stdin(input.map_or(Stdio::null(), Stdio::from));
        let process = Process::spawn(command, locks)?;
        Ok(Self {
            step: step.clone(),
            process,
            stream: Some(Stream::new(ours)?),
            stdin,
            output: Vec::new(),
            errors,
            _script: script,
        })
    }

    pub fn output(&self) -> &[u8] {
        &self.output
    }

    /// Waits for more output, or for the exit once all output has been read.
    async fn advance(&mut self) -> Result<Option<Exit>, Error> {
        let mut buffer = [0; 4096];
        let stream = self.stream.as_ref();
        let exit = tokio::select! {
            biased;
            Some(read) = async { Some(stream?.read(&mut buffer).await) } => read.map(|count| (count, None)),
            // Do not wait for the end of the pipe, since a daemon that the tool
            // started may keep it open.
            exit = self.process.wait() => exit.and_then(|exit| {
                let last = stream.map(|stream| stream.read_now(&mut buffer)).transpose()?.flatten().unwrap_or(0);
                Ok((last, (last == 0).then_some(exit)))
            }),
        };
        let (count, exit) = exit.map_err(|error| {
            Error::bench(format!("cannot follow {}: {error}", self.step.name()))
        })?;
        if count == 0 {
            self.stream = None;
        }
        self.output
            .drain(..self.output.len().saturating_sub(KEPT_OUTPUT));
        self.output.extend_from_slice(&buffer[..count]);
        tokio::task::coop::consume_budget().await;
        Ok(exit)
    }

    pub async fn finish(&mut self) -> Result<(), Error> {
        loop {
            let Some(exit) = self.advance().await? else {
                continue;
            };
            let admits = |phrase: &&str| memmem::find(&self.output, phrase.as_bytes()).is_some();
            return match exit {
                Exit::Code(0) if !self.step.failure_phrases.iter().any(admits) => Ok(()),
                Exit::Code(0) => Err(self.failure("reported a failure")),
                exit => Err(self.failure(&exit.to_string())),
            };
        }
    }

    /// Waits for a line of the gate protocol, and returns what came before it.
    async fn until(&mut self, word: &str) -> Result<Vec<u8>, Error> {
        let line = format!("{word}\n");
        loop {
            if let Some(at) = memmem::find(&self.output, line.as_bytes()) {
                return Ok(self.output.drain(..at + line.len()).collect());
            }
            if let Some(exit) = self.advance().await? {
                return Err(self.failure(&exit.to_string()));
            }
        }
    }

    /// Waits until the board is held in reset. True if the image was there already.
    pub async fn until_held(&mut self) -> Result<bool, Error> {
        Ok(memmem::find(&self.until(gate::HELD).await?, gate::UNCHANGED.as_bytes()).is_some())
    }

    pub async fn release(&mut self) -> Result<(), Error> {
        // If the tool has exited, the wait below reports why.
        let _ = self.stdin.as_mut().map(|stdin| stdin.write_all(b"\n"));
        self.until(gate::RELEASED).await.map(drop)
    }

    /// The probe worker's RTT bytes. Nothing is lost if the future is dropped.
    pub async fn read(&mut self) -> Result<Vec<u8>, Error> {
        while self.output.is_empty() {
            if let Some(exit) = self.advance().await? {
                return Err(self.failure(&exit.to_string()));
            }
        }
        Ok(std::mem::take(&mut self.output))
    }

    pub async fn dismiss(mut self) {
        if self.stdin.take().is_some() {
            let _ = timeout(DETACH, self.finish()).await;
        }
        self.process.stop().await;
    }

    /// `what` completes a sentence that begins with the tool's name.
    pub fn failure(&mut self, what: &str) -> Error {
        let mut said = self.output.clone();
        if let Some(errors) = &mut self.errors {
            said.clear();
            let _ = errors.rewind().and_then(|()| errors.read_to_end(&mut said));
        }
        let said = printable(&said);
        let lines: Vec<_> = said
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty())
            .collect();
        if let Some(own) = lines
            .last()
            .filter(|_| self.step.is_worker)
            .and_then(|line| serde_json::from_str(line).ok())
        {
            return own;
        }
        let is_error = |line: &&&str| {
            line.to_lowercase().contains("error")
                || self
                    .step
                    .failure_phrases
                    .iter()
                    .any(|phrase| line.contains(phrase))
        };
        let why = lines
            .iter()
            .find(is_error)
            .or(lines.last())
            .map_or(String::new(), |line| {
                format!(": {}", shortened(line.trim(), 300))
            });
        let mut failure = Error::bench(format!("{} {what}{why}", self.step.name()));
        if !self.step.is_worker {
            let command = shell_line(self.step.words());
            ztest_core::withheld::quoted_command(&command);
            failure = failure.with_detail(format!("command: {command}"));
        }
        if let Some(hint) = &self.step.failure_hint {
            failure = failure.with_hint(hint);
        }
        lines[lines.len().saturating_sub(SHOWN_LINES)..]
            .iter()
            .fold(failure, |failure, line| {
                failure.with_detail(format!("| {}", shortened(line, 300)))
            })
    }
}
