//! Records the failure, if any, that follows from how the console ended.

use super::{Phase, ZtestHarness};
use crate::id::Subject;
use crate::judge::Ending;
use crate::record::{Failure, FailureKind};

impl ZtestHarness {
    pub(super) fn end(&mut self, ending: &Ending) {
        // If the case never went on after a banner, the banner was a reset, unless
        // we stopped the run.
        let is_cut_by_us = matches!(ending, Ending::Cancelled | Ending::Interrupted(_));
        if self.unexplained_banners > 0 && !is_cut_by_us && !self.expect.expect_reboot {
            return self.resets(None);
        }
        match self.closing() {
            Some(passed) if self.runs.running().is_none() => self.end_after_verdict(ending, passed),
            _ => self.end_without_verdict(ending),
        }
        self.record_open_runs();
    }

    fn end_after_verdict(&mut self, ending: &Ending, passed: bool) {
        let (output, ignore_faults) = (&self.outside_case, self.expect.ignore_faults);
        let fault = if output.faults.has_halted() || !ignore_faults {
            output.fatal_failure(ignore_faults)
        } else {
            output.sanitizer_failure()
        };
        let failure = match fault {
            Some(fault) => Some(Failure {
                message: format!("after the verdict: {}", fault.message),
                ..fault
            }),
            None => ending.failure_after_verdict(passed, &self.expect, output),
        };
        if let Some(failure) = failure {
            self.ledger
                .add_entry("", Subject::Run, failure, output.text());
        }
    }

    fn end_without_verdict(&mut self, ending: &Ending) {
        if let Some(fault) = self.stopping_fault(ending) {
            return self.charge(fault);
        }
        // Retests go on for ever, so it is no failure that the console stops in the
        // middle of a round.
        if self.passed_rounds > 0 && *ending == Ending::Stopped {
            self.runs.take_running();
            self.phase = Phase::Closed { passed: true };
            return;
        }
        // The runner stopped reading, for `--fail-fast`, a reset or a wrong image.
        // Blame no case for that.
        if *ending == Ending::Cancelled || self.is_over && *ending == Ending::Stopped {
            self.runs.take_running();
            return;
        }
        let incomplete = |message| Failure::new(FailureKind::Incomplete, message);
        let failure = match ending {
            Ending::Stopped if self.closing_inside_case.is_some() => {
                incomplete("ztest's closing line came during this case, which never gave a result")
            }
            Ending::Stopped if !self.saw_output => incomplete("the console is empty"),
            _ => ending.failure_without_verdict(self.when(), self.output()),
        };
        // Add the failed checks.
        // One can stop the firmware in an old ztest's setup, or without threads.
        self.charge(self.output().with_checks(failure));
    }

    /// The fault or the sanitizer's report that kept the firmware from reaching its verdict.
    fn stopping_fault(&self, ending: &Ending) -> Option<Failure> {
        let (output, ignore_faults) = (self.output(), self.expect.ignore_faults);
        let has_stopped = output.faults.has_halted()
            || matches!(ending, Ending::Exited(_) | Ending::Stopped)
            || !ignore_faults && output.faults.may_be_fatal();
        let fault = if has_stopped {
            output.fatal_failure(ignore_faults)
        } else {
            output.sanitizer_failure()
        };
        if fault.is_none() && self.has_handler_given_up() {
            return output.faults.last();
        }
        fault
    }

    fn when(&self) -> &'static str {
        if self.runs.running().is_some() {
            "during this case"
        } else if !self.saw_output {
            "without printing anything"
        } else if self.open_suite.is_some() {
            "in this suite"
        } else if self.phase == Phase::Summary || self.last_suite.is_some() {
            "before ztest's closing line"
        } else {
            "before any test began"
        }
    }
}
