//! Gives each board one holder at a time.
//! The kernel releases these file locks when the holder dies.

mod dir;
mod guard;
mod queue;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::os::fd::{AsRawFd, RawFd};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fmt, io};

use serde::{Deserialize, Serialize};
use ztest_zephyr::image::absolute;

pub use self::dir::{HELD_VARIABLE, LockDir, read_shared_file, replace_shared_file};
use self::dir::{file_name, open_lock_file};
use self::guard::Guard;
pub use self::queue::Ticket;
use super::board::Board;
use crate::os::user_name;

/// Who holds a board.
#[derive(Serialize, Deserialize)]
pub struct Holder {
    user: String,
    host: String,
    pid: u32,
    purpose: String,
    since: String,
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            user,
            host,
            pid,
            purpose,
            since,
        } = self;
        let age = humantime::parse_rfc3339(since)
            .ok()
            .and_then(|since| since.elapsed().ok())
            .unwrap_or_default();
        let age = humantime::format_duration(std::time::Duration::from_secs(age.as_secs()));
        write!(
            f,
            "held by {user}@{host} (pid {pid}) for {purpose}, since {since} ({age} ago)"
        )
    }
}

/// Released when dropped.
/// If the runner is killed, it lasts until the children that inherited it exit.
pub struct Lock {
    files: Vec<(PathBuf, File)>,
    guard: Guard,
    is_flashing: Cell<bool>,
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Unlock explicitly.
        // A daemon that inherited the files, such as Bazel's server, would keep the lock.
        if !self.is_flashing.get() {
            self.guard.release();
            self.files.iter().for_each(|(_, file)| drop(file.unlock()));
        }
    }
}

/// Under `bench hold` the real lock is taken, so the commands inside use a private
/// lock file instead.
fn within_hold(path: PathBuf) -> PathBuf {
    let private = env::var_os(HELD_VARIABLE).map(|dir| stand_in(dir.as_ref(), &path));
    private.filter(|private| private.exists()).unwrap_or(path)
}

fn stand_in(private_dir: &Path, lock_file: &Path) -> PathBuf {
    private_dir.join(file_name(&absolute(lock_file).to_string_lossy(), "held"))
}

pub fn is_within_hold(dir: &LockDir, board: &Board) -> bool {
    let path = dir.file(&board.key(), "lock");
    within_hold(path.clone()) != path
}

/// zephyr-bazel names its lock by the serial number as typed, or by J-Link's number without zeros.
fn zephyr_bazel_locks(board: &Board) -> BTreeSet<PathBuf> {
    let serial = board
        .probe_serial()
        .filter(|serial| serial.chars().all(|c| c.is_ascii_alphanumeric()));
    let names = serial
        .into_iter()
        .flat_map(|serial| [serial, serial.trim_start_matches('0')]);
    let dirs = [env::temp_dir(), "/tmp".into()].map(|dir| dir.canonicalize().unwrap_or(dir));
    names
        .flat_map(|name| {
            dirs.clone()
                .map(|dir| dir.join(format!("zephyr_lock_{name}.lock")))
        })
        .collect()
}

impl Lock {
    /// Takes all of the board's locks or none. The inner error says who holds one.
    pub fn try_take(dir: &LockDir, board: &Board) -> io::Result<Result<Self, String>> {
        let ours = board
            .lock_keys()
            .into_iter()
            .map(|key| (dir.file(&key, "lock"), true));
        dir.create()?;
        let (mut files, mut guard) = (Vec::new(), Guard::default());
        for (path, is_ours) in ours.chain(
            zephyr_bazel_locks(board)
                .into_iter()
                .map(|path| (path, false)),
        ) {
            let path = within_hold(path);
            let file = match open_lock_file(&path) {
                Err(_) if !is_ours => continue,
                opened => opened?,
            };
            match file.try_lock() {
                Ok(()) if is_ours && !guard.try_cover(&path)? => return Ok(Err(holder_of(&path))),
                Ok(()) => files.push((path, file)),
                Err(TryLockError::WouldBlock) if is_ours => return Ok(Err(holder_of(&path))),
                Err(TryLockError::WouldBlock) => {
                    return Ok(Err(format!(
                        "held through zephyr-bazel's lock {}",
                        path.display()
                    )));
                }
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok(Ok(Self {
            files,
            guard,
            is_flashing: Cell::new(false),
        }))
    }

    /// Tells waiters who we are. Every user can read `purpose`, and their reports may quote it.
    pub fn sign(&self, purpose: &str) -> io::Result<()> {
        let holder = serde_json::to_vec(&Holder {
            user: user_name(),
            host: nix::unistd::gethostname()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            pid: std::process::id(),
            purpose: purpose.to_owned(),
            since: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        })?;
        let is_ours = |path: &&PathBuf| {
            !path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"zephyr_lock_"))
        };
        self.files
            .iter()
            .map(|(path, _)| path)
            .filter(is_ours)
            .try_for_each(|path| replace_shared_file(&path.with_extension("holder"), &holder))
    }

    /// The descriptors that a child inherits to keep the board locked while it runs.
    pub fn descriptors(&self) -> Vec<RawFd> {
        self.files
            .iter()
            .map(|(_, file)| file.as_raw_fd())
            .chain(self.guard.descriptors())
            .collect()
    }

    /// Lets processes that are given `private_dir` in [`HELD_VARIABLE`] use the board.
    pub fn lend(&self, private_dir: &Path) -> io::Result<()> {
        self.files
            .iter()
            .try_for_each(|(path, _)| fs::write(stand_in(private_dir, path), ""))
    }

    /// If `work` is cancelled, dropping the lock does not unlock it. A part of the flasher that
    /// cannot be killed, such as one under sudo, then keeps the board until it exits.
    pub async fn while_flashing<T>(&self, work: impl Future<Output = T>) -> T {
        self.is_flashing.set(true);
        let done = work.await;
        self.is_flashing.set(false);
        done
    }
}

fn holder_of(lock_file: &Path) -> String {
    let json = read_shared_file(&lock_file.with_extension("holder"));
    let holder = serde_json::from_str::<Holder>(&json);
    holder.map_or("held by another process".to_owned(), |holder| {
        holder.to_string()
    })
}
