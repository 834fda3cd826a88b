//! The files of a run: test.xml, and the record with its consoles.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use ztest_core::error::Error;
use ztest_core::record::{CONSOLES, RECORD, Record};

use super::descriptor::{is_descriptor, open_stream};
use super::model::Report;
pub use super::overwriting::Kind;
use super::read::add_record;
use super::{html, junit};

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot write {path}: {source}")]
    Unwritable {
        option: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{0} is an input of this run, and would be overwritten")]
    IsInput(PathBuf),
    #[error("{0} is not what {1} writes, and would be overwritten")]
    IsOfAnotherKind(PathBuf, &'static str),
    #[error("{0} is named for two results")]
    IsNamedTwice(PathBuf),
}

impl FileError {
    fn hint(&self) -> String {
        match self {
            Self::Unwritable { option, .. } => format!("give {option} a path that can be written"),
            Self::IsInput { .. } => "write the results somewhere else".to_owned(),
            Self::IsOfAnotherKind { .. } => "give another path, or remove that file".to_owned(),
            Self::IsNamedTwice { .. } => "give each its own file".to_owned(),
        }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::usage(&error).with_hint(error.hint())
    }
}

/// A file that is replaced whole or not at all.
#[derive(Clone)]
pub struct ResultFile {
    pub kind: Kind,
    path: PathBuf,
    /// A device or a pipe, such as /dev/stdout, which renaming would destroy.
    is_stream: bool,
}

impl ResultFile {
    /// Stops at the first output that cannot be claimed. The earlier ones stay in `files`, so that
    /// the error can be written to them.
    pub fn claim_all<'a>(
        outputs: impl IntoIterator<Item = (Kind, Option<&'a PathBuf>)>,
        inputs: &[PathBuf],
        files: &mut Vec<Self>,
    ) -> Result<(), FileError> {
        for (kind, path) in outputs {
            let Some(path) = path else { continue };
            let file = match kind {
                Kind::Record => Self::record(path, inputs)?,
                _ => Self::out(kind, path, inputs)?,
            };
            files
                .iter()
                .try_for_each(|other| file.check_apart_from(other))?;
            files.push(file);
        }
        Ok(())
    }

    fn check_apart_from(&self, other: &Self) -> Result<(), FileError> {
        let is_same = self.path.file_name() == other.path.file_name()
            && is_same_file(self.dir(), other.dir());
        match is_same && !self.is_stream {
            true => Err(FileError::IsNamedTwice(self.path.clone())),
            false => Ok(()),
        }
    }

    /// For a file that others write to as well.
    pub fn appended(kind: Kind, path: &Path, inputs: &[PathBuf]) -> Result<Self, FileError> {
        if !is_descriptor(path) {
            kind.check_may_replace(path, inputs)?;
        }
        let file = Self {
            kind,
            path: path.to_owned(),
            is_stream: true,
        };
        if !path.exists() {
            File::create_new(path).map_err(|source| file.error(source))?;
        }
        Ok(file)
    }

    fn record(out_dir: &Path, inputs: &[PathBuf]) -> Result<Self, FileError> {
        let file = Self::out(Kind::Record, &out_dir.join(RECORD), inputs)?;
        let consoles = out_dir.join(CONSOLES);
        fs::create_dir_all(&consoles).map_err(|source| file.error(source))?;
        match inputs.iter().find(|input| {
            input
                .parent()
                .is_some_and(|dir| is_same_file(dir, &consoles))
        }) {
            Some(input) => Err(FileError::IsInput(input.clone())),
            None => Ok(file),
        }
    }

    /// Fails now rather than after the tests, and removes the last run's file: if we are killed,
    /// it must not pass for this run's.
    pub fn out(kind: Kind, path: &Path, inputs: &[PathBuf]) -> Result<Self, FileError> {
        if !is_descriptor(path) {
            kind.check_may_replace(path, inputs)?;
        }
        let existing = fs::metadata(path).ok();
        let is_stream = is_descriptor(path)
            || existing
                .as_ref()
                .is_some_and(|file| !file.is_file() && !file.is_dir());
        let real_path = path.canonicalize().ok().filter(|_| !is_stream);
        let file = Self {
            kind,
            path: real_path.unwrap_or(path.to_owned()),
            is_stream,
        };
        let check = || {
            fs::create_dir_all(file.dir())?;
            tempfile::tempfile_in(file.dir())?;
            existing.map_or(Ok(()), |_| fs::remove_file(&file.path))
        };
        if !is_stream {
            check().map_err(|source| file.error(source))?;
        }
        Ok(file)
    }

    fn dir(&self) -> &Path {
        self.path
            .parent()
            .filter(|dir| *dir != "")
            .unwrap_or(Path::new("."))
    }

    fn error(&self, source: io::Error) -> FileError {
        FileError::Unwritable {
            option: self.kind.option(),
            path: self.path.clone(),
            source,
        }
    }

    pub fn is_stream(&self) -> bool {
        self.is_stream
    }

    /// Whether the terminal's output may go to the same place.
    pub fn is_descriptor(&self) -> bool {
        is_descriptor(&self.path)
    }

    /// For a stream whose reader we have stopped waiting for.
    pub fn abandoned(&self) -> FileError {
        self.error(io::Error::other("its reader did not take it all"))
    }

    /// Removes what an earlier write has left, if anything.
    pub fn withdraw(&self) {
        if !self.is_stream {
            let _ = fs::remove_file(&self.path);
        }
    }

    pub fn write_xml(&self, record: &Record) -> Result<(), FileError> {
        self.replace(|to| junit::write(record, to))
    }

    /// The record's consoles are under `out_dir`.
    pub fn write_html(&self, record: &Record, out_dir: &Path) -> Result<(), FileError> {
        let mut report = Report::default();
        add_record(&mut report, record.clone(), out_dir);
        report.sort();
        self.replace(|to| html::write(&report, record, html::Copies::new(), to))
    }

    pub fn write_bytes(&self, bytes: &[u8]) -> Result<(), FileError> {
        self.replace(|to| to.write_all(bytes))
    }

    pub fn write_json(&self, record: &Record) -> Result<(), FileError> {
        self.replace(|to| {
            serde_json::to_writer_pretty(&mut *to, record)?;
            writeln!(to)
        })
    }

    pub fn replace(
        &self,
        write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<(), FileError> {
        let fill = |file: &File| {
            let mut to = BufWriter::with_capacity(64 * 1024, file);
            write(&mut to)?;
            to.flush()
        };
        let replace = || {
            if self.is_stream {
                return fill(&open_stream(&self.path)?);
            }
            let new = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(self.dir())?;
            fill(new.as_file())?;
            new.persist(&self.path)?;
            Ok(())
        };
        replace().map_err(|source| self.error(source))
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(b).is_some_and(|b| identity(a) == Some(b))
}
