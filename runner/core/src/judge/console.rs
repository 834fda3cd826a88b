//! Judges a test that passes once its console has reached a [`Goal`]. For twister's console harness
//! that is a list of patterns, and for its shell harness a dialogue.
//!
//! Samples reboot and fault on purpose, and their patterns say whether that was right. So a reset is
//! no failure here, and neither is a line that a pattern asks for.

use std::time::Duration;

use super::boot_rom::RomStarts;
use super::harness::{Harness, Input, Progress};
use super::marker::{Evidence, FaultLine, MarkedLine, Marker, Outcome};
use super::output::{CapturedOutput, failure_of};
use super::{Ending, Exit, Expectations, Verdict};
use crate::record::{CaseResult, Failure, FailureKind};

/// What the console has to show.
pub trait Goal {
    /// Takes all output, in order. Returns whether it came closer to the goal.
    fn feed(&mut self, bytes: &[u8]) -> bool;

    /// As [`Harness::preview`].
    fn preview(&mut self, unfinished_line: &[u8]);

    /// No more output will come.
    fn end(&mut self);

    fn is_reached(&self) -> bool;

    /// Completes a message such as "timed out after 60s". None once the goal is reached.
    fn what_is_missing(&self) -> Option<String>;

    /// Whether the scenario expects `line`, which would otherwise be a failure.
    fn asks_for(&self, line: &[u8]) -> bool;

    /// Returns why the goal can no longer be reached, once.
    fn take_failure(&mut self) -> Option<Failure> {
        None
    }

    /// As [`Harness::next_input`].
    fn next_input(&self) -> Option<&Input> {
        None
    }

    /// As [`Harness::typed`].
    fn typed(&mut self, _now: Duration) {}
}

pub struct ConsoleHarness<G> {
    expect: Expectations,
    goal: G,
    output: CapturedOutput,
    saw_output: bool,
    saw_suite: bool,
    /// What ztest's closing line said, if it has come.
    closing: Option<bool>,
    rom_starts: RomStarts,
    /// A failure after which nothing more is read.
    failure: Option<Failure>,
}

impl<G: Goal> ConsoleHarness<G> {
    pub fn new(goal: G, expect: Expectations) -> Self {
        Self {
            expect,
            goal,
            output: CapturedOutput::default(),
            saw_output: false,
            saw_suite: false,
            closing: None,
            rom_starts: RomStarts::default(),
            failure: None,
        }
    }

    fn follow(&mut self, line: &MarkedLine, raw: &[u8]) -> Result<(), Failure> {
        let is_asked_for = || self.goal.asks_for(raw);
        match line.marker {
            Marker::Evidence(Evidence::Fault(FaultLine::NoBootableImage | FaultLine::Secure))
            | Marker::Result { .. }
            | Marker::Rom(_)
                if is_asked_for() => {}
            Marker::Evidence(evidence) => self.output.note(evidence, line),
            Marker::Result {
                case,
                outcome: Outcome::Fail,
                ..
            } => {
                let mut message = format!("{case} failed");
                if let Some(check) = failure_of(&self.output.checks) {
                    message += &format!(": {}", check.message);
                }
                return Err(Failure::new(FailureKind::Assertion, message));
            }
            Marker::Result { .. } => self.output.checks.clear(),
            Marker::SuiteStart(_) => self.saw_suite = true,
            Marker::RunId(printed) => self.expect.check_run_id(printed)?,
            Marker::Closing { passed } => {
                self.closing = Some(passed && self.closing != Some(false));
            }
            Marker::Banner => self.rom_starts = RomStarts::default(),
            Marker::Rom(rom) if !self.expect.expect_reboot => self.rom_starts.count(rom)?,
            _ => {}
        }
        Ok(())
    }

    /// A later case could still fail. A fault that the scenario asks for ends ztest, though.
    fn awaits_closing(&self) -> bool {
        let has_faulted_on_purpose = self.expect.ignore_faults && !self.output.faults.is_empty();
        self.expect.prints_closing && self.closing.is_none() && !has_faulted_on_purpose
    }

