//! Detects boots and resets, and tells them from banners that mean neither.

use std::mem::take;

use super::{Phase, ZtestHarness};
use crate::id::Subject;
use crate::judge::Start;
use crate::judge::boot_rom::RomStarts;
use crate::judge::marker::{Marker, RomLine};
use crate::judge::output::CapturedOutput;
use crate::record::{Failure, FailureKind};

/// A chain of bootloaders prints two or three banners. This many without a test mean a boot loop.
const BOOT_LOOP: u32 = 6;

/// `CONFIG_ZTEST_RETEST_IF_PASSED` repeats the tests for ever. We watch two rounds, so that one of
/// them follows a warm reboot.
const WATCHED_ROUNDS: u32 = 2;

impl ZtestHarness {
    /// Notes that a run begins. A saved log may start with the end of an earlier run, which is then
    /// dropped. If that part has a failed case it is kept, because the failure may be this image's.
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
        // A second core also prints a banner.
        // Inside a suite, wait for the next line to tell which it was.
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

    /// Uses ztest's next line to decide whether a banner inside a suite was a reset.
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

    /// Handles a reset. `reason` comes from the boot ROM, if it printed one.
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

    /// Records a failed verdict, so that a later boot's good verdict cannot erase it.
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
