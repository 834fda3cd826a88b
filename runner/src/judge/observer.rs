//! Follows the console line by line, and keeps the ledger.

use std::mem::take;
use std::time::Duration;

use super::ledger::{Ledger, Run};
use super::lines::Piece;
use super::marker::{self, Evidence, MarkedLine, Marker, Outcome};
use super::open_runs::OpenRuns;
use super::patterns::Matcher;
use super::scene::Scene;
use super::{Expectations, Start};
use crate::catalog::parent_name;
use crate::record::{Failure, FailureKind, WHOLE_RUN, WHOLE_SUITE};
use crate::text::printable;

/// A bootloader chain prints two or three banners. This many with no test is a boot loop.
const BOOT_LOOP: u32 = 6;
/// Bounds the ledger against a console that invents names without end.
const MAX_MARKERS: u64 = 20_000_000;

#[derive(Default)]
pub struct Observer {
    pub expect: Expectations,
    pub ledger: Ledger,
    pub runs: OpenRuns,
    /// What has been printed outside any case since the last suite or case line.
    pub loose: Scene,
    pub open_suite: Option<String>,
    pub last_suite: Option<String>,
    /// A banner or a suite's first line has been seen.
    pub saw_beginning: bool,
    /// The image prints `START` or result lines.
    pub prints_cases: bool,
    pub saw_summary: bool,
    pub saw_output: bool,
    pub closing: Option<bool>,
    /// A closing line inside the running case, with nothing after it so far.
    pub doubtful_closing: Option<bool>,
    pub complaints: Vec<String>,
    /// ztest or the board gave up, leaving cases that another start could reach.
    pub cut_short: bool,
    /// Nothing more that is printed can change the outcome.
    pub is_over: bool,
    /// What follows is not about this image, however much of it has been read already.
    has_given_up: bool,
    /// None before a coverage dump, then true until its end.
    dumping_coverage: Option<bool>,
    /// Under the console harness, where the last match sets `closing` too.
    saw_closing_line: bool,
    pub matcher: Option<Matcher>,
    pub now: Duration,
    tests_began: bool,
    banners_without_tests: u32,
    suite_has_cases: bool,
    retesting: bool,
    quoted_suite_start: Option<String>,
    /// The last marker, while only blank space has followed it.
    previous_marker: String,
    drops_line_end: bool,
    markers: u64,
}

impl Observer {
    pub fn new(expect: Expectations) -> Self {
        Self {
            matcher: expect.patterns.clone().map(Matcher::new),
            expect,
            ..Self::default()
        }
    }

    pub fn take_in(&mut self, piece: Piece, line_ended: bool) {
        if self.has_given_up {
            return;
        }
        let (Piece::Text(bytes) | Piece::Candidate(bytes)) = piece;
        self.match_line(Some(bytes));
        match piece {
            Piece::Text(bytes) => self.print(bytes),
            Piece::Candidate(bytes) => match marker::parse(&printable(bytes)) {
                // A cut line can look like a whole one with a shorter name.
                Some(line)
                    if line_ended
                        || matches!(line.marker, Marker::Closing { .. } | Marker::Evidence(_)) =>
                {
                    self.marked_line(&line, bytes);
                }
                _ => self.print(bytes),
            },
        }
    }

    /// Gives the console harness some bytes, or ends its last line. The last match is a good verdict.
    pub fn match_line(&mut self, bytes: Option<&[u8]>) {
        let Some(matcher) = &mut self.matcher else {
            return;
        };
        match bytes {
            Some(bytes) => matcher.feed(bytes),
            None => matcher.end_line(),
        }
        if self
            .matcher
            .take_if(|matcher| matcher.outstanding().is_none())
            .is_some()
        {
            self.closing.get_or_insert(true);
        }
    }

    pub fn awaits_coverage(&self) -> bool {
        let is_due = self.expect.dumps_coverage
            && self.expect.patterns.is_none()
            && self.closing.is_some()
            && !self.scene().has_halted();
        self.dumping_coverage.unwrap_or(is_due)
    }

    pub fn awaits_sequel(&self) -> bool {
        let expect = &self.expect;
        let is_due = expect.prints_closing && !self.saw_closing_line
            || expect.dumps_coverage && self.dumping_coverage.is_none();
        is_due
            && expect.patterns.is_some()
            && self.closing == Some(true)
            && !self.scene().has_halted()
    }

