//! A virtual board, with a hardware map and a lock directory of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use hil_tests::{Flasher, VirtualBoard};
use tempfile::TempDir;

use crate::{Outcome, Workspace};

/// Each bench has another path, so no result from an earlier one is reused.
pub struct Bench {
    pub board: VirtualBoard,
    directory: TempDir,
}

impl Bench {
    pub const BOARD_ID: &str = "desk-7";

    pub fn flashed_by(flasher: Flasher) -> Self {
        let directory = TempDir::with_prefix("ztest-bench-").unwrap();
        let board = VirtualBoard::start(directory.path(), Self::BOARD_ID).unwrap();
        let bench = Self { board, directory };
        bench.write_map(&bench.board.map_entry(flasher));
        bench
    }

    /// Its map has the probe under probe-rs's name, and neither `runner` nor `runner_params`.
    pub fn without_a_flasher() -> Self {
        Self::with_only_the_probe_of(Flasher::ProbeRs)
    }

    pub fn with_only_the_probe_of(flasher: Flasher) -> Self {
        let bench = Self::flashed_by(flasher);
        let entry = bench.board.map_entry(flasher);
        let lines = entry.split_inclusive('\n');
        let kept: String = lines.filter(|line| !line.starts_with("  runner")).collect();
        bench.write_map(&kept);
        bench
    }

    pub fn map(&self) -> PathBuf {
        self.directory.path().join("map.yaml")
    }

    fn write_map(&self, text: &str) {
        fs::write(self.map(), text).unwrap();
    }

    /// Adds a key to the board's entry, as in `fixtures: [loopback]`.
    pub fn add_to_map(&self, key: &str) {
        let entry = fs::read_to_string(self.map()).unwrap();
        self.write_map(&format!("{entry}  {key}\n"));
    }

    /// Runs a command from a shell that names this bench.
    pub fn run(&self, command: &mut Command) -> Outcome {
        Outcome::of(self.name_in(command))
    }

    pub fn name_in<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env("ZTEST_HARDWARE_MAP", self.map())
            .env("ZTEST_LOCK_DIR", self.directory.path().join("locks"))
    }

    pub fn bazel(&self, workspace: &Workspace, arguments: &str) -> Outcome {
        self.run(&mut workspace.bazel_command(arguments))
    }
}
