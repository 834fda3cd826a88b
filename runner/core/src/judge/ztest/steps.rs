//! Handles ztest's lines for suites, cases, the summary and the verdict.

use std::mem::{replace, take};
use std::time::Duration;

use super::ledger::Run;
use super::{Phase, ZtestHarness};
use crate::id::Subject;
use crate::judge::marker::Outcome;
use crate::record::{Failure, FailureKind};

impl ZtestHarness {
    /// Blames the running case for what stopped the firmware.
    /// If none is running, blames the suite or the run.
    pub fn charge(&mut self, failure: Failure) {
        self.cut_short = true;
        let now = self.now;
        let undamaged_name = self.undamaged_name();
        if let Some(run) = self.runs.running_mut() {
            run.failure = Some(
                match undamaged_name.map(|name| replace(&mut run.case, name)) {
                    Some(printed) => {
                        failure.with_detail(format!("its START line read `{printed}`"))
                    }
                    None => failure,
                },
            );
            run.result = Some((
                Outcome::Fail,
                now.saturating_sub(run.start.as_ref().map_or(now, |start| start.0)),
            ));
            self.record_open_runs();
            return;
        }
        self.record_open_runs();
        let output = take(&mut self.outside_case);
        let Some(suite) = self.open_suite.clone() else {
            let failure = match &self.last_suite {
                Some(suite) if self.phase == Phase::Testing => {
                    failure.with_detail(format!("suite {suite} had ended; its teardown runs next"))
                }
                _ => failure,
            };
            return self
                .ledger
                .add_entry("", Subject::Run, failure, output.text());
        };
        // Without START lines we can still blame the case, if only one was selected.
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
                    output,
                };
                self.ledger.add_run(&suite, run);
            }
            None => self
                .ledger
                .add_entry(&suite, Subject::Suite, failure, output.text()),
        }
    }

    pub(super) fn suite_starts(&mut self, suite: &str) {
        self.begins_without_banner();
        // In an image without a banner, an unexpected suite start is the only sign of a reset. A
        // verdict alone is no sign, since Zephyr 1.x prints one after each suite.
        let ran_before = self.ledger.suites.get(suite).is_some_and(|log| log.began);
        if self.runs.running().is_some()
            || self.unexplained_banners > 0
            || ran_before && (self.open_suite.is_some() || self.closing().is_some())
        {
            self.resets(None);
        }
        if !self.is_known_suite(suite) {
            self.give_up(Failure::new(
                FailureKind::WrongImage,
                format!("the console shows suite {suite}, which is not in this image"),
            ));
        }
        self.leave_suite();
        self.remember_failed_closing();
        self.ledger.suite(suite).began = true;
        self.open_suite = Some(suite.to_owned());
        self.phase = Phase::Testing;
    }

    pub(super) fn suite_ends(&mut self, suite: &str, failed: bool) {
        self.leave_suite();
        self.ledger.name_unknown_suite(suite);
        let log = self.ledger.suite(suite);
        (log.began, log.ended) = (true, true);
        log.said_failed |= failed;
        self.last_suite = Some(suite.to_owned());
        self.phase.begin_testing();
    }

    pub(super) fn leave_suite(&mut self) {
        self.record_open_runs();
        self.record_outside_case();
        self.open_suite = None;
        self.suite_has_cases = false;
    }

    pub(super) fn case_starts(&mut self, case: &str, prefix: &str) {
        if self.runs.is_open(case) {
            self.record_open_runs();
        }
        self.record_outside_case();
        self.runs.start(case, prefix, self.now);
        self.notice_case_line();
    }

    pub(super) fn case_ends(&mut self, case: &str, prefix: &str, result: (Outcome, Duration)) {
        // The prefix is the case's last output, if that did not end in a newline.
        self.output_mut().print(prefix.trim_end().as_bytes());
        self.runs.finish(case, result, &mut self.outside_case);
        self.notice_case_line();
    }

    pub(super) fn notice_case_line(&mut self) {
        self.phase.begin_testing();
        self.prints_cases = true;
        self.suite_has_cases = true;
        for run in self.runs.take_final() {
            self.record(run);
        }
    }

    pub(super) fn summary_goes_on(&mut self) {
        if !self.phase.has_ended() {
            self.leave_suite();
            self.phase = Phase::Summary;
        }
    }

    pub(super) fn closes(&mut self, passed: bool) {
        // A fault handler may print the verdict itself.
        match self.outside_case.fatal_failure(self.expect.ignore_faults) {
            Some(fault) if !passed && self.phase != Phase::Summary => self.charge(fault),
            _ => self.leave_suite(),
        }
        self.phase = Phase::Closed {
            passed: passed && self.closing() != Some(false),
        };
    }

    pub(super) fn bails(&mut self, phase: &str) {
        self.cut_short = true;
        if self.runs.running().is_none()
            && let Some(failure) = self.outside_case.bail.take()
        {
            let suite = self.open_suite.as_ref().or(self.last_suite.as_ref());
            self.ledger.add_entry(
                suite.map_or("", String::as_str),
                Subject::of_phase(phase),
                failure,
                self.outside_case.text(),
            );
        }
    }
}
