//! Opens the files that we are given, within the sizes that docs/limits.md states.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use ztest_core::error::Error;
use ztest_core::text::decoded;

/// What an empty file or directory takes on a disk.
pub const BLOCK: usize = 4096;

#[derive(Clone, Copy)]
pub struct Limit {
    bytes: u64,
    in_words: &'static str,
}

pub const IMAGE: Limit = Limit {
    bytes: 2 << 30,
    in_words: "2 GiB, the limit for an image",
};
pub const BUILD_FILE: Limit = Limit {
    bytes: 256 << 20,
    in_words: "256 MiB, the limit for a build's file",
};
pub const JSON: Limit = Limit {
    bytes: 1 << 30,
    in_words: "1 GiB, the limit for a JSON file",
};
pub const YAML: Limit = Limit {
    bytes: 4 << 20,
    in_words: "4 MiB, the limit for a YAML file",
};
pub const XML: Limit = Limit {
    bytes: 256 << 20,
    in_words: "256 MiB, the limit for an XML file",
};
pub const EVENT_STREAM: Limit = Limit {
    bytes: 4 << 30,
    in_words: "4 GiB, the limit for an event stream",
};
pub const SELECTORS: Limit = Limit {
    bytes: 16 << 20,
    in_words: "16 MiB, the limit for selectors",
};
pub const LOCK_FILE: Limit = Limit {
    bytes: 1 << 20,
    in_words: "1 MiB, the limit for a lock's file",
};

#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {source}")]
pub struct ReadError {
    path: PathBuf,
    source: io::Error,
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::usage(error)
    }
}

/// A pipe could keep us waiting for ever, and can be read only once.
pub fn size_of_regular(file: &fs::Metadata) -> io::Result<u64> {
    if !file.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(file.len())
}

impl Limit {
    pub fn check(self, file: &fs::Metadata) -> io::Result<()> {
        self.check_size(size_of_regular(file)?)
    }

    pub fn check_size(self, size: u64) -> io::Result<()> {
        if size > self.bytes {
            let text = format!("it is larger than {}", self.in_words);
            return Err(io::Error::other(text));
        }
        Ok(())
    }

    /// Reads a stream whose size is not known beforehand, such as a pipe.
    pub fn text_from(self, stream: impl Read) -> io::Result<String> {
        let mut bytes = Vec::new();
        stream.take(self.bytes + 1).read_to_end(&mut bytes)?;
        self.check_size(bytes.len() as u64)?;
        Ok(decoded(&bytes).into_owned())
    }

    /// Looks before it opens: opening a pipe can block, and opening a serial port can reset a board.
    pub fn open<T>(
        self,
        path: &Path,
        read: impl FnOnce(File) -> io::Result<T>,
    ) -> Result<T, ReadError> {
        fs::metadata(path)
            .and_then(|file| self.check(&file))
            .and_then(|()| read(File::open(path)?))
            .map_err(|source| ReadError {
                path: path.to_owned(),
                source,
            })
    }

    pub fn read(self, path: &Path) -> Result<Vec<u8>, ReadError> {
        self.open(path, |mut file| {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    pub fn map(self, path: &Path) -> Result<Mmap, ReadError> {
        // SAFETY: the map is only read, briefly, and builds replace their output rather than rewrite
        // it. Reading a whole image instead would cost milliseconds for its debug information.
        self.open(path, |file| unsafe { Mmap::map(&file) })
    }
}

/// For a file that need not exist.
pub fn if_present<T>(read: Result<T, ReadError>) -> Result<Option<T>, ReadError> {
    match read {
        Err(error) if error.source.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}
