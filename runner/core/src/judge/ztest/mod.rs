//! The ztest harness: follows the console line by line, and keeps a ledger of suites and cases.

mod boots;
mod conclusion;
mod damaged_names;
mod ending;
mod ledger;
mod open_runs;
mod quoting;
mod steps;

use std::mem::take;
use std::time::Duration;

use self::ledger::{Ledger, MAX_MEBIBYTES, Run};
use self::open_runs::OpenRuns;
use super::boot_rom::RomStarts;
use super::harness::{Harness, Progress};
use super::marker::{Evidence, MarkedLine, Marker, Outcome};
use super::output::CapturedOutput;
use super::{Ending, Expectations, Verdict};
use crate::id::Subject;
use crate::record::{Failure, FailureKind};

const MAX_COMPLAINTS: usize = 100;

/// Where the current boot is in its run.
#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Booting,
    Testing,
    Summary,
    /// The closing line has come.
    Closed {
        passed: bool,
    },
}

impl Phase {
    fn begin_testing(&mut self) {
        if *self == Self::Booting {
            *self = Self::Testing;
        }
    }

    fn has_ended(self) -> bool {
        matches!(self, Self::Summary | Self::Closed { .. })
    }
}

#[derive(Default)]
pub struct ZtestHarness {
    expect: Expectations,
    now: Duration,

    // What the console has said about the cases.
    ledger: Ledger,
    runs: OpenRuns,
    /// What has been printed outside any case since the last suite or case line.
    outside_case: CapturedOutput,
    complaints: Vec<String>,
    /// The first case that a failed assumption skipped, and that assumption.
    first_assumption: Option<(String, String)>,
    note: Option<String>,

    // Where the current boot is.
    phase: Phase,
    open_suite: Option<String>,
    last_suite: Option<String>,
    suite_has_cases: bool,
    banners_without_tests: u32,
    rom_starts: RomStarts,

    // Lines whose meaning depends on what follows them.
    /// Banners inside the open suite, which are a reset unless the suite goes on.
    unexplained_banners: u32,
    /// The verdict of a closing line printed inside the running case. Further output clears it.
    closing_inside_case: Option<bool>,
    /// A suite whose first line looked like a case's own output.
    /// It is real if a separator line follows.
    quoted_suite_start: Option<String>,
    /// The text of the last marker. Any output other than blank space clears it.
    previous_marker: String,
    /// The next line end belongs to a marker, so it is left out of the case's output.
    drops_line_end: bool,

    // The state of `CONFIG_ZTEST_RETEST_IF_PASSED`.
    passed_rounds: u32,
    retest_began: Duration,
    is_reboot_announced: bool,

    // Facts about the whole console.
    saw_output: bool,
    /// A banner or a suite's first line has been seen.
    saw_beginning: bool,
    /// The image prints `START` or result lines.
    prints_cases: bool,
    /// The firmware stopped early, so another start could run the remaining cases.
    cut_short: bool,
    /// Nothing more that is printed can change the outcome.
    is_over: bool,
    /// All further input is ignored, for example because the console is another image's.
    has_given_up: bool,
}

impl Harness for ZtestHarness {
    fn read_text(&mut self, bytes: &[u8]) {
        if !self.has_given_up {
            self.print(bytes);
        }
    }

    fn read_marker(&mut self, line: &MarkedLine, raw: &[u8], now: Duration) {
        if self.has_given_up {
            return;
        }
        self.now = now;
        self.saw_output = true;
        // With two console back ends, every line is printed twice. A boot ROM's lines never are.
        if take(&mut self.previous_marker) == line.text && !matches!(line.marker, Marker::Rom(_)) {
            self.drops_line_end = true;
            return;
        }
        if let Some(suite) = self.quoted_suite_start.take()
            && line.marker == Marker::Rule
        {
            self.suite_starts(&suite);
        }
        if self.is_own_output(line) {
            self.print_marker_as_text(line, raw);
        } else {
            self.follow(line, raw);
        }
        self.previous_marker.push_str(line.text);
        if self.ledger.is_full() {
            self.give_up(Failure::new(
                FailureKind::Incomplete,
                format!(
                    "the console's cases and failures take more than {MAX_MEBIBYTES} MiB, the limit for an image"
                ),
            ));
        }
    }

