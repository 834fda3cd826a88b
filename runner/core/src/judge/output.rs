//! Captures the output of one case, or between cases, and finds the reasons for a failure in it.

use super::fault::{Faults, MAX_DUMP};
use super::marker::{Evidence, MarkedLine};
use super::sanitizer::{SanitizerReport, without_noise};
use super::transcript::Transcript;
use crate::record::{Failure, FailureKind};
use crate::text::{printable, shortened};

const MAX_CHECKS: usize = 64;
pub const MAX_MESSAGE: usize = 1024;

#[derive(Clone, Default)]
pub struct CapturedOutput {
    transcript: Transcript,
    pub checks: Vec<Check>,
    /// Set if ztest aborted because a hook, such as `setup`, failed.
    pub bail: Option<Failure>,
    pub faults: Faults,
    sanitizer: Option<SanitizerReport>,
    /// The offset in the transcript of the end of the last line about a fault.
    last_fault_line: u64,
    /// The next line is the message of the last check.
    awaits_message: bool,
}

/// A failed assertion, expectation or assumption.
#[derive(Clone)]
pub struct Check {
    pub is_assumption: bool,
    pub function: String,
    headline: String,
    /// The log prefix of its line.
    prefix: String,
    /// The output after its line, which begins with the programmer's own message.
    following: Vec<u8>,
}

/// Whether two line prefixes are the same apart from digits and spaces, as timestamps are.
pub fn same_shape(a: &str, b: &str) -> bool {
    let fixed = |c: &char| !c.is_ascii_digit() && !c.is_whitespace();
    a.chars().filter(fixed).eq(b.chars().filter(fixed))
}

/// The rest of `line`, if it begins with a log prefix like `prefix`.
pub fn without_prefix<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(prefix.len())?;
    same_shape(start, prefix).then_some(rest)
}

/// The first whole line of `following`, which begins at the end of a marker's line.
pub fn first_line_after(following: &[u8], prefix: &str) -> String {
    let following = printable(&following[..following.len().min(MAX_MESSAGE)]);
    let line = following.lines().nth(1).unwrap_or("");
    without_prefix(line, prefix).unwrap_or(line).trim().into()
}

impl Check {
    pub fn message(&self) -> String {
        let headline = shortened(&self.headline, MAX_MESSAGE);
        match first_line_after(&self.following, &self.prefix).as_str() {
            "" => headline.into_owned(),
            message => format!("{headline}: {message}"),
        }
    }

    fn weight(&self) -> usize {
        let texts = self.function.len() + self.headline.len() + self.prefix.len();
        size_of::<Self>() + texts + self.following.len()
    }
}

/// Makes a failure whose message is the first check, and whose detail lists the others.
pub fn failure_of<'a>(checks: impl IntoIterator<Item = &'a Check>) -> Option<Failure> {
    // Once an assertion has failed, the assumptions before it were not the cause.
    let (assumed, failed): (Vec<_>, Vec<_>) =
        checks.into_iter().partition(|check| check.is_assumption);
    let mut messages: Vec<_> = if failed.is_empty() { assumed } else { failed }
        .into_iter()
        .map(Check::message)
        .collect();
    messages.dedup();
    (!messages.is_empty()).then(|| Failure::new(FailureKind::Assertion, messages.join("\n")))
}

impl CapturedOutput {
    /// Estimates its memory use, in bytes.
    pub fn weight(&self) -> usize {
        size_of::<Self>()
            + self.transcript.weight()
            + self.faults.weight()
            + self.sanitizer.as_ref().map_or(0, SanitizerReport::weight)
            + self.checks.iter().map(Check::weight).sum::<usize>()
    }

    pub fn text(&self) -> String {
        let text = self.transcript.text();
        if self.sanitizer.is_some() {
            without_noise(&text)
        } else {
            text
        }
    }

    pub fn print(&mut self, bytes: &[u8]) {
        self.transcript.push(bytes);
        self.faults.print(bytes);
        if let Some(report) = &mut self.sanitizer {
            report.print(bytes);
        }
        if self.awaits_message
            && let Some(check) = self.checks.last_mut()
        {
            let room = MAX_MESSAGE - check.following.len();
            check.following.extend(&bytes[..bytes.len().min(room)]);
        }
    }

