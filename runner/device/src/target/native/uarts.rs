//! Finds the console among a native program's pty UARTs, when it is not on standard output.

use std::future::pending;
use std::path::Path;

use memchr::{memchr_iter, memmem};

use crate::os::Stream;
use ztest_core::judge::find_beginning;

const ANNOUNCEMENT: &[u8] = b" connected to pseudotty: ";
/// Searching stops after this much output. UARTs are announced before the banner.
const SEARCH_LIMIT: usize = 64 * 1024;

/// The console is where a banner or a suite shows first. Standard output wins a tie.
#[derive(Default)]
pub struct Uarts {
    early_stdout: Vec<u8>,
    announced: usize,
    /// Each UART, and its output while it is not known to be the console.
    candidates: Vec<(Stream, Vec<u8>)>,
    is_decided: bool,
}

impl Uarts {
    pub fn watch_stdout(&mut self, bytes: &[u8]) {
        if self.is_decided || self.early_stdout.len() > SEARCH_LIMIT {
            return;
        }
        self.early_stdout.extend_from_slice(bytes);
        if find_beginning(&self.early_stdout).is_some() {
            *self = Self {
                is_decided: true,
                ..Self::default()
            };
            return;
        }
        let paths = memmem::find_iter(&self.early_stdout, ANNOUNCEMENT).filter_map(|at| {
            let rest = &self.early_stdout[at + ANNOUNCEMENT.len()..];
            str::from_utf8(&rest[..memchr::memchr(b'\n', rest)?]).ok()
        });
        for path in paths.skip(self.announced).map(str::trim) {
            self.announced += 1;
            let is_pty = path
                .strip_prefix("/dev/pts/")
                .is_some_and(|number| number.parse::<u32>().is_ok());
            match is_pty.then(|| Stream::open_terminal(Path::new(path))) {
                Some(Ok(uart)) => self.candidates.push((uart, Vec::new())),
                other => tracing::debug!(
                    "cannot read the UART at {path}: {:?}",
                    other.and_then(Result::err)
                ),
            }
        }
    }

    /// The UART that has turned out to be the console, if one has.
    pub fn console(&self) -> Option<&Stream> {
        let (uart, _) = self.candidates.first()?;
        self.is_decided.then_some(uart)
    }

    pub fn is_listening(&self) -> bool {
        !self.candidates.is_empty()
    }

    pub async fn readable(&self) {
        match self.candidates.as_slice() {
            [] => pending().await,
            [(uart, _)] => drop(uart.readable().await),
            // Rare and brief: several UARTs, none of which has yet shown itself.
            _ => tokio::time::sleep(std::time::Duration::from_millis(1)).await,
        }
    }

    /// Console output that is waiting, if there is any. `has_exited` says that no more will come.
    pub fn read_now(&mut self, buffer: &mut [u8], has_exited: bool) -> Vec<u8> {
        self.candidates.retain_mut(|(uart, output)| {
            while output.len() < 16 * SEARCH_LIMIT {
                match uart.read_now(buffer) {
                    Ok(Some(0)) | Err(_) => return !output.is_empty(),
                    Ok(Some(count)) => output.extend_from_slice(&buffer[..count]),
                    Ok(None) => break,
                }
            }
            true
        });
        if !self.is_decided {
            self.decide(has_exited);
        }
        match self.candidates.first_mut() {
            Some((_, output)) if self.is_decided => std::mem::take(output),
            _ => Vec::new(),
        }
    }

    fn decide(&mut self, has_exited: bool) {
        // By a UART's second line, a back end on standard output has printed the first one.
        let is_console = |(_, output): &(Stream, Vec<u8>)| {
            find_beginning(output)
                .is_some_and(|at| has_exited || memchr_iter(b'\n', &output[at..]).nth(1).is_some())
        };
        if let Some(console) = self.candidates.iter().position(is_console) {
            self.candidates = vec![self.candidates.swap_remove(console)];
            self.is_decided = true;
        }
    }
}
