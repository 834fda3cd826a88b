//! Boots and resets, and banners that are neither.

use std::mem::take;

use super::{Phase, ZtestHarness};
use crate::id::Subject;
use crate::judge::Start;
use crate::judge::boot_rom::RomStarts;
use crate::judge::marker::{Marker, RomLine};
use crate::judge::output::CapturedOutput;
use crate::record::{Failure, FailureKind};

/// A chain of bootloaders prints two or three banners. This many with no test are a boot loop.
const BOOT_LOOP: u32 = 6;

/// `CONFIG_ZTEST_RETEST_IF_PASSED` repeats for ever. The second round is the first that follows a
/// warm reboot, so a live run watches that one too.
const WATCHED_ROUNDS: u32 = 2;

impl ZtestHarness {
    /// A saved log may begin with the end of an earlier run. That is dropped, unless it shows a
    /// case that failed: nothing proves that the failure was another image's.
    fn begins(&mut self, is_stale: bool) {
        if !self.saw_beginning
            && self.expect.start == Start::Unmarked
            && is_stale
            && !self.has_failed_case()
        {
            let note = (self.closing() == Some(false)).then(|| {
                "the log begins with the end of an earlier run, which failed; that part is not judged"
                    .to_owned()
            });
            *self = Self {
                now: self.now,
                saw_output: true,
                rom_starts: take(&mut self.rom_starts),
                note,
                ..Self::new(take(&mut self.expect))
            };
        }
        self.saw_beginning = true;
    }

    fn has_failed_case(&self) -> bool {
        let mut cases = self
            .ledger
            .suites
            .values()
            .flat_map(|log| log.cases.values());
        cases.any(|case| case.has_failed())
    }

    pub(super) fn begins_without_banner(&mut self) {
        self.begins(self.phase.has_ended());
    }

    pub(super) fn banner(&mut self) {
        self.begins(self.phase != Phase::Testing);
        self.rom_starts = RomStarts::default();
        // A second core prints a banner too, so inside a suite only what follows shows a reset.
        let is_in_suite = self.open_suite.is_some() || self.runs.running().is_some();
        let faults = &self.output().faults;
        if is_in_suite && !faults.has_halted() && !faults.may_be_fatal() {
            self.unexplained_banners += 1;
            if self.unexplained_banners < BOOT_LOOP {
                return;
            }
        }
        if self.phase != Phase::Booting {
            self.resets(None);
        }
        self.banners_without_tests += 1;
        if self.banners_without_tests == BOOT_LOOP && !self.expect.expect_reboot {
            let mut message = "boot loop: the target keeps resetting before any test".to_owned();
            if let Some(fault) = self.outside_case.faults.last() {
                message += &format!(": {}", fault.message);
            }
            self.give_up(Failure::new(FailureKind::Reset, message));
        }
    }

    /// Decides by the next line of ztest's whether a banner inside a suite was a reset.
    pub(super) fn explain_banners(&mut self, next: Marker) {
        if self.unexplained_banners == 0 {
            return;
        }
        let has_run = |case: &str| {
            let log = self
                .open_suite
                .as_ref()
                .and_then(|suite| self.ledger.suites.get(suite));
            self.runs.is_open(case) || log.is_some_and(|log| log.cases.contains_key(case))
        };
        match next {
            Marker::Result { case, .. } if self.runs.is_open(case) => self.unexplained_banners = 0,
            Marker::Start(case) if !has_run(case) && self.runs.running().is_none() => {
                self.unexplained_banners = 0;
            }
            Marker::SuiteEnd { .. } if self.runs.running().is_none() => {
                self.unexplained_banners = 0
            }
            Marker::Start(_) | Marker::SummaryStart | Marker::Closing { .. } => self.resets(None),
            _ => {}
        }
    }

    pub(super) fn rom_line(&mut self, line: RomLine) {
        if let RomLine::Reset { reason } = line {
            self.begins(self.phase != Phase::Testing);
            if self.phase != Phase::Booting {
                self.resets(Some(reason));
            }
        }
        if self.phase == Phase::Booting
            && let Err(failure) = self.rom_starts.count(line)
        {
            self.give_up(failure);
        }
    }

    /// ztest has passed, and is about to reboot for another round.
    pub(super) fn announces_retest(&mut self) {
        if self.closing() != Some(true) {
            return;
        }
        self.passed_rounds += 1;
        self.retest_began = self.now;
        self.is_reboot_announced = true;
        // A reboot may clear the breakpoints that choose cases.
        self.is_over |= self.passed_rounds >= WATCHED_ROUNDS || self.expect.is_narrowed();
    }

    /// `reason` is the boot ROM's, where it gives one.
    pub(super) fn resets(&mut self, reason: Option<&str>) {
        let fault = if self.expect.ignore_faults {
            self.output().sanitizer_failure()
        } else {
            self.output().fatal_failure(false)
        };
        let is_expected = self.expect.expect_reboot || take(&mut self.is_reboot_announced);
        let failure = match fault {
            Some(fault) => Some(fault.with_detail("the target then reset")),
            None if is_expected => None,
            None => Some(self.unexpected_reset(reason)),
        };
        if let Some(failure) = failure {
            self.charge(failure);
            self.is_over = true;
        } else {
            self.runs.take_running();
        }
        self.record_open_runs();
        self.outside_case = CapturedOutput::default();
        self.remember_failed_closing();
        self.phase = Phase::Booting;
        self.open_suite = None;
        self.last_suite = None;
        self.banners_without_tests = 0;
        self.unexplained_banners = 0;
    }

    fn unexpected_reset(&self, reason: Option<&str>) -> Failure {
        let when = match (self.runs.running(), self.closing()) {
            (Some(_), _) => "during this case",
            (None, Some(_)) => "after its verdict",
            (None, None) => "outside any case",
        };
        let reason = reason.map_or(String::new(), |reason| format!(", by {reason}"));
        Failure::new(
            FailureKind::Reset,
            format!(
                "the target reset {when}{reason} (if it should, set expect_reboot: --expect-reboot)"
            ),
        )
    }

    /// A later boot's good verdict must not erase this one's.
    pub(super) fn remember_failed_closing(&mut self) {
        if self.closing() == Some(false) && !self.ledger.has_failure {
            let failure = Failure::new(
                FailureKind::Assertion,
                "ztest printed PROJECT EXECUTION FAILED before it went on",
            );
            self.ledger
                .add_entry("", Subject::Run, failure, String::new());
        }
    }
}
