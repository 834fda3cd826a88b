//! The only place that decides pass or fail. It does no I/O and reads no clock.
//!
//! ```
//! use std::time::Duration;
//! use ztest_runner::judge::{Ending, Expectations, Judge};
//! use ztest_runner::record::Status;
//!
//! let mut judge = Judge::new(Expectations::default());
//! judge.feed(b"Running TESTSUITE crc\nSTART - test_empty\n", Duration::ZERO);
//! let verdict = judge.finish(Ending::Stopped, Duration::ZERO);
//! assert!(matches!(verdict.cases[0].status, Status::Failed(_)));
//! ```

mod conclusion;
mod ending;
mod ledger;
mod lines;
mod marker;
mod observer;
mod open_runs;
mod patterns;
mod scene;
mod transcript;

use std::sync::Arc;
use std::time::Duration;

pub use self::ending::{Ending, Exit, interruption};
use self::lines::Lines;
use self::observer::Observer;
pub use self::patterns::Patterns;
use crate::catalog::Catalog;
use crate::record::CaseResult;

pub const DEFAULT_QUIET_PERIOD: Duration = Duration::from_millis(50);
/// Silence that decides a fault dump or a closing line inside an open case.
const DOUBT_PERIOD: Duration = Duration::from_secs(1);
/// How long a console that never falls quiet is read after the verdict, in quiet periods.
const MAX_QUIET_PERIODS: u32 = 20;
/// Silence that a failed program is given to exit by itself.
const EXIT_PERIOD: Duration = Duration::from_secs(2);

/// Silence after the console harness's last match, while a closing line or a dump may yet come.
const SEQUEL_PERIOD: Duration = Duration::from_secs(2);
const MAX_SEQUEL: Duration = Duration::from_secs(10);

/// Silence after which a coverage dump is given up.
const COVERAGE_PERIOD: Duration = Duration::from_secs(10);

/// What is known before the first byte.
#[derive(Clone, Debug)]
pub struct Expectations {
    pub start: Start,
    /// Every case in the image, where its ELF file lists them.
    pub known: Option<Arc<Catalog>>,
    /// The cases that this boot was asked to run.
    pub selected: Option<Arc<Catalog>>,
    pub run_id: Option<String>,
    pub ignore_faults: bool,
    pub expect_reboot: bool,
    /// False for a build without `CONFIG_ZTEST`, which needs no case.
    pub is_ztest: bool,
    /// The build prints no `START` lines.
    pub quiet: bool,
    /// The target is a program, whose exit status is part of the verdict.
    pub exits: bool,
    pub quiet_period: Duration,
    /// The console harness's, which then decide in place of ztest's lines.
    pub patterns: Option<Arc<Patterns>>,
    /// The image is ztest's, so under the console harness a closing line is still to come.
    pub prints_closing: bool,
    /// A failed case outranks the patterns. twister's may ask for one, but a success signature cannot.
    pub heeds_failed_cases: bool,
    /// A gcov dump follows the verdict.
    pub dumps_coverage: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// The first byte is from this boot of this image.
    Marked,
    /// A saved log, which may begin with the end of another run.
    Unmarked,
}

impl Default for Expectations {
    fn default() -> Self {
        Self {
            start: Start::Marked,
            known: None,
            selected: None,
            run_id: None,
            ignore_faults: false,
            expect_reboot: false,
            is_ztest: true,
            quiet: false,
            exits: false,
            quiet_period: DEFAULT_QUIET_PERIOD,
            patterns: None,
            prints_closing: false,
            heeds_failed_cases: false,
            dumps_coverage: false,
        }
    }
}

impl Expectations {
    fn is_narrowed(&self) -> bool {
        matches!((&self.known, &self.selected), (Some(known), Some(selected)) if selected.len() < known.len())
    }
}

#[derive(Debug, PartialEq)]
pub struct Verdict {
    pub cases: Vec<CaseResult>,
    /// The firmware stopped early, so starting it again may reach the cases that did not run.
    pub cut_short: bool,
}

pub struct Judge {
    lines: Lines,
    observer: Observer,
    /// When the outcome became certain.
    settled_at: Option<Duration>,
}

impl Judge {
    pub fn new(expectations: Expectations) -> Self {
        Self {
            lines: Lines::default(),
            observer: Observer::new(expectations),
            settled_at: None,
        }
    }

    /// A chunk may end in the middle of a line, an escape sequence or a character.
    pub fn feed(&mut self, chunk: &[u8], elapsed: Duration) {
        let observer = &mut self.observer;
        observer.now = elapsed;
        self.lines
            .feed(chunk, |piece| observer.take_in(piece, true));

        let scene = observer.scene();
        let handler_gave_up =
            observer.doubtful_closing == Some(false) && scene.last_fault().is_some();
        let is_settled = scene.has_halted() || handler_gave_up || observer.closing.is_some();
        self.settled_at =
            (is_settled && !observer.awaits_coverage()).then(|| self.settled_at.unwrap_or(elapsed));
    }

    /// The time at which reading can stop, unless more output comes first.
    pub fn enough_at(&self) -> Option<Duration> {
        let observer = &self.observer;
        let (expect, last_output) = (&observer.expect, observer.now);
        if observer.is_over {
            return Some(last_output);
        }
        let has_faulted = observer.scene().has_uncaught_fault() && !expect.ignore_faults;
        if expect.exits {
            let has_failed =
                has_faulted || observer.scene().has_halted() || observer.closing == Some(false);
            return has_failed.then_some(last_output + EXIT_PERIOD);
        }
        match self.settled_at {
            None if observer.awaits_coverage() => Some(last_output + COVERAGE_PERIOD),
            Some(since) if observer.awaits_sequel() => {
                Some((last_output + SEQUEL_PERIOD).min(since + MAX_SEQUEL))
            }
            Some(since) => Some(
                (last_output + expect.quiet_period)
                    .min(since + expect.quiet_period * MAX_QUIET_PERIODS),
            ),
            None => (has_faulted || observer.doubtful_closing.is_some())
                .then_some(last_output + DOUBT_PERIOD),
        }
    }

    /// The running case, and when it began.
    pub fn running(&self) -> Option<(&str, Duration)> {
        self.observer.runs.newest()
    }

    /// The verdict was good, and only something late can spoil it.
    pub fn has_passed_so_far(&self) -> bool {
        self.observer.closing == Some(true) && !self.has_failure() && !self.awaits_coverage()
    }

    pub fn awaits_coverage(&self) -> bool {
        self.observer.awaits_coverage()
    }

    pub fn has_failure(&self) -> bool {
        self.observer.ledger.has_failure
    }

    pub fn finish(self, ending: Ending, elapsed: Duration) -> Verdict {
        let mut observer = self.observer;
        observer.now = elapsed;
        self.lines.finish(|piece| observer.take_in(piece, false));
        observer.match_line(None);
        observer.conclude(&ending)
    }
}