    fn fault(&self) -> Option<Failure> {
        if self.expect.ignore_faults {
            self.output.sanitizer_failure()
        } else {
            let faults = &self.output.faults;
            let has_stopped = faults.has_halted() || faults.may_be_fatal();
            self.output
                .sanitizer_failure()
                .or_else(|| faults.uncaught())
                .or_else(|| faults.fatal(false).filter(|_| has_stopped))
        }
    }

    fn final_failure(&self, ending: &Ending) -> Option<Failure> {
        let fault = self.fault();
        if fault.is_some() || *ending == Ending::Cancelled {
            return fault;
        }
        if self.closing == Some(false) {
            let unexplained = "ztest printed PROJECT EXECUTION FAILED";
            return failure_of(&self.output.checks)
                .or(Some(Failure::new(FailureKind::Assertion, unexplained)));
        }
        let when = match self.goal.what_is_missing() {
            _ if !self.saw_output => "without printing anything".to_owned(),
            Some(missing) => missing,
            None if self.awaits_closing() && self.saw_suite => {
                "before ztest's closing line, although every pattern had matched".to_owned()
            }
            None => return ending.failure_after_verdict(true, &self.expect, &self.output),
        };
        let has_ended_well = self.closing.is_some()
            && matches!(ending, Ending::Stopped | Ending::Exited(Exit::Code(0)));
        let failure = if has_ended_well {
            Failure::new(FailureKind::Incomplete, format!("the run ended {when}"))
        } else {
            ending.failure_without_verdict(&when, &self.output)
        };
        // With ignore_faults, a halt is still the likeliest reason for a missing line.
        Some(match self.output.faults.fatal(true) {
            Some(fault) if self.output.faults.has_halted() => fault.with_detail(failure.message),
            _ => self.output.with_checks(failure),
        })
    }
}

impl<G: Goal> Harness for ConsoleHarness<G> {
    fn read_text(&mut self, bytes: &[u8]) {
        if self.failure.is_some() {
            return;
        }
        self.saw_output |= !bytes.trim_ascii_start().is_empty();
        self.output.print(bytes);
        if self.goal.feed(bytes) {
            self.rom_starts = RomStarts::default();
        }
        // A fault during a command explains its wrong answer.
        let wrong_answer = self.goal.take_failure();
        self.failure = wrong_answer.map(|failure| self.fault().unwrap_or(failure));
    }

    fn read_marker(&mut self, line: &MarkedLine, raw: &[u8], _now: Duration) {
        self.read_text(raw);
        if self.failure.is_none() {
            self.failure = self.follow(line, raw).err();
        }
    }

    fn preview(&mut self, unfinished_line: &[u8]) {
        self.goal.preview(unfinished_line);
    }

    fn next_input(&self) -> Option<&Input> {
        self.goal.next_input()
    }

    fn typed(&mut self, now: Duration) {
        self.goal.typed(now);
    }

    fn progress(&self) -> Progress {
        let (faults, expect) = (&self.output.faults, &self.expect);
        let has_matched = self.goal.is_reached();
        if self.failure.is_some() {
            Progress::Over
        } else if faults.has_halted() && (!expect.ignore_faults || has_matched) {
            Progress::Halted
        } else if let Some(passed) = self.closing {
            Progress::Finished {
                passed: passed && has_matched,
            }
        } else if has_matched && !self.awaits_closing() {
            Progress::Finished { passed: true }
        } else if faults.may_be_fatal() && !expect.ignore_faults {
            Progress::Faulted
        } else if has_matched && self.saw_suite {
            Progress::Awaiting("ztest's closing line")
        } else if has_matched {
            Progress::MayGoOn("ztest to start")
        } else {
            Progress::Running
        }
    }

    fn has_failure(&self) -> bool {
        self.failure.is_some()
    }

    fn conclude(mut self: Box<Self>, ending: &Ending, _now: Duration) -> Verdict {
        self.goal.end();
        let failure = self.failure.take().or_else(|| self.final_failure(ending));
        let failed_run = failure.map(|failure| CaseResult {
            output: self.output.text(),
            ..CaseResult::of_run(failure)
        });
        Verdict {
            cases: failed_run.into_iter().collect(),
            cut_short: false,
        }
    }
}
