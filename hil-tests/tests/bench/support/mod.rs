pub mod console;
pub mod images;
pub mod probe;
pub mod tools;

use std::ops::Deref;
use std::thread::sleep;
use std::time::{Duration, Instant};

use hil_tests::VirtualBoard;
use tempfile::TempDir;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// How long to listen before calling something silent.
pub const QUIET: Duration = Duration::from_millis(200);

pub struct TestBoard {
    board: VirtualBoard,
    _dir: TempDir,
}

impl TestBoard {
    pub fn blank() -> Self {
        // The space checks that every generated file quotes its paths.
        let dir = TempDir::with_prefix("virtual bench ").unwrap();
        let board = VirtualBoard::start(&dir, "board")
            .unwrap_or_else(|error| panic!("{}", error.with_causes()));
        Self { board, _dir: dir }
    }

    /// The image is in flash, and the session has the core halted before any of it has run.
    pub fn with(image: &images::Image) -> (Self, probe_rs::Session) {
        let board = Self::blank();
        let mut session = probe::attach(board.probe_rs_selector()).unwrap();
        probe::flash(&mut session, image).unwrap();
        probe::reset_and_halt(&mut session);
        (board, session)
    }
}

impl Deref for TestBoard {
    type Target = VirtualBoard;

    fn deref(&self) -> &VirtualBoard {
        &self.board
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(2));
    }
}
