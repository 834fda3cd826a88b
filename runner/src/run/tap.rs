//! Copies a test's raw console to its log file, the screen and the coverage files.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use tokio::sync::OwnedSemaphorePermit;
use ztest_core::error::Error;

use super::coverage::Coverage;
use super::events::Progress;
use super::quota::{LIMITS, Quota, Share};

/// On the screen each line may get the image's name before it.
const LABEL_BYTES: usize = 100;

pub struct Tap<'a> {
    pub progress: Progress<'a>,
    /// None if the console is not shown, or has reached its limit on the screen.
    screen_room: Option<Share<'a>>,
    log: Option<Log<'a>>,
    coverage: Option<Coverage<'a>>,
    /// The test's `--jobs` slot, if it can be released while waiting for output after a pass.
    pub idle_slot: Option<OwnedSemaphorePermit>,
}

struct Log<'a> {
    path: PathBuf,
    file: io::Result<BufWriter<File>>,
    room: Option<Share<'a>>,
    written: u64,
}

impl<'a> Tap<'a> {
    pub fn new(
        progress: Progress<'a>,
        log_path: Option<PathBuf>,
        coverage: Option<Coverage<'a>>,
        quota: &'a Quota,
    ) -> Self {
        let log = log_path.map(|path| Log {
            file: File::create(&path).map(BufWriter::new),
            path,
            room: Some(quota.share()),
            written: 0,
        });
        Self {
            screen_room: progress.wants_console().then(|| quota.share()),
            progress,
            log,
            coverage,
            idle_slot: None,
        }
    }

    pub fn copy(&mut self, bytes: &[u8]) {
        let on_screen = || bytes.len() + LABEL_BYTES * memchr::memchr_iter(b'\n', bytes).count();
        write_within(&mut self.screen_room, on_screen, bytes, |bytes| {
            self.progress.console(bytes)
        });
        if let Some(coverage) = &mut self.coverage {
            coverage.feed(bytes);
        }
        if let Some(Log {
            file,
            room,
            written,
            ..
        }) = &mut self.log
        {
            let write = |bytes: &[u8]| {
                *written += bytes.len() as u64;
                if let Ok(Err(error)) = file.as_mut().map(|file| file.write_all(bytes)) {
                    *file = Err(error);
                }
            };
            write_within(room, || bytes.len(), bytes, write);
        }
    }

    /// How long the console file is so far.
    pub fn logged_bytes(&self) -> u64 {
        self.log.as_ref().map_or(0, |log| log.written)
    }

    pub fn finish(self) -> Result<(), Error> {
        self.coverage
            .into_iter()
            .flat_map(Coverage::notes)
            .for_each(|note| self.progress.note(&note));
        let Some(log) = self.log else { return Ok(()) };
        let written = log.file.and_then(|mut file| file.flush());
        written
            .map_err(|error| Error::bench(format!("cannot write {}: {error}", log.path.display())))
    }
}

/// The first bytes that do not fit are replaced by a notice, after which nothing is written.
fn write_within(
    room: &mut Option<Share>,
    cost: impl FnOnce() -> usize,
    bytes: &[u8],
    write: impl FnOnce(&[u8]),
) {
    let Some(share) = room else { return };
    if share.take(cost()) {
        return write(bytes);
    }
    *room = None;
    let notice = format!(
        "\n[ztest-runner: the console has reached its limit ({LIMITS}); the rest is judged but left out here]\n"
    );
    write(notice.as_bytes());
}