    /// Takes note of a line that has just been printed.
    pub fn note(&mut self, evidence: Evidence, line: &MarkedLine) {
        match evidence {
            Evidence::Check {
                is_assumption,
                place,
                function,
                reason,
            } => {
                // ztest puts the reason in parentheses exactly when a message follows.
                let bracketed = reason
                    .strip_prefix('(')
                    .and_then(|reason| reason.strip_suffix(')'));
                let headline = match (bracketed.unwrap_or(reason), is_assumption) {
                    ("", false) => format!("{place}: assertion failed"),
                    ("", true) => format!("{place}: assumption failed"),
                    (reason, false) => format!("{place}: {reason}"),
                    (reason, true) => format!("{place}: assumption failed: {reason}"),
                };
                self.add_check(headline, function, is_assumption, line);
                self.awaits_message = bracketed.is_some();
            }
            Evidence::UnusedMock => self.add_check(line.text.to_lowercase(), "", false, line),
            Evidence::Bail { phase } => {
                let message = match self.checks.last() {
                    Some(check) if line.text.contains("cannot fail") => {
                        format!("in {phase}(): {}", check.message())
                    }
                    _ => line.text.trim_start_matches("ERROR: ").to_owned(),
                };
                self.bail
                    .get_or_insert(Failure::new(FailureKind::Assertion, message));
            }
            Evidence::Fault(kind) => {
                let recent = || self.transcript.since(self.last_fault_line, MAX_DUMP);
                self.faults.note(kind, line, recent);
                self.last_fault_line = self.transcript.len();
            }
            Evidence::Sanitizer => {
                let report = SanitizerReport::new(line);
                let says_more = |first: &SanitizerReport| first.is_ubsans() && !report.is_ubsans();
                // After a fatal fault, a leak report is only a side effect, so ignore it.
                if !self.faults.has_halted() && self.sanitizer.as_ref().is_none_or(says_more) {
                    self.sanitizer = Some(report);
                }
            }
        }
    }

    fn add_check(
        &mut self,
        headline: String,
        function: &str,
        is_assumption: bool,
        line: &MarkedLine,
    ) {
        // Always keep the newest check, since it is the one that explains an abort after it.
        self.checks.truncate(MAX_CHECKS - 1);
        self.checks.push(Check {
            is_assumption,
            function: function.to_owned(),
            headline,
            prefix: line.prefix.trim_end().to_owned(),
            following: Vec::new(),
        });
        self.awaits_message = false;
    }

    /// Merges in `inner`, whose output turned out to belong to this case.
    pub fn absorb(&mut self, inner: Self) {
        self.transcript.append(&inner.transcript);
        self.faults.absorb(&inner.faults);
        self.sanitizer = self.sanitizer.take().or(inner.sanitizer);
        self.checks.extend(inner.checks);
        self.checks.truncate(MAX_CHECKS);
        self.bail = self.bail.take().or(inner.bail);
        self.awaits_message = false;
    }

    /// A sanitizer's report fails a test whatever its settings are.
    pub fn sanitizer_failure(&self) -> Option<Failure> {
        self.sanitizer.as_ref().map(SanitizerReport::failure)
    }

    /// Returns a sanitizer's report or an uncaught fault. These fail a case even if it went on.
    pub fn survived_failure(&self, ignore_faults: bool) -> Option<Failure> {
        if ignore_faults || self.sanitizer.is_some() {
            return self.sanitizer_failure();
        }
        Some(self.faults.uncaught()?.with_hint(
            "the firmware went on; if the fault is deliberate, set ignore_faults (--ignore-faults)",
        ))
    }

    /// The sanitizer's report or the fault to blame if the firmware has stopped here.
    pub fn fatal_failure(&self, ignore_faults: bool) -> Option<Failure> {
        self.sanitizer_failure()
            .or_else(|| self.faults.fatal(ignore_faults))
    }

    /// Adds the failed checks to another failure, since one of them is often its cause.
    pub fn with_checks(&self, failure: Failure) -> Failure {
        let messages = self.checks.iter().map(Check::message);
        messages.fold(failure, Failure::with_detail)
    }
}
