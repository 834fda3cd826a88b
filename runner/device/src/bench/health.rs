//! What is remembered about a board between processes.

use std::io;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::board::Board;
use super::locks::{LockDir, read_shared_file, replace_shared_file};
use crate::os::user_name;

/// For this long after a fault, a board is used only if no healthy one fits.
const REST: Duration = Duration::from_secs(5 * 60);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    pub runs: u64,
    pub test_failures: u64,
    pub bench_faults: u64,
    pub faults_in_a_row: u64,
    pub last_fault: String,
    last_fault_at: Option<SystemTime>,
    /// The image that it ran last, as a hint for choosing a board.
    /// Flashing is skipped only after a read-back.
    pub image_sha256: Option<String>,
}

pub enum Use<'a> {
    Ran {
        failed: bool,
        image_sha256: Option<&'a str>,
    },
    Faulted(&'a str),
}

impl Health {
    pub fn of(dir: &LockDir, board: &Board) -> Self {
        let json = read_shared_file(&dir.file(&board.key(), "health"));
        serde_json::from_str(&json).unwrap_or_default()
    }

    pub fn is_sick(&self) -> bool {
        self.faults_in_a_row > 0
            && self
                .last_fault_at
                .is_some_and(|at| at.elapsed().unwrap_or_default() < REST)
    }

    /// The caller holds the board's lock.
    pub fn record(dir: &LockDir, board: &Board, outcome: Use) -> io::Result<()> {
        let mut health = Self::of(dir, board);
        health.runs += 1;
        match outcome {
            Use::Ran {
                failed,
                image_sha256,
            } => {
                health.test_failures += u64::from(failed);
                health.faults_in_a_row = 0;
                health.image_sha256 = image_sha256.map(str::to_owned);
            }
            Use::Faulted(fault) => {
                health.bench_faults += 1;
                health.faults_in_a_row += 1;
                (health.last_fault, health.last_fault_at, health.image_sha256) = (
                    ztest_core::withheld::hide(fault),
                    Some(SystemTime::now()),
                    None,
                );
            }
        }
        health.save(dir, board)
    }

    fn save(&self, dir: &LockDir, board: &Board) -> io::Result<()> {
        replace_shared_file(
            &dir.file(&board.key(), "health"),
            &serde_json::to_vec(self)?,
        )
    }
}

/// Why the board is out of use, if it is.
pub fn disabled(dir: &LockDir, board: &Board) -> Option<String> {
    let note = |key: String| read_shared_file(&dir.file(&key, "disabled"));
    board
        .own_keys()
        .into_iter()
        .map(note)
        .find(|note| !note.is_empty())
}

fn set_disabled(dir: &LockDir, board: &Board, note: &str) -> io::Result<()> {
    let write = |key: &String| replace_shared_file(&dir.file(key, "disabled"), note.as_bytes());
    board.own_keys().iter().try_for_each(write)
}

pub fn disable(dir: &LockDir, board: &Board, reason: &str) -> io::Result<()> {
    let note = format!(
        "disabled by {} on {}: {reason}",
        user_name(),
        humantime::format_rfc3339_seconds(SystemTime::now())
    );
    set_disabled(dir, board, &note)
}

/// Also clears the board's recent faults, so that it is no longer avoided.
pub fn enable(dir: &LockDir, board: &Board) -> io::Result<()> {
    set_disabled(dir, board, "")?;
    Health {
        faults_in_a_row: 0,
        ..Health::of(dir, board)
    }
    .save(dir, board)
}
