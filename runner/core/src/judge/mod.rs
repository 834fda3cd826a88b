//! Decides from a console whether its cases passed. It does no I/O and reads no clock.
//!
//! ```
//! use std::time::Duration;
//! use ztest_core::judge::{Ending, Expectations, Judge};
//! use ztest_core::record::Status;
//!
//! let mut judge = Judge::new(Expectations::default());
//! judge.feed(b"Running TESTSUITE crc\nSTART - test_empty\n", Duration::ZERO);
//! let verdict = judge.finish(Ending::Stopped, Duration::ZERO);
//! assert!(matches!(verdict.cases[0].status, Status::Failed(_)));
//! ```

mod boot_rom;
mod console;
pub mod dump;
mod ending;
mod fault;
mod harness;
mod line_suffix;
mod lines;
mod marker;
mod output;
mod patterns;
mod sanitizer;
mod shell;
mod transcript;
mod ztest;

use std::sync::Arc;
use std::time::Duration;

use self::console::ConsoleHarness;
pub use self::ending::{Ending, Exit, interruption};
use self::harness::{Harness, Progress};
use self::line_suffix::LineSuffix;
use self::lines::{Lines, Piece};
pub use self::marker::{BANNER, CLOSING_LINE, SUITE_LINES, find_beginning};
use self::marker::{Evidence, FaultLine, Marker};
use self::patterns::Matcher;
pub use self::patterns::Patterns;
use self::shell::Dialogue;
pub use self::shell::ShellScript;
use self::ztest::ZtestHarness;
use crate::catalog::Catalog;
use crate::record::{CaseResult, Failure, FailureKind};
use crate::text::printable;

pub const DEFAULT_QUIET_PERIOD: Duration = Duration::from_millis(50);
/// A console that never falls quiet is read for this many quiet periods after the verdict.
pub const MAX_QUIET_PERIODS: u32 = 20;
/// This much silence confirms that the firmware has stopped, for example after a fault dump.
const DOUBT_PERIOD: Duration = Duration::from_secs(1);
/// A failed program may be silent this long before it is stopped.
const EXIT_PERIOD: Duration = Duration::from_secs(2);
/// A coverage dump has to begin within this much silence, and within the limit after the verdict.
const COVERAGE_START_PERIOD: Duration = Duration::from_secs(2);
const COVERAGE_START_LIMIT: Duration = Duration::from_secs(10);
/// A coverage dump is given up after this much silence.
const COVERAGE_PERIOD: Duration = Duration::from_secs(10);
/// A coverage dump takes minutes on a slow UART, and does not count against the test.
const COVERAGE_TIME: Duration = Duration::from_secs(30 * 60);

const QEMU_CRASH: Marker = Marker::Evidence(Evidence::Fault(FaultLine::Lockup));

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
    pub ignore_qemu_crash: bool,
    /// False for a build without `CONFIG_ZTEST`, which needs no case.
    pub is_ztest: bool,
    /// The image has benchmarks, which print no case lines.
    pub has_benchmarks: bool,
    /// The build prints no `START` lines.
    pub quiet: bool,
    /// The target is a program, whose exit status is part of the verdict.
    pub exits: bool,
    pub quiet_period: Duration,
    pub harness: HarnessChoice,
    /// The image prints ztest's closing line, so the console harness has to wait for it.
    pub prints_closing: bool,
    /// A gcov dump follows the verdict.
    pub dumps_coverage: bool,
}

/// The harness that drives and judges the test, with its settings.
#[derive(Clone, Debug)]
pub enum HarnessChoice {
    Ztest,
    Console(Arc<Patterns>),
    Shell(Arc<ShellScript>),
}

impl HarnessChoice {
    pub fn is_ztest(&self) -> bool {
        matches!(self, Self::Ztest)
    }

