//! What each step of a run means: boots, suites, cases, the summary and the closing line.

use std::mem::{replace, take};
use std::time::Duration;

use super::Observer;
use crate::judge::Start;
use crate::judge::ledger::Run;
use crate::judge::marker::Outcome;
use crate::judge::scene::Scene;
use crate::record::{Failure, FailureKind, WHOLE_RUN, WHOLE_SUITE};

/// A bootloader chain prints two or three banners. This many with no test is a boot loop.
const BOOT_LOOP: u32 = 6;

impl Observer {
    /// In a saved log, the end of an earlier run may come before the first beginning.
    pub(super) fn begins(&mut self, is_banner: bool) {
        let had_ended = self.closing.is_some() || self.saw_summary;
        if !self.saw_beginning
            && self.expect.start == Start::Unmarked
            && (had_ended || is_banner && !self.tests_began)
        {
            *self = Self {
                now: self.now,
                saw_output: true,
                ..Self::new(take(&mut self.expect))
            };
        }
        self.saw_beginning = true;
    }

    pub(super) fn boots(&mut self) {
        self.begins(true);
        if self.tests_began || self.closing.is_some() {
            self.resets();
        }
        self.banners_without_tests += 1;
        if self.banners_without_tests == BOOT_LOOP && !self.expect.expect_reboot {
            let fault = self
                .loose
                .last_fault()
                .map_or(String::new(), |fault| format!(": {}", fault.message));
            self.give_up(
                FailureKind::Reset,
                format!("boot loop: the target keeps resetting before any test{fault}"),
            );
        }
    }

    pub(super) fn resets(&mut self) {
        let fault = self
            .scene()
            .final_fault()
            .filter(|_| !self.expect.ignore_faults);
        let reset = (!self.expect.expect_reboot).then(|| {
            let when = match (self.runs.running(), self.closing) {
                (Some(_), _) => "during this case",
                (None, Some(_)) => "after its verdict",
                (None, None) => "outside any case",
            };
            Failure::new(
                FailureKind::Reset,
                format!(
                    "the target reset {when} (if it should, set expect_reboot: --expect-reboot)"
                ),
            )
        });
        match fault
            .map(|fault| fault.with_detail("the target then reset"))
            .or(reset)
        {
            Some(failure) => {
                self.charge(failure);
                self.is_over = true;
            }
            None => drop(self.runs.take_running()),
        }
        self.settle_runs();
        self.loose = Scene::default();
        self.remember_failed_closing();
        (self.open_suite, self.last_suite, self.closing) = (None, None, None);
        (
            self.tests_began,
            self.saw_summary,
            self.banners_without_tests,
        ) = (false, false, 0);
    }

    /// A later boot's good verdict must not erase this one's.
    pub(super) fn remember_failed_closing(&mut self) {
        if self.closing == Some(false) && !self.ledger.has_failure {
            let failure = Failure::new(
                FailureKind::Assertion,
                "ztest printed PROJECT EXECUTION FAILED before it went on",
            );
            self.ledger.add_entry("", WHOLE_RUN, failure, String::new());
        }
    }

    /// Charges what stopped the firmware to the running case, or else to an entry of its own.
    pub fn charge(&mut self, failure: Failure) {
        self.cut_short = true;
        let now = self.now;
        let mended_name = self.mended_name();
        if let Some(run) = self.runs.running_mut() {
            run.failure = Some(match mended_name.map(|name| replace(&mut run.case, name)) {
                Some(printed) => failure.with_detail(format!("its START line read `{printed}`")),
                None => failure,
            });
            run.result = Some((
                Outcome::Fail,
                now.saturating_sub(run.start.as_ref().map_or(now, |start| start.0)),
            ));
            self.settle_runs();
            return;
        }
        self.settle_runs();
        let scene = take(&mut self.loose);
        let Some(suite) = self.open_suite.clone() else {
            let after = self
                .last_suite
                .as_ref()
                .filter(|_| self.closing.is_none() && !self.saw_summary);
            let failure = match after {
                Some(suite) => {
                    failure.with_detail(format!("suite {suite} had ended; its teardown runs next"))
                }
                None => failure,
            };
            return self
                .ledger
                .add_entry("", WHOLE_RUN, failure, scene.transcript.text());
        };
        // An image that prints no START line leaves no doubt when it was asked for one case.
        let sole_case = self
            .expect
            .selected
            .as_ref()
            .filter(|cases| self.expect.quiet && cases.count_in(&suite) == 1);
        match sole_case.and_then(|cases| cases.cases_in(&suite).next()) {
            Some(case) => {
                let run = Run {
                    case: case.to_owned(),
                    start: None,
                    result: None,
                    failure: Some(failure),
                    scene,
                };
                self.ledger.add_run(&suite, run);
            }
            None => self
                .ledger
                .add_entry(&suite, WHOLE_SUITE, failure, scene.transcript.text()),
        }
    }

