//! A console that was saved to a file, or comes on standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::thread;

use encoding_rs_io::DecodeReaderBytesBuilder;
use tokio::sync::mpsc;
use ztest_core::error::Error;
use ztest_core::judge::Ending;

use super::{Output, Session};

const CHUNK: usize = 256 * 1024;

pub struct SavedConsole {
    chunks: mpsc::Receiver<io::Result<Vec<u8>>>,
    current: Vec<u8>,
    name: String,
    ending: Ending,
}

impl SavedConsole {
    /// `-` is standard input.
    pub fn open(path: &Path, ending: Ending) -> Self {
        let (sender, chunks) = mpsc::channel(2);
        let (name, path) = (path.display().to_string(), path.to_owned());
        // A thread, so that a signal is heard while a pipe is silent, or has no writer yet.
        thread::spawn(move || {
            let log: Box<dyn Read> = match (path != *"-").then(|| File::open(path)) {
                None => Box::new(io::stdin()),
                Some(Ok(file)) => Box::new(file),
                Some(Err(error)) => return drop(sender.blocking_send(Err(error))),
            };
            let mut log = DecodeReaderBytesBuilder::new()
                .utf8_passthru(true)
                .strip_bom(true)
                .build(log);
            let mut buffer = vec![0; CHUNK];
            loop {
                let chunk = log.read(&mut buffer).map(|count| buffer[..count].to_vec());
                if chunk.as_ref().is_ok_and(Vec::is_empty) || sender.blocking_send(chunk).is_err() {
                    break;
                }
            }
        });
        Self {
            chunks,
            current: Vec::new(),
            name,
            ending,
        }
    }
}

impl Session for SavedConsole {
    /// The log already holds what was typed, and the answers.
    fn send(&mut self, _input: &[u8]) -> Result<(), Error> {
        Ok(())
    }

    async fn read(&mut self) -> Output<'_> {
        match self.chunks.recv().await {
            Some(Ok(chunk)) => {
                self.current = chunk;
                Output::Bytes(&self.current)
            }
            Some(Err(error)) => Output::Ended(Ending::Fault(
                Error::usage(format!("cannot read {}: {error}", self.name)).into(),
            )),
            None => Output::Ended(self.ending.clone()),
        }
    }
}
