//! Where an image's raw console goes besides the judge: its log file, the screen and coverage files.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use tokio::sync::OwnedSemaphorePermit;

use super::coverage::Coverage;
use crate::record::{Failure, FailureKind};
use crate::report::terminal::Progress;

const MAX_LOG_BYTES: usize = 256 << 20;

pub struct Tap<'a> {
    pub progress: Progress<'a>,
    log: Option<Log>,
    coverage: Option<Coverage>,
    /// Its place among `--jobs`, if that may be given up once it has passed.
    pub idle_slot: Option<OwnedSemaphorePermit>,
}

struct Log {
    path: PathBuf,
    file: io::Result<BufWriter<File>>,
    room: usize,
}

impl<'a> Tap<'a> {
    pub fn new(
        progress: Progress<'a>,
        log_path: Option<PathBuf>,
        coverage: Option<Coverage>,
    ) -> Self {
        let log = log_path.map(|path| Log {
            file: File::create(&path).map(BufWriter::new),
            path,
            room: MAX_LOG_BYTES,
        });
        Self {
            progress,
            log,
            coverage,
            idle_slot: None,
        }
    }

    pub fn copy(&mut self, bytes: &[u8]) {
        self.progress.echo(bytes);
        self.coverage
            .iter_mut()
            .for_each(|coverage| coverage.feed(bytes));
        if let Some(log) = self.log.as_mut().filter(|log| log.room > 0) {
            let kept = &bytes[..bytes.len().min(log.room)];
            log.room -= kept.len();
            log.write(kept);
            if log.room == 0 {
                log.write(b"\n[ztest-runner: a console log stops at 256 MiB; the rest was judged but not kept]\n");
            }
        }
    }

    pub fn finish(self, say: impl Fn(&str)) -> Result<(), Failure> {
        self.coverage
            .into_iter()
            .flat_map(Coverage::notes)
            .for_each(|note| say(&note));
        let Some(log) = self.log else { return Ok(()) };
        let written = log.file.and_then(|mut file| file.flush());
        written.map_err(|error| {
            Failure::new(
                FailureKind::Bench,
                format!("cannot write {}: {error}", log.path.display()),
            )
        })
    }
}

impl Log {
    fn write(&mut self, bytes: &[u8]) {
        if let Ok(file) = &mut self.file
            && let Err(error) = file.write_all(bytes)
        {
            self.file = Err(error);
        }
    }
}
