//! Serves those who wait for a board in the order in which they came.
//!
//! Each waiter keeps a ticket: a locked file, named by its time of arrival, that lists the boards
//! it could use. A waiter leaves a board alone while an earlier, living ticket lists it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::dir::{LockDir, new_shared_file, open_shared_file, text_of};

/// A waiter that has not touched its ticket for this long is suspended, and is passed over.
const SILENCE: Duration = Duration::from_secs(5);
const EXTENSION: &str = "ticket";

pub struct Ticket {
    path: PathBuf,
    file: File,
    earlier: Vec<Earlier>,
}

struct Earlier {
    path: PathBuf,
    file: File,
    keys: BTreeSet<String>,
}

impl Ticket {
    pub fn take(dir: &LockDir, keys: &BTreeSet<String>) -> io::Result<Self> {
        dir.create()?;
        let arrival = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos();
        let path = dir
            .queue()
            .join(format!("{arrival:030}-{}.{EXTENSION}", std::process::id()));
        let file = new_shared_file(&path, &serde_json::to_vec(keys)?)?;
        file.as_file().lock()?;
        let file = file.persist(&path)?;

        let others = fs::read_dir(dir.queue())?
            .flatten()
            .map(|entry| entry.path());
        let earlier = others.filter(|other| {
            *other < path && other.extension().is_some_and(|found| found == EXTENSION)
        });
        let earlier = earlier.filter_map(Earlier::open).collect();
        Ok(Self {
            path,
            file,
            earlier,
        })
    }

    /// Returns the keys that earlier waiters want.
    /// Also touches our ticket, to show that we are awake.
    pub fn claimed_by_others(&mut self) -> BTreeSet<&str> {
        // Failing to touch it only loses our place.
        let _ = self.file.set_modified(SystemTime::now());
        self.earlier.retain(Earlier::is_alive);
        let is_awake = |other: &&Earlier| {
            other
                .file
                .metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|at| at.elapsed().unwrap_or_default() < SILENCE)
        };
        self.earlier
            .iter()
            .filter(is_awake)
            .flat_map(|other| other.keys.iter().map(String::as_str))
            .collect()
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Earlier {
    fn open(path: PathBuf) -> Option<Self> {
        let file = open_shared_file(&path, false).ok()?;
        let keys = serde_json::from_str(&text_of(&file).ok()?).ok()?;
        Some(Self { path, file, keys })
    }

    fn is_alive(&self) -> bool {
        let is_alive = self.file.try_lock_shared().is_err();
        if !is_alive {
            let _ = fs::remove_file(&self.path);
        }
        is_alive
    }
}
