//! One stored result of a step: what the step read, and what it left.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Cache, write_whole};
use crate::compile::MacroUse;
use crate::digest::Digest;
use crate::files::Input;

/// One command has a result for each set of inputs. Looking through more would cost too much.
const MAX_RESULTS: usize = 32;
/// Eviction needs no finer times of use than this.
const USE_RESOLUTION: Duration = Duration::from_secs(1);

/// When a stored result can be used. In its file, its length comes before it, and the result after.
#[derive(Default, Serialize, Deserialize)]
pub struct Entry {
    pub inputs: Vec<Input>,
    /// Set if the result is right for this application only, although the key does not name it.
    pub application: Option<String>,
    pub macros: Option<MacroUse>,
}

/// A file with an entry. Its name is its digest.
pub struct Stored {
    path: PathBuf,
    file: File,
    bytes: Vec<u8>,
}

pub(super) fn mark_used(file: &File) {
    let now = SystemTime::now();
    let used = file.metadata().and_then(|file| file.modified());
    if used.is_ok_and(|used| used + USE_RESOLUTION < now) {
        let _ = file.set_modified(now);
    }
}

impl Stored {
    fn open(path: PathBuf) -> Option<(Entry, Self)> {
        let mut file = File::open(&path).ok()?;
        let mut length = [0; 4];
        file.read_exact(&mut length).ok()?;
        let entry_length = u32::from_le_bytes(length).into();
        let mut bytes =
            Vec::with_capacity(file.metadata().ok()?.len().min(entry_length) as usize + 4);
        bytes.extend(length);
        (&file).take(entry_length).read_to_end(&mut bytes).ok()?;
        let entry = postcard::from_bytes(&bytes[length.len()..]).ok()?;
        Some((entry, Self { path, file, bytes }))
    }

    /// Returns None, and removes the file, if it is damaged.
    pub fn result(mut self) -> Option<Vec<u8>> {
        let start = self.bytes.len();
        self.file.read_to_end(&mut self.bytes).ok()?;
        if !self.path.ends_with(Digest::of(&self.bytes).to_string()) {
            let _ = fs::remove_file(&self.path);
            return None;
        }
        mark_used(&self.file);
        self.bytes.drain(..start);
        Some(self.bytes)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Cache {
    /// The latest used comes first.
    fn files_of(&self, key: Digest) -> Vec<PathBuf> {
        let found = fs::read_dir(self.steps().join(key.to_string()));
        let mut files: Vec<_> = found.into_iter().flatten().flatten().collect();
        // These are still being written.
        files.retain(|file| !file.file_name().as_encoded_bytes().starts_with(b"."));
        if files.len() > 1 {
            files.sort_by_cached_key(|it| Reverse(it.metadata().and_then(|it| it.modified()).ok()));
        }
        files.iter().map(fs::DirEntry::path).collect()
    }

    /// Leaves out the files in `tried`, and adds the others to it.
    pub fn entries(
        &self,
        key: Digest,
        tried: &mut Vec<PathBuf>,
    ) -> impl Iterator<Item = (Entry, Stored)> + use<> {
        let mut files = self.files_of(key);
        files.retain(|file| !tried.contains(file));
        tried.extend_from_slice(&files);
        files.into_iter().filter_map(Stored::open)
    }

    /// Returns the number of bytes that it has added.
    pub fn store(&self, key: Digest, entry: &Entry, result: &[u8]) -> io::Result<u64> {
        let entry = postcard::to_stdvec(entry).map_err(io::Error::other)?;
        let bytes = [&(entry.len() as u32).to_le_bytes(), &entry[..], result].concat();
        for old in self.files_of(key).iter().skip(MAX_RESULTS - 1) {
            let _ = fs::remove_file(old);
        }
        let name = format!("{key}/{}", Digest::of(&bytes));
        write_whole(&self.steps().join(name), &bytes)?;
        Ok(bytes.len() as u64)
    }
}
