//! Follows the console line by line, and keeps the ledger.

mod course;
mod mending;
mod quoting;

use std::mem::take;
use std::time::Duration;

use super::Expectations;
use super::ledger::{Ledger, Run};
use super::lines::Piece;
use super::marker::{self, Evidence, MarkedLine, Marker, Outcome};
use super::open_runs::OpenRuns;
use super::patterns::Matcher;
use super::scene::{Scene, failure_of};
use crate::record::{Failure, FailureKind, WHOLE_RUN, WHOLE_SUITE};
use crate::text::printable;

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
        if let Marker::Result {
            case,
            outcome: Outcome::Fail,
            ..
        } = line.marker
            && self.expect.heeds_failed_cases
        {
            let why = failure_of(&self.loose.checks)
                .map_or(String::new(), |check| format!(": {}", check.message));
            self.print(raw);
            return self.give_up(FailureKind::Assertion, format!("{case} failed{why}"));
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
        if self.ledger.is_full() {
            self.give_up(
                FailureKind::Incomplete,
                "the console's cases and failures take more than 256 MiB, the limit for an image"
                    .to_owned(),
            );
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
            self.ledger.add_prelude(suite, scene);
        }
    }
}