    pub fn scene(&self) -> &Scene {
        self.runs.running().map_or(&self.loose, |run| &run.scene)
    }

    fn scene_mut(&mut self) -> &mut Scene {
        self.runs
            .running_mut()
            .map_or(&mut self.loose, |run| &mut run.scene)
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
            self.doubtful_closing = None;
            self.quoted_suite_start = None;
        }
        self.scene_mut().print(bytes);
    }

    fn marked_line(&mut self, line: &MarkedLine, raw: &[u8]) {
        self.saw_output = true;
        // With two console back ends every line comes twice.
        if take(&mut self.previous_marker) == line.text {
            self.drops_line_end = true;
            return;
        }
        if let Some(suite) = self.quoted_suite_start.take()
            && line.marker == Marker::Rule
        {
            self.suite_starts(&suite);
        }
        if self.is_mere_text(line) {
            self.print(raw);
            match line.marker {
                Marker::Closing { passed } if !self.runs.seems_quoted(line.prefix) => {
                    self.doubtful_closing = Some(passed)
                }
                Marker::SuiteStart(suite)
                    if self.is_known_suite(suite) && self.runs.running().is_some() =>
                {
                    self.quoted_suite_start = Some(suite.to_owned())
                }
                _ => {}
            }
        } else {
            self.follow(line, raw);
        }
        self.previous_marker.push_str(line.text);
        self.markers += 1;
        if self.markers == MAX_MARKERS {
            self.give_up(
                FailureKind::Incomplete,
                "the console has more than 20 million ztest lines".to_owned(),
            );
        }
    }

    fn is_known_suite(&self, suite: &str) -> bool {
        self.expect
            .known
            .as_ref()
            .is_none_or(|known| known.has_suite(suite))
    }

    fn is_known_case(&self, case: &str) -> bool {
        let (Some(known), Some(suite)) = (&self.expect.known, &self.open_suite) else {
            return true;
        };
        known.contains(suite, parent_name(case))
    }

    /// Whether a line that reads like a marker is only the running case's own output.
    fn is_mere_text(&self, line: &MarkedLine) -> bool {
        // Samples reboot, nest and fault on purpose, and their patterns say whether that was right.
        if self.expect.patterns.is_some() {
            return match line.marker {
                Marker::Evidence(_) => self.expect.ignore_faults,
                marker => !matches!(
                    marker,
                    Marker::Closing { .. } | Marker::RunId(_) | Marker::CoverageDump { .. }
                ),
            };
        }
        if matches!(line.marker, Marker::Evidence(_)) {
            return false;
        }
        if self.retesting || self.markers >= MAX_MARKERS {
            return line.marker != Marker::Closing { passed: false };
        }
        if self.runs.running().is_none() {
            return false;
        }
        match line.marker {
            Marker::Result { case, .. } if self.runs.is_open(case) => false,
            _ if self.runs.seems_quoted(line.prefix) => true,
            Marker::Start(case) | Marker::Result { case, .. } => !self.is_known_case(case),
            Marker::SuiteStart(suite) => !self.is_known_suite(suite),
            Marker::SuiteEnd { suite, .. } => {
                self.open_suite.as_ref().is_some_and(|open| open != suite)
            }
            Marker::Banner | Marker::SummaryStart => false,
            _ => true,
        }
    }

    fn follow(&mut self, line: &MarkedLine, raw: &[u8]) {
        match line.marker {
            Marker::Evidence(evidence) => {
                self.print(raw);
                self.scene_mut().witness(evidence, line);
                if let Evidence::Bail { phase } = evidence {
                    self.bails(phase);
                }
                return;
            }
            Marker::Banner => self.boots(),
            Marker::Rule => {}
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
                if let Some(built) = self
                    .expect
                    .run_id
                    .as_ref()
                    .filter(|built| *built != printed)
                {
                    let message =
                        format!("the console shows run id {printed}, but this build has {built}");
                    self.give_up(FailureKind::WrongImage, message);
                }
            }
            // Its output is the evidence for a pattern that is missing.
            Marker::Closing { passed } if self.expect.patterns.is_some() => {
                self.saw_closing_line = true;
                self.closing = Some(passed && self.closing != Some(false))
            }
            Marker::Closing { passed } => self.closes(passed),
            Marker::Retest => {
                self.retesting = self.closing.is_some();
                self.is_over |= self.retesting;
            }
            Marker::Complaint => {
                if self.complaints.len() < 100 {
                    self.complaints
                        .push(line.text.trim_start_matches("ERROR: ").to_owned());
                }
            }
            Marker::CoverageDump { open } => self.dumping_coverage = Some(open),
        }
        self.doubtful_closing = None;
        self.drops_line_end = true;
    }

    fn give_up(&mut self, kind: FailureKind, message: String) {
        (self.is_over, self.has_given_up) = (true, true);
        self.ledger.add_entry(
            "",
            WHOLE_RUN,
            Failure::new(kind, message),
            self.loose.transcript.text(),
        );
    }

    /// In a saved log, the end of an earlier run may come before the first beginning.
    fn begins(&mut self, is_banner: bool) {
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

    fn boots(&mut self) {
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

    fn resets(&mut self) {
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
    fn remember_failed_closing(&mut self) {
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
        if let Some(run) = self.runs.running_mut() {
            run.failure = Some(failure);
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

    fn suite_starts(&mut self, suite: &str) {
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

    fn suite_ends(&mut self, suite: &str, failed: bool) {
        self.leave_suite();
        self.ledger.name_unknown_suite(suite);
        let log = self.ledger.suite(suite);
        (log.began, log.ended) = (true, true);
        log.said_failed |= failed;
        self.last_suite = Some(suite.to_owned());
        self.tests_began = true;
    }

    fn leave_suite(&mut self) {
        self.settle_runs();
        self.settle_loose();
        (self.open_suite, self.suite_has_cases) = (None, false);
    }

    fn case_starts(&mut self, case: &str, prefix: &str) {
        if self.runs.is_open(case) {
            self.settle_runs();
        }
        self.settle_loose();
        self.runs.start(case, prefix, self.now);
        self.notice_case_line();
    }

    fn case_ends(&mut self, case: &str, prefix: &str, result: (Outcome, Duration)) {
        // Output that lacked a newline.
        self.scene_mut().print(prefix.trim_end().as_bytes());
        self.runs.finish(case, result, &mut self.loose);
        self.notice_case_line();
    }

    fn notice_case_line(&mut self) {
        (self.tests_began, self.prints_cases, self.suite_has_cases) = (true, true, true);
        for run in self.runs.take_final() {
            self.record(run);
        }
    }

    fn summary_goes_on(&mut self) {
        if !self.saw_summary {
            self.leave_suite();
        }
        self.saw_summary = true;
    }

    fn closes(&mut self, passed: bool) {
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

    fn bails(&mut self, phase: &str) {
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

    pub fn settle_runs(&mut self) {
        for run in self.runs.take_all() {
            self.record(run);
        }
    }

    fn record(&mut self, mut run: Run) {
        let passed = matches!(run.result, Some((Outcome::Pass | Outcome::Skip, _)));
        let fault = match passed {
            true => self.survived_fault(&run.scene),
            false => run
                .scene
                .uncaught_fault()
                .filter(|_| !self.expect.ignore_faults),
        };
        // A failure in the body came before one in `after`, and the checks hold both.
        let bail = run
            .scene
            .bail
            .take()
            .filter(|_| run.result.is_none() || passed);
        run.failure = run.failure.or(fault).or(bail);
        self.ledger
            .add_run(self.open_suite.as_deref().unwrap_or(""), run);
    }

    fn survived_fault(&self, scene: &Scene) -> Option<Failure> {
        let mut fault = scene
            .uncaught_fault()
            .filter(|_| !self.expect.ignore_faults)?;
        fault.message += " (the firmware went on; if the fault is deliberate, set ignore_faults: --ignore-faults)";
        Some(fault)
    }

    /// The firmware has gone on, past whatever it printed outside a case.
    pub fn settle_loose(&mut self) {
        let scene = take(&mut self.loose);
        if let Some(fault) = self.survived_fault(&scene) {
            let (suite, name) = self
                .open_suite
                .as_deref()
                .map_or(("", WHOLE_RUN), |suite| (suite, WHOLE_SUITE));
            self.ledger
                .add_entry(suite, name, fault, scene.transcript.text());
        }
        if let Some(suite) = self
            .open_suite
            .as_ref()
            .filter(|_| !self.suite_has_cases && !scene.checks.is_empty())
        {
            self.ledger
                .suite(suite)
                .prelude
                .get_or_insert(Box::new(scene));
        }
    }
}