    fn progress(&self) -> Progress {
        let (faults, expect) = (&self.output().faults, &self.expect);
        // A test that expects both a fault and a reboot may go on after the fault resets the board.
        let may_restart = expect.ignore_faults && expect.expect_reboot;
        if self.is_over {
            Progress::Over
        } else if faults.has_halted() && may_restart {
            Progress::Faulted
        } else if faults.has_halted() || self.has_handler_given_up() {
            Progress::Halted
        } else if self.is_reboot_announced {
            Progress::MayGoOn("the reboot for ztest's second round")
        } else if let Some(passed) = self.closing() {
            Progress::Finished { passed }
        } else if faults.may_be_fatal() && !expect.ignore_faults {
            Progress::Faulted
        } else if self.closing_inside_case.is_some() {
            Progress::MayGoOn("the case to go on after a closing line")
        } else if self.unexplained_banners > 0 {
            Progress::Awaiting("the case to go on after a boot banner")
        } else {
            Progress::Running
        }
    }

    fn has_failure(&self) -> bool {
        self.ledger.has_failure
    }

    fn running_case(&self) -> Option<(&str, Duration)> {
        self.runs.newest()
    }

    /// The second round of a retest has the whole timeout to itself.
    fn extra_time(&self) -> Duration {
        self.retest_began
    }

    fn take_note(&mut self) -> Option<String> {
        self.note.take()
    }

    fn conclude(mut self: Box<Self>, ending: &Ending, now: Duration) -> Verdict {
        self.now = now;
        self.into_verdict(ending)
    }
}

impl ZtestHarness {
    pub fn new(expect: Expectations) -> Self {
        Self {
            expect,
            ..Self::default()
        }
    }

    /// What this boot's closing line said, if it has come.
    fn closing(&self) -> Option<bool> {
        match self.phase {
            Phase::Closed { passed } => Some(passed),
            _ => None,
        }
    }

    /// Whether the test's own fault handler has ended the run, as it does for an unexpected fault.
    fn has_handler_given_up(&self) -> bool {
        self.closing_inside_case == Some(false) && !self.output().faults.is_empty()
    }

    /// The output of the running case, or else what is outside any case.
    fn output(&self) -> &CapturedOutput {
        self.runs
            .running()
            .map_or(&self.outside_case, |run| &run.output)
    }

    fn output_mut(&mut self) -> &mut CapturedOutput {
        self.runs
            .running_mut()
            .map_or(&mut self.outside_case, |run| &mut run.output)
    }

    fn print(&mut self, mut bytes: &[u8]) {
        while self.drops_line_end
            && let Some((&first, rest)) = bytes.split_first()
        {
            self.drops_line_end = first == b'\r';
            if matches!(first, b'\r' | b'\n') {
                bytes = rest;
            }
        }
        if !bytes.trim_ascii_start().is_empty() {
            self.saw_output = true;
            self.previous_marker.clear();
            self.closing_inside_case = None;
            self.quoted_suite_start = None;
        }
        self.output_mut().print(bytes);
    }

    fn print_marker_as_text(&mut self, line: &MarkedLine, raw: &[u8]) {
        self.print(raw);
        match line.marker {
            Marker::Closing { passed } if !self.runs.seems_quoted(line.prefix) => {
                self.closing_inside_case = Some(passed);
            }
            Marker::SuiteStart(suite) if self.is_known_suite(suite) => {
                self.quoted_suite_start = Some(suite.to_owned());
            }
            _ => {}
        }
    }

