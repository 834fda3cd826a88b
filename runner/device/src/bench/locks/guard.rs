//! Keeps a board locked even if its lock file, or the lock directory, is removed.
//!
//! Without this, another process could create and lock a new file of the same name. So the holder
//! also locks one byte of each directory above the file. The byte's offset is a hash of the rest of
//! the path, so a container that mounts the lock directory elsewhere finds the same byte.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc::{self, c_int, off_t};
use sha2::{Digest, Sha256};

#[derive(Default)]
pub struct Guard {
    directories: BTreeMap<PathBuf, File>,
}

impl Guard {
    /// Locks the bytes for `lock_file`. Returns false if another process holds one.
    pub fn try_cover(&mut self, lock_file: &Path) -> io::Result<bool> {
        let parent = lock_file.parent().unwrap_or(Path::new("."));
        let lock_file = parent
            .canonicalize()?
            .join(lock_file.file_name().unwrap_or_default());
        for path in lock_file.ancestors().skip(1) {
            if !self.directories.contains_key(path) {
                match File::open(path) {
                    Ok(directory) => self.directories.insert(path.to_owned(), directory),
                    // Another user's home may be entered, but not opened.
                    Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
                    Err(error) => return Err(error),
                };
            }
            let rest = lock_file.strip_prefix(path).expect("it is an ancestor");
            if !try_lock_byte(&self.directories[path], offset_for(rest))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn descriptors(&self) -> impl Iterator<Item = RawFd> {
        self.directories.values().map(File::as_raw_fd)
    }

    /// Also releases it for the processes that have inherited the descriptors.
    pub fn release(&self) {
        let everything = range(libc::F_UNLCK, 0, 0);
        for directory in self.directories.values() {
            let _ = fcntl(directory, FcntlArg::F_OFD_SETLK(&everything));
        }
    }
}

/// A directory allows only shared locks, so we take one and then check that nobody else has one.
/// Two processes that do so at once may both fail, but never both succeed.
fn try_lock_byte(directory: &File, offset: off_t) -> io::Result<bool> {
    let shared = range(libc::F_RDLCK, offset, 1);
    fcntl(directory, FcntlArg::F_OFD_SETLK(&shared))?;
    let mut obstacle = range(libc::F_WRLCK, offset, 1);
    fcntl(directory, FcntlArg::F_OFD_GETLK(&mut obstacle))?;
    Ok(c_int::from(obstacle.l_type) == libc::F_UNLCK)
}

fn offset_for(path: &Path) -> off_t {
    let digest = Sha256::digest(path.as_os_str().as_encoded_bytes());
    let first_bytes = digest.first_chunk().expect("a digest is longer");
    off_t::from_le_bytes(*first_bytes) & off_t::MAX
}

fn range(kind: c_int, start: off_t, length: off_t) -> libc::flock {
    libc::flock {
        l_type: kind as _,
        l_whence: libc::SEEK_SET as _,
        l_start: start,
        l_len: length,
        l_pid: 0,
    }
}
