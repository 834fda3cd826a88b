//! A command whose output is a board's console.

use std::io;
use std::time::Duration;

use tokio::process::Command;
use tokio::time::timeout;
use ztest_core::judge::Exit;
use ztest_core::text::printable;

use crate::os::{Process, Stream, raw_pty};

const KEPT_OUTPUT: usize = 1024;
/// From closing its output to exiting.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

pub struct ConsoleCommand {
    process: Process,
    stream: Stream,
    /// Its errors come mixed with the console.
    last_output: Vec<u8>,
}

impl ConsoleCommand {
    pub fn start(words: &[String], board_id: &str) -> io::Result<Self> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::NotFound)?;
        let (ours, theirs) = raw_pty()?;
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env("ZTEST_BOARD_ID", board_id)
            .stdin(theirs.try_clone()?)
            .stdout(theirs.try_clone()?)
            .stderr(theirs);
        Ok(Self {
            process: Process::spawn(command, &[])?,
            stream: Stream::new(ours)?,
            last_output: Vec::new(),
        })
    }

    /// It is the command's input as well as its output.
    pub fn terminal(&self) -> &Stream {
        &self.stream
    }

    /// The error completes a sentence that begins with the command.
    pub async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, String> {
        // One that exits well may have left a child to do the work.
        let has_failed = async {
            self.process
                .wait()
                .await
                .is_ok_and(|exit| exit != Exit::Code(0))
        };
        let count = tokio::select! {
            biased;
            read = self.stream.read(buffer) => read.unwrap_or(0),
            true = has_failed => self.stream.read_now(buffer).ok().flatten().unwrap_or(0),
        };
        if count == 0 {
            return Err(self.ending().await);
        }
        self.last_output.extend_from_slice(&buffer[..count]);
        self.last_output
            .drain(..self.last_output.len().saturating_sub(KEPT_OUTPUT));
        Ok(count)
    }

    async fn ending(&mut self) -> String {
        let how = match timeout(EXIT_PATIENCE, self.process.wait()).await {
            Ok(Ok(exit)) => exit.to_string(),
            _ => "closed its output".to_owned(),
        };
        match printable(&self.last_output).trim().lines().next_back() {
            Some(line) => format!("{how}: {line}"),
            None => how,
        }
    }
}
