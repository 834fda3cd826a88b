//! What every harness does. A new harness implements [`Harness`], and is named in
//! [`HarnessChoice`](super::HarnessChoice).

use std::time::Duration;

use super::marker::MarkedLine;
use super::{Ending, Verdict};

/// How far the console has decided the test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    Running,
    /// The named thing has to come, however long it takes.
    Awaiting(&'static str),
    /// The named thing may come, but a short silence means that the run is over.
    MayGoOn(&'static str),
    /// The firmware has faulted, and a short silence means that it did not survive.
    Faulted,
    /// The firmware has stopped for good.
    Halted,
    /// The verdict is in, though a late fault or reset could still spoil a pass.
    Finished {
        passed: bool,
    },
    /// Nothing more that is printed can change the outcome.
    Over,
}

pub struct Input {
    pub text: String,
    /// It is typed no sooner than this long after the start.
    pub at: Duration,
}

/// Judges one start of an image. The two `read` functions get all of the console, in order.
pub trait Harness {
    /// Takes output that holds no marker, line ends included.
    fn read_text(&mut self, bytes: &[u8]);

    /// Takes a line of Zephyr's or ztest's own. `raw` is that line as printed, without its end.
    fn read_marker(&mut self, line: &MarkedLine, raw: &[u8], now: Duration);

    /// Shows the line that has not ended yet, such as a prompt. It will be read again once it ends.
    fn preview(&mut self, _unfinished_line: &[u8]) {}

    /// What is to be typed into the console next. Further output may change it.
    fn next_input(&self) -> Option<&Input> {
        None
    }

    /// That input has been typed.
    fn typed(&mut self, _now: Duration) {}

    fn progress(&self) -> Progress;

    fn has_failure(&self) -> bool;

    /// The running case, and when it began.
    fn running_case(&self) -> Option<(&str, Duration)> {
        None
    }

    /// Time that does not count against the test's timeout.
    fn extra_time(&self) -> Duration {
        Duration::ZERO
    }

    fn take_note(&mut self) -> Option<String> {
        None
    }

    fn conclude(self: Box<Self>, ending: &Ending, now: Duration) -> Verdict;
}