    pub(super) fn suite_starts(&mut self, suite: &str) {
        self.begins(false);
        // Without a banner a reset shows only as this. Zephyr 1.x prints a verdict after each suite.
        let ran_before = self.ledger.suites.get(suite).is_some_and(|log| log.began);
        if self.runs.running().is_some()
            || ran_before && (self.open_suite.is_some() || self.closing.is_some())
        {
            self.resets();
        }
        if !self.is_known_suite(suite) {
            self.give_up(
                FailureKind::WrongImage,
                format!("the console shows suite {suite}, which is not in this image"),
            );
        }
        self.leave_suite();
        self.remember_failed_closing();
        self.closing = None;
        self.ledger.suite(suite).began = true;
        self.open_suite = Some(suite.to_owned());
        self.tests_began = true;
    }

    pub(super) fn suite_ends(&mut self, suite: &str, failed: bool) {
        self.leave_suite();
        self.ledger.name_unknown_suite(suite);
        let log = self.ledger.suite(suite);
        (log.began, log.ended) = (true, true);
        log.said_failed |= failed;
        self.last_suite = Some(suite.to_owned());
        self.tests_began = true;
    }

    pub(super) fn leave_suite(&mut self) {
        self.settle_runs();
        self.settle_loose();
        (self.open_suite, self.suite_has_cases) = (None, false);
    }

    pub(super) fn case_starts(&mut self, case: &str, prefix: &str) {
        if self.runs.is_open(case) {
            self.settle_runs();
        }
        self.settle_loose();
        self.runs.start(case, prefix, self.now);
        self.notice_case_line();
    }

    pub(super) fn case_ends(&mut self, case: &str, prefix: &str, result: (Outcome, Duration)) {
        // Output that lacked a newline.
        self.scene_mut().print(prefix.trim_end().as_bytes());
        self.runs.finish(case, result, &mut self.loose);
        self.notice_case_line();
    }

    pub(super) fn notice_case_line(&mut self) {
        (self.tests_began, self.prints_cases, self.suite_has_cases) = (true, true, true);
        for run in self.runs.take_final() {
            self.record(run);
        }
    }

    pub(super) fn summary_goes_on(&mut self) {
        if !self.saw_summary {
            self.leave_suite();
        }
        self.saw_summary = true;
    }

    pub(super) fn closes(&mut self, passed: bool) {
        // A fault handler may print the verdict itself.
        match self
            .loose
            .final_fault()
            .filter(|_| !passed && !self.saw_summary)
        {
            Some(fault) => self.charge(fault),
            None => self.leave_suite(),
        }
        self.closing = Some(passed && self.closing != Some(false));
    }

    pub(super) fn bails(&mut self, phase: &str) {
        self.cut_short = true;
        if self.runs.running().is_none()
            && let Some(failure) = self.loose.bail.take()
        {
            let suite = self.open_suite.as_ref().or(self.last_suite.as_ref());
            self.ledger.add_entry(
                suite.map_or("", String::as_str),
                &format!("({phase})"),
                failure,
                self.loose.transcript.text(),
            );
        }
    }
}