    fn follow(&mut self, line: &MarkedLine, raw: &[u8]) {
        self.explain_banners(line.marker);
        match line.marker {
            Marker::Evidence(evidence) => {
                // native_sim prints a fault line after the handler's closing line,
                // which must not clear it.
                let closing = self.closing_inside_case;
                self.print(raw);
                self.output_mut().note(evidence, line);
                match evidence {
                    Evidence::Bail { phase } => self.bails(phase),
                    Evidence::Fault(_) => self.closing_inside_case = closing,
                    _ => {}
                }
                return;
            }
            Marker::Rom(rom) => {
                self.print(raw);
                return self.rom_line(rom);
            }
            Marker::Banner => self.banner(),
            Marker::Rule | Marker::CoverageDump { .. } => {}
            Marker::SuiteStart(suite) => self.suite_starts(suite),
            Marker::SuiteEnd { suite, failed } => self.suite_ends(suite, failed),
            Marker::Start(case) => self.case_starts(case, line.prefix),
            Marker::Result {
                case,
                outcome,
                duration,
            } => self.case_ends(case, line.prefix, (outcome, duration)),
            Marker::SummaryStart => self.summary_goes_on(),
            Marker::Tally { suite, tally } => {
                self.summary_goes_on();
                self.ledger.suite(suite).tally = Some(tally);
            }
            Marker::SummaryResult {
                suite,
                case,
                outcome,
                duration,
            } => {
                self.summary_goes_on();
                let log = self.ledger.case(suite, case);
                log.duration = log.duration.max(duration);
                if log.summary != Some(Outcome::Fail) {
                    log.summary = Some(outcome);
                }
            }
            Marker::RunId(printed) => {
                if let Err(failure) = self.expect.check_run_id(printed) {
                    self.give_up(failure);
                }
            }
            Marker::Closing { passed } => self.closes(passed),
            Marker::Retest => self.announces_retest(),
            Marker::Complaint => {
                if self.complaints.len() < MAX_COMPLAINTS {
                    self.complaints
                        .push(line.text.trim_start_matches("ERROR: ").to_owned());
                }
            }
        }
        self.closing_inside_case = None;
        self.drops_line_end = true;
    }

    fn give_up(&mut self, failure: Failure) {
        self.is_over = true;
        self.has_given_up = true;
        self.ledger
            .add_entry("", Subject::Run, failure, self.outside_case.text());
    }

    fn record_open_runs(&mut self) {
        for run in self.runs.take_all() {
            self.record(run);
        }
    }

    fn record(&mut self, mut run: Run) {
        let passed = matches!(run.result, Some((Outcome::Pass | Outcome::Skip, _)));
        let (output, ignore_faults) = (&mut run.output, self.expect.ignore_faults);
        let fault = if passed {
            output.survived_failure(ignore_faults)
        } else if let Some(report) = output.sanitizer_failure() {
            Some(output.with_checks(report))
        } else if ignore_faults {
            None
        } else {
            output.faults.uncaught()
        };
        // A failed case is explained by its checks, which include one that failed in `after`.
        let bail = if run.result.is_none() || passed {
            output.bail.take()
        } else {
            None
        };
        run.failure = run.failure.or(fault).or(bail);
        self.ledger
            .add_run(self.open_suite.as_deref().unwrap_or(""), run);
    }

    /// Records the output outside any case, once the firmware has gone on.
    /// A fault in it is a failure.
    fn record_outside_case(&mut self) {
        let output = take(&mut self.outside_case);
        if let Some(fault) = output.survived_failure(self.expect.ignore_faults) {
            let (suite, name) = match &self.open_suite {
                Some(suite) => (suite.as_str(), Subject::Suite),
                None => ("", Subject::Run),
            };
            self.ledger.add_entry(suite, name, fault, output.text());
        }
        if let Some(suite) = &self.open_suite
            && !self.suite_has_cases
            && !output.checks.is_empty()
        {
            self.ledger.add_setup_output(suite, output);
        }
    }
}
