//! Stores the files of a gcov dump as .gcda files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ztest_core::text::{counted, printable};
use ztest_zephyr::file::BLOCK;
use ztest_zephyr::gcov::{Dump, Item};
use ztest_zephyr::image::find_under;

use super::quota::{LIMITS, Share};

const MAX_PROBLEMS: usize = 10;

pub struct Coverage<'a> {
    dump: Dump,
    store: Store<'a>,
    written: usize,
    problems: Vec<String>,
}

struct Store<'a> {
    /// Each file is written beside its .gcno in this directory, or else under `spare_dir`.
    build_dir: Option<PathBuf>,
    spare_dir: Option<PathBuf>,
    spare_room: Share<'a>,
}

impl<'a> Coverage<'a> {
    pub fn new(
        build_dir: Option<PathBuf>,
        spare_dir: Option<PathBuf>,
        spare_room: Share<'a>,
    ) -> Self {
        Self {
            dump: Dump::default(),
            store: Store {
                build_dir,
                spare_dir,
                spare_room,
            },
            written: 0,
            problems: Vec::new(),
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.dump.feed(bytes, |item| {
            let problem = match item {
                Item::File(path, data) => match self.store.write(&path, &data) {
                    Ok(()) => return self.written += 1,
                    Err(error) => format!("{}: {error}", path.display()),
                },
                Item::Problem(problem) => problem,
            };
            if self.problems.len() < MAX_PROBLEMS {
                self.problems.push(printable(problem.as_bytes()).into());
            }
        });
    }

    /// What to tell the user, if there was a dump.
    pub fn notes(self) -> Vec<String> {
        let written = (self.written > 0)
            .then(|| format!("coverage: wrote {}", counted(self.written, ".gcda file")));
        let cut = (self.dump.is_open).then(|| "the dump stops before its end".to_owned());
        let problems = self.problems.into_iter().chain(cut);
        let problems = problems.map(|problem| format!("coverage is incomplete: {problem}"));
        written.into_iter().chain(problems).collect()
    }
}

impl Store<'_> {
    fn write(&mut self, path: &Path, data: &[u8]) -> io::Result<()> {
        let notes = path.with_extension("gcno");
        if let Some(notes) = (self.build_dir.as_ref()).and_then(|dir| find_under(dir, &notes)) {
            return fs::write(notes.with_extension("gcda"), data);
        }
        let dir = self.spare_dir.as_ref().ok_or(io::Error::other(
            "there is no build directory with its .gcno file, and no --out",
        ))?;
        let file = dir.join(path);
        let new_entries = file.ancestors().take_while(|entry| !entry.exists()).count();
        if !self.spare_room.take(data.len() + BLOCK * new_entries) {
            return Err(io::Error::other(format!("it is past the limit ({LIMITS})")));
        }
        fs::create_dir_all(file.with_file_name(""))?;
        fs::write(file, data)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::quota::Quota;

    #[test]
    fn any_chunking_gives_the_same_files_and_none_lands_outside() {
        let console = b"done\r\nGCOV_COVERAGE_DUMP_START\r\n*/b/a.c.gcda< 61 64 63\r\n*/../../up.gcda<00ff\n*/b/bad.gcda<6x\n*/b/z.c.gcda<01No Mem available to continue dump\n\nGCOV_COVERAGE_DUMP_END\nbye\n";
        for size in 1..=console.len() {
            let (dir, quota) = (tempfile::tempdir().unwrap(), Quota::default());
            let mut coverage = Coverage::new(None, Some(dir.path().to_owned()), quota.share());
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

    #[test]
    fn a_dump_that_invents_files_stops_at_the_limit_however_small_they_are() {
        let (dir, quota) = (tempfile::tempdir().unwrap(), Quota::default());
        let mut room = quota.share();
        assert!(room.take((256 << 20) - 5 * BLOCK));
        let mut coverage = Coverage::new(None, Some(dir.path().to_owned()), room);
        coverage.feed(b"GCOV_COVERAGE_DUMP_START\n");
        for number in 0..100 {
            coverage.feed(format!("*/{number}/a.gcda<\n").as_bytes());
        }
        assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
        assert!(coverage.notes()[1].contains("2/a.gcda: it is past the limit"));
    }
}