    fn start(self, expect: Expectations) -> Box<dyn Harness> {
        match self {
            Self::Ztest => Box::new(ZtestHarness::new(expect)),
            Self::Console(patterns) => {
                Box::new(ConsoleHarness::new(Matcher::new(patterns), expect))
            }
            Self::Shell(script) => Box::new(ConsoleHarness::new(Dialogue::new(script), expect)),
        }
    }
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
            ignore_qemu_crash: false,
            is_ztest: true,
            has_benchmarks: false,
            quiet: false,
            exits: false,
            quiet_period: DEFAULT_QUIET_PERIOD,
            harness: HarnessChoice::Ztest,
            prints_closing: false,
            dumps_coverage: false,
        }
    }
}

impl Expectations {
    /// Whether some of the image's cases were left out.
    fn is_narrowed(&self) -> bool {
        matches!((&self.known, &self.selected), (Some(known), Some(selected)) if selected.len() < known.len())
    }

    fn check_run_id(&self, printed: &str) -> Result<(), Failure> {
        match &self.run_id {
            Some(built) if built != printed => Err(Failure::new(
                FailureKind::WrongImage,
                format!("the console shows run id {printed}, but this build has {built}"),
            )),
            _ => Ok(()),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Verdict {
    pub cases: Vec<CaseResult>,
    /// The firmware stopped early, so starting it again may reach the cases that did not run.
    pub cut_short: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum CoverageDump {
    /// The image prints none, or has printed it.
    NotDue,
    Due,
    Printing,
}

/// Feeds a console to the test's harness, and says how long the console has to be read.
pub struct Judge {
    lines: Lines,
    reader: Reader,
    exits: bool,
    quiet_period: Duration,
    last_output: Duration,
    /// When the harness reached its verdict, or the coverage dump after it ended.
    decided_at: Option<Duration>,
}

/// Finds the markers in a console's lines, and hands the lines to the harness.
struct Reader {
    harness: Box<dyn Harness>,
    suffix: LineSuffix,
    coverage: CoverageDump,
    ignore_qemu_crash: bool,
}

impl Reader {
    fn read(&mut self, piece: Piece, has_line_end: bool, now: Duration) {
        let bytes = match piece {
            Piece::Text(bytes) => return self.harness.read_text(bytes),
            Piece::Candidate(bytes) => bytes,
        };
        let text = printable(bytes);
        if let Some(previous) = self.suffix.learn(&text)
            && let Some(line) = marker::parse(self.suffix.strip(&previous))
        {
            self.harness.read_marker(&line, b"", now);
        }
        match marker::parse(self.suffix.strip(&text)) {
            Some(line) if self.ignore_qemu_crash && line.marker == QEMU_CRASH => {
                self.harness.read_text(bytes);
            }
            // A line that was cut can look like a whole one with a shorter name.
            Some(line)
                if has_line_end
                    || matches!(line.marker, Marker::Closing { .. } | Marker::Evidence(_)) =>
            {
                if let Marker::CoverageDump { open } = line.marker
                    && self.harness.running_case().is_none()
                {
                    self.coverage = if open {
                        CoverageDump::Printing
                    } else {
                        CoverageDump::NotDue
                    };
                }
                self.harness.read_marker(&line, bytes, now);
            }
            _ => self.harness.read_text(bytes),
        }
    }
}

impl Judge {
    pub fn new(expectations: Expectations) -> Self {
        let coverage = if expectations.dumps_coverage {
            CoverageDump::Due
        } else {
            CoverageDump::NotDue
        };
        let (exits, quiet_period) = (expectations.exits, expectations.quiet_period);
        let ignore_qemu_crash = expectations.ignore_qemu_crash;
        let harness = expectations.harness.clone().start(expectations);
        Self {
            lines: Lines::default(),
            reader: Reader {
                harness,
                suffix: LineSuffix::default(),
                coverage,
                ignore_qemu_crash,
            },
            exits,
            quiet_period,
            last_output: Duration::ZERO,
            decided_at: None,
        }
    }

    /// A chunk may end in the middle of a line, an escape sequence or a character.
    pub fn feed(&mut self, chunk: &[u8], elapsed: Duration) {
        self.last_output = elapsed;
        let reader = &mut self.reader;
        self.lines
            .feed(chunk, |piece| reader.read(piece, true, elapsed));
        reader.harness.preview(self.lines.unfinished());

        let is_decided = matches!(
            reader.harness.progress(),
            Progress::Finished { .. } | Progress::Halted
        );
        if is_decided && reader.coverage != CoverageDump::Printing {
            self.decided_at.get_or_insert(elapsed);
        } else {
            self.decided_at = None;
        }
    }

    /// When the harness next wants to type into the console.
    pub fn input_due_at(&self) -> Option<Duration> {
        Some(self.reader.harness.next_input()?.at)
    }

    /// Returns what is due to be typed, once.
    pub fn take_input(&mut self, elapsed: Duration) -> Option<String> {
        let harness = &mut self.reader.harness;
        let due = harness.next_input().filter(|input| input.at <= elapsed)?;
        let text = due.text.clone();
        harness.typed(elapsed);
        Some(text)
    }

    /// The time at which reading can stop, unless more output comes first.
    pub fn enough_at(&self) -> Option<Duration> {
        let after_silence = |period| Some(self.last_output + period);
        let decided_at = self.decided_at.unwrap_or(self.last_output);
        match (self.reader.harness.progress(), self.reader.coverage) {
            (Progress::Over, _) => Some(self.last_output),
            (Progress::Faulted | Progress::Halted | Progress::Finished { passed: false }, _)
                if self.exits =>
            {
                after_silence(EXIT_PERIOD)
            }
            _ if self.exits => None,
            (_, CoverageDump::Printing) => after_silence(COVERAGE_PERIOD),
            (Progress::Finished { .. }, CoverageDump::Due) => {
                after_silence(COVERAGE_START_PERIOD).min(Some(decided_at + COVERAGE_START_LIMIT))
            }
            (Progress::Finished { .. } | Progress::Halted, _) => after_silence(self.quiet_period)
                .min(Some(decided_at + self.quiet_period * MAX_QUIET_PERIODS)),
            (Progress::Faulted | Progress::MayGoOn(_), _) => after_silence(DOUBT_PERIOD),
            (Progress::Running | Progress::Awaiting(_), _) => None,
        }
    }

    /// What the judge is waiting for, unless that is simply the next case.
    pub fn waiting_for(&self) -> Option<&'static str> {
        match self.reader.harness.progress() {
            Progress::Over => None,
            _ if self.awaits_coverage() => Some("the coverage dump"),
            Progress::Running => None,
            Progress::Finished { .. } | Progress::Halted if self.exits => {
                Some("the program to exit")
            }
            Progress::Finished { .. } | Progress::Halted => Some("the console to fall quiet"),
            Progress::Faulted => Some("a sign that the firmware survived its fault"),
            Progress::MayGoOn(what) | Progress::Awaiting(what) => Some(what),
        }
    }

    /// How much longer than its timeout the test may take.
    pub fn extra_time(&self) -> Duration {
        if self.awaits_coverage() {
            COVERAGE_TIME
        } else {
            self.reader.harness.extra_time()
        }
    }

    /// The running case, and when it began.
    pub fn running(&self) -> Option<(&str, Duration)> {
        self.reader.harness.running_case()
    }

    /// The verdict was good, and only something late can spoil it.
    pub fn has_passed_so_far(&self) -> bool {
        self.reader.harness.progress() == Progress::Finished { passed: true }
            && !self.has_failure()
            && !self.awaits_coverage()
    }

    fn awaits_coverage(&self) -> bool {
        match self.reader.coverage {
            CoverageDump::NotDue => false,
            CoverageDump::Due => {
                !self.exits && matches!(self.reader.harness.progress(), Progress::Finished { .. })
            }
            CoverageDump::Printing => true,
        }
    }

    pub fn has_failure(&self) -> bool {
        self.reader.harness.has_failure()
    }

    /// Returns something that the user should know and that is no failure, once.
    pub fn take_note(&mut self) -> Option<String> {
        self.reader.harness.take_note()
    }

    pub fn finish(self, ending: Ending, elapsed: Duration) -> Verdict {
        let mut reader = self.reader;
        self.lines
            .finish(|piece| reader.read(piece, false, elapsed));
        reader.harness.conclude(&ending, elapsed)
    }
}
