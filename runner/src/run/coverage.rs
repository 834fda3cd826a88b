//! Turns the gcov dump that firmware prints after its verdict into .gcda files.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use memchr::memmem;

use crate::image::find_under;
use crate::text::counted;

const START: &[u8] = b"GCOV_COVERAGE_DUMP_START";
const END: &[u8] = b"GCOV_COVERAGE_DUMP_END";
/// Each file is one line.
const MAX_LINE: usize = 16 << 20;

#[derive(Default)]
pub struct Coverage {
    /// A file goes beside its .gcno in here, if that can be found, and otherwise under `spare_dir`.
    build_dir: Option<PathBuf>,
    spare_dir: Option<PathBuf>,
    is_dumping: bool,
    line: Vec<u8>,
    written: usize,
    problems: Vec<String>,
}

impl Coverage {
    pub fn new(build_dir: Option<PathBuf>, spare_dir: Option<PathBuf>) -> Self {
        Self {
            build_dir,
            spare_dir,
            ..Self::default()
        }
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        if !self.is_dumping {
            // `line` holds the end of the last chunk, which may hold the start of the marker.
            let kept = self.line.len();
            self.line.extend_from_slice(bytes);
            let Some(at) = memmem::find(&self.line, START) else {
                self.line
                    .drain(..self.line.len().saturating_sub(START.len() - 1));
                return;
            };
            bytes = &bytes[at + START.len() - kept..];
            (self.line, self.is_dumping) = (Vec::new(), true);
        }
        while let Some(end) = memchr::memchr(b'\n', bytes).filter(|_| self.is_dumping) {
            let line = [&std::mem::take(&mut self.line), &bytes[..end]].concat();
            self.take_line(line.trim_ascii());
            bytes = &bytes[end + 1..];
        }
        match self.is_dumping {
            true => self
                .line
                .extend_from_slice(&bytes[..bytes.len().min(MAX_LINE - self.line.len())]),
            false => self.feed(bytes),
        }
    }

    /// `*PATH<HEX`, and perhaps the firmware's reason for giving up.
    fn take_line(&mut self, line: &[u8]) {
        self.is_dumping = !line.ends_with(END);
        let line = String::from_utf8_lossy(line);
        let Some((path, data)) = line
            .split_once('*')
            .and_then(|(_, file)| file.split_once('<'))
        else {
            return;
        };
        let complaint = ["No Mem", "Write Error"]
            .iter()
            .find_map(|words| data.find(words));
        let (data, complaint) = data.split_at(complaint.unwrap_or(data.len()));
        let stored = decode(data)
            .ok_or(io::Error::other("its line is damaged"))
            .and_then(|data| self.store(path.as_ref(), &data));
        let problems = [
            stored
                .as_ref()
                .err()
                .map(|error| format!("{path}: {error}")),
            (!complaint.is_empty()).then(|| format!("the firmware says: {complaint}")),
        ];
        self.problems.extend(
            problems
                .into_iter()
                .flatten()
                .take(10usize.saturating_sub(self.problems.len())),
        );
        self.written += usize::from(stored.is_ok());
    }

    /// The path comes from the firmware, so it only ever chooses a place inside our two directories.
    fn store(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        let inside: PathBuf = path
            .components()
            .filter(|part| matches!(part, Component::Normal(_)))
            .collect();
        let notes = self
            .build_dir
            .as_ref()
            .and_then(|dir| find_under(dir, &inside.with_extension("gcno")));
        let file = notes
            .or(self.spare_dir.as_ref().map(|dir| dir.join(&inside)))
            .filter(|_| inside.file_name().is_some());
        let file = file
            .ok_or(io::Error::other(
                "there is no build directory with its .gcno file, and no --out",
            ))?
            .with_extension("gcda");
        fs::create_dir_all(file.with_file_name(""))?;
        fs::write(file, data)
    }

    /// What to tell the user, if there was a dump.
    pub fn notes(self) -> Vec<String> {
        let written = (self.written > 0)
            .then(|| format!("coverage: wrote {}", counted(self.written, ".gcda file")));
        let cut = self
            .is_dumping
            .then(|| "the dump stops before its end".to_owned());
        written
            .into_iter()
            .chain(
                self.problems
                    .into_iter()
                    .chain(cut)
                    .map(|problem| format!("coverage is incomplete: {problem}")),
            )
            .collect()
    }
}

/// Zephyr 3 puts a space before each byte.
fn decode(text: &str) -> Option<Vec<u8>> {
    let digits = text
        .chars()
        .filter(|c| *c != ' ')
        .map(|c| c.to_digit(16))
        .collect::<Option<Vec<_>>>()?;
    digits.len().is_multiple_of(2).then(|| {
        digits
            .chunks(2)
            .map(|pair| (pair[0] << 4 | pair[1]) as u8)
            .collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_chunking_gives_the_same_files_and_none_lands_outside() {
        let console = b"done\r\nGCOV_COVERAGE_DUMP_START\r\n*/b/a.c.gcda< 61 64 63\r\n*/../../up.gcda<00ff\n*/b/bad.gcda<6x\n*/b/z.c.gcda<01No Mem available to continue dump\n\nGCOV_COVERAGE_DUMP_END\nbye\n";
        for size in 1..=console.len() {
            let dir = tempfile::tempdir().unwrap();
            let mut coverage = Coverage::new(None, Some(dir.path().to_owned()));
            console.chunks(size).for_each(|chunk| coverage.feed(chunk));
            assert_eq!(
                ["b/a.c.gcda", "up.gcda", "b/z.c.gcda"]
                    .map(|name| fs::read(dir.path().join(name)).unwrap()),
                [&b"adc"[..], b"\0\xff", b"\x01"]
            );
            assert_eq!(
                coverage.notes(),
                [
                    "coverage: wrote 3 .gcda files",
                    "coverage is incomplete: /b/bad.gcda: its line is damaged",
                    "coverage is incomplete: the firmware says: No Mem available to continue dump"
                ]
            );
        }
    }
}
