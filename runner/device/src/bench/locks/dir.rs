//! The lock directory, which all users of a host's boards share.

use std::fmt::Write as _;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use ztest_core::error::Error;
use ztest_zephyr::file::LOCK_FILE;

use crate::os::private_tmp_reason;

/// Writable by everyone on every distribution, and kept over a reboot, unlike /run/lock and /dev/shm.
const DEFAULT: &str = "/var/tmp/ztest-runner";

/// Set by `bench hold` for its command: a directory with a lock file for each lock that it holds.
pub const HELD_VARIABLE: &str = "ZTEST_HELD_LOCKS";

#[derive(Clone)]
pub struct LockDir {
    path: PathBuf,
}

impl LockDir {
    pub fn open(named: Option<&Path>) -> Result<Self, Error> {
        if let Some(reason) = named.is_none().then(private_tmp_reason).flatten() {
            return Err(Error::bench(format!(
                "{reason}, so a board's lock in {DEFAULT} would keep nobody out"
            ))
            .with_hint(format!(
                "mount the host's {DEFAULT} here and name it with --lock-dir or ZTEST_LOCK_DIR"
            )));
        }
        let dir = Self {
            path: named.unwrap_or(DEFAULT.as_ref()).to_owned(),
        };
        dir.create().map_err(|error| dir.error(error))?;
        Ok(dir)
    }

    /// Creates the directory if it is missing. It may be removed while we wait for a board.
    pub fn create(&self) -> io::Result<()> {
        let queue = self.queue();
        let is_missing = |path: &&Path| *path != "" && !path.is_dir();
        for path in Vec::from_iter(queue.ancestors().take_while(is_missing))
            .into_iter()
            .rev()
        {
            fs::create_dir_all(path)?;
            // Override the umask.
            // Leave out the sticky bit, so that users can remove each other's dead tickets.
            let mode = if path.starts_with(&self.path) {
                0o777
            } else {
                0o755
            };
            // This fails if another user has just made the directory.
            // That user then sets the same mode.
            let _ = fs::set_permissions(path, Permissions::from_mode(mode));
        }
        Ok(())
    }

    pub fn error(&self, error: io::Error) -> Error {
        Error::bench(format!("cannot use the lock directory {}: {error}", self.path.display())).with_hint("every user of the bench needs to write there, and outside any sandbox; --lock-dir names another")
    }

    pub fn queue(&self) -> PathBuf {
        self.path.join("queue")
    }

    pub fn file(&self, key: &str, extension: &str) -> PathBuf {
        self.path.join(file_name(key, extension))
    }
}

/// Different keys get different names, whatever their characters and length.
pub fn file_name(key: &str, extension: &str) -> String {
    let mut name = String::new();
    for byte in key.bytes() {
        let _ = match byte {
            b'-' | b'_' | b'.' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
                write!(name, "{}", char::from(byte))
            }
            _ => write!(name, "%{byte:02X}"),
        };
    }
    if name.len() > 200 {
        name = format!("{name:.120}-{:x}", Sha256::digest(key));
    }
    format!("{name}.{extension}")
}

/// Creates a temporary file that every user may read and write. The caller gives it its final name.
pub fn new_shared_file(beside: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(beside.parent().unwrap_or(Path::new(".")))?;
    file.as_file()
        .set_permissions(Permissions::from_mode(0o666))?;
    file.write_all(content)?;
    Ok(file)
}

pub fn replace_shared_file(path: &Path, content: &[u8]) -> io::Result<()> {
    match new_shared_file(path, content)?.persist(path) {
        // In a sticky directory, another user's file can only be rewritten.
        Err(refused) if refused.error.kind() == io::ErrorKind::PermissionDenied => {
            let mut file = open_shared_file(path, true)?;
            file.write_all(content)?;
            file.set_len(content.len() as u64)
        }
        replaced => Ok(replaced.map(drop)?),
    }
}

/// Empty if there is no such file.
pub fn read_shared_file(path: &Path) -> String {
    let text = open_shared_file(path, false).and_then(|file| text_of(&file));
    text.unwrap_or_default()
}

pub fn text_of(file: &File) -> io::Result<String> {
    LOCK_FILE.check(&file.metadata()?)?;
    io::read_to_string(file)
}

/// Follows no link and never blocks, since another user may have left a link or a FIFO at `path`.
pub fn open_shared_file(path: &Path, write: bool) -> io::Result<File> {
    File::options()
        .read(true)
        .write(write)
        .custom_flags((OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK).bits())
        .open(path)
}

/// Lock files are never removed. A process that had one open would go on to lock the deleted file.
pub fn open_lock_file(path: &Path) -> io::Result<File> {
    match open_shared_file(path, false) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            // If another process creates it first, we open that one.
            drop(new_shared_file(path, b"")?.persist_noclobber(path));
            open_shared_file(path, false)
        }
        opened => opened,
    }
}
