//! What was printed during one case, or between cases, and what that says about a failure.

use super::marker::{Evidence, MarkedLine};
use super::transcript::Transcript;
use crate::record::{Failure, FailureKind};
use crate::text::{printable, shortened};

const MAX_CHECKS: usize = 64;
const MAX_MESSAGE: usize = 1024;

#[derive(Clone, Default)]
pub struct Scene {
    pub transcript: Transcript,
    pub checks: Vec<Check>,
    pub bail: Option<Failure>,
    latest_fault: Option<Fault>,
    earlier_uncaught: Option<Fault>,
    awaits_note: Option<NoteOwner>,
}

/// A failed assertion, expectation or assumption.
#[derive(Clone)]
pub struct Check {
    pub assumed: bool,
    pub function: String,
    headline: String,
    note: Note,
}

#[derive(Clone)]
struct Fault {
    stage: FaultStage,
    headline: String,
    note: Note,
    caught: bool,
    halted: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum FaultStage {
    /// The architecture's header, which a recovered fault prints too.
    Header,
    Assert,
    Fatal,
}

#[derive(Clone, Copy)]
enum NoteOwner {
    Check,
    Fault,
}

/// The programmer's own message, which is printed on the line after a marker.
#[derive(Clone, Default)]
struct Note {
    marker_prefix: String,
    following: Vec<u8>,
}

impl Note {
    fn after(line: &MarkedLine) -> Self {
        Self {
            marker_prefix: line.prefix.trim_end().to_owned(),
            following: Vec::new(),
        }
    }

    fn added_to(&self, headline: &str) -> String {
        let following = printable(&self.following);
        let line = following.lines().nth(1).unwrap_or("");
        let note = match line.split_at_checked(self.marker_prefix.len()) {
            Some((prefix, note)) if same_shape(prefix, &self.marker_prefix) => note.trim(),
            _ => line.trim(),
        };
        let headline = shortened(headline, MAX_MESSAGE);
        if note.is_empty() {
            headline.into_owned()
        } else {
            format!("{headline}: {note}")
        }
    }
}

/// Whether two line prefixes differ only as two timestamps do.
pub fn same_shape(a: &str, b: &str) -> bool {
    let fixed = |c: &char| !c.is_ascii_digit() && !c.is_whitespace();
    a.chars().filter(fixed).eq(b.chars().filter(fixed))
}

impl Check {
    pub fn message(&self) -> String {
        self.note.added_to(&self.headline)
    }
}

impl Fault {
    fn is_uncaught(&self) -> bool {
        !self.caught && self.stage != FaultStage::Header
    }

    fn failure(&self) -> Failure {
        Failure::new(FailureKind::Crash, self.note.added_to(&self.headline))
    }
}

/// The first check is the message, and the others are the detail.
pub fn failure_of<'a>(checks: impl IntoIterator<Item = &'a Check>) -> Option<Failure> {
    // Once one has failed, the assumptions before it were not the cause.
    let (assumed, failed): (Vec<_>, Vec<_>) = checks.into_iter().partition(|check| check.assumed);
    let mut messages: Vec<_> = if failed.is_empty() { assumed } else { failed }
        .into_iter()
        .map(Check::message)
        .collect();
    messages.dedup();
    (!messages.is_empty()).then(|| Failure::new(FailureKind::Assertion, messages.join("\n")))
}

impl Scene {
    /// About the memory that it holds.
    pub fn weight(&self) -> usize {
        let of_check = |check: &Check| {
            let Note {
                marker_prefix,
                following,
            } = &check.note;
            let texts = check.function.len() + check.headline.len() + marker_prefix.len();
            size_of::<Check>() + texts + following.len()
        };
        size_of::<Self>()
            + self.transcript.weight()
            + self.checks.iter().map(of_check).sum::<usize>()
    }

    pub fn print(&mut self, bytes: &[u8]) {
        self.transcript.push(bytes);
        let note = match self.awaits_note {
            Some(NoteOwner::Check) => self.checks.last_mut().map(|check| &mut check.note),
            Some(NoteOwner::Fault) => self.latest_fault.as_mut().map(|fault| &mut fault.note),
            None => None,
        };
        if let Some(note) = note {
            let room = MAX_MESSAGE - note.following.len();
            note.following
                .extend_from_slice(&bytes[..bytes.len().min(room)]);
        }
    }

    /// Takes note of a line that has just been printed.
    pub fn witness(&mut self, evidence: Evidence, line: &MarkedLine) {
        match evidence {
            Evidence::Check {
                assumed,
                place,
                function,
                reason,
            } => {
                // ztest puts the reason in parentheses exactly when a message follows.
                let bracketed = reason
                    .strip_prefix('(')
                    .and_then(|reason| reason.strip_suffix(')'));
                let headline = match (bracketed.unwrap_or(reason), assumed) {
                    ("", false) => format!("{place}: assertion failed"),
                    ("", true) => format!("{place}: assumption failed"),
                    (reason, false) => format!("{place}: {reason}"),
                    (reason, true) => format!("{place}: assumption failed: {reason}"),
                };
                let check = Check {
                    assumed,
                    function: function.to_owned(),
                    headline,
                    note: Note::after(line),
                };
                self.add_check(check, bracketed.is_some());
            }
            Evidence::UnusedMock => {
                let headline = line.text.to_lowercase();
                self.add_check(
                    Check {
                        assumed: false,
                        function: String::new(),
                        headline,
                        note: Note::default(),
                    },
                    false,
                );
            }
            Evidence::Bail { phase } => {
                let failure = match self
                    .checks
                    .last()
                    .filter(|_| line.text.contains("cannot fail"))
                {
                    Some(check) => format!("in {phase}(): {}", check.message()),
                    None => line.text.trim_start_matches("ERROR: ").to_owned(),
                };
                self.bail
                    .get_or_insert(Failure::new(FailureKind::Assertion, failure));
            }
            Evidence::FaultHeader => {
                self.add_fault(FaultStage::Header, line.text.trim_matches(['*', ' ']), line)
            }
            Evidence::KernelAssert => self.add_fault(FaultStage::Assert, line.text, line),
            Evidence::Fatal => {
                let reason = line
                    .text
                    .split_once(": ")
                    .map_or(line.text, |(_, reason)| reason);
                let reason = reason
                    .split_once(" on CPU ")
                    .map_or(reason, |(reason, _)| reason);
                self.add_fault(FaultStage::Fatal, reason, line);
            }
            Evidence::Caught | Evidence::Halting => {
                if let Some(fault) = &mut self.latest_fault {
                    fault.caught |= evidence == Evidence::Caught;
                    fault.halted |= evidence == Evidence::Halting;
                }
            }
        }
    }

    fn add_check(&mut self, check: Check, has_note: bool) {
        // The newest stays, since a bail that follows is about that one.
        self.checks.truncate(MAX_CHECKS - 1);
        self.checks.push(check);
        self.awaits_note = has_note.then_some(NoteOwner::Check);
    }

    fn add_fault(&mut self, stage: FaultStage, headline: &str, line: &MarkedLine) {
        // One fault prints an assert or a header first, and the fatal-error line last.
        if let Some(fault) = &mut self.latest_fault
            && !fault.caught
            && fault.stage != FaultStage::Fatal
            && stage != FaultStage::Assert
        {
            if stage == FaultStage::Fatal {
                fault.headline = match fault.stage {
                    FaultStage::Header => format!("{headline} ({})", fault.headline),
                    _ => format!("{headline}: {}", fault.headline),
                };
                fault.stage = stage;
            }
            return;
        }
        let fault = Fault {
            stage,
            headline: headline.to_owned(),
            note: Note::after(line),
            caught: false,
            halted: false,
        };
        let previous = self.latest_fault.replace(fault).filter(Fault::is_uncaught);
        self.earlier_uncaught = self.earlier_uncaught.take().or(previous);
        self.awaits_note = (stage == FaultStage::Assert).then_some(NoteOwner::Fault);
    }

    /// Takes in what turned out to have been printed by this scene's case.
    pub fn absorb(&mut self, inner: Self) {
        self.transcript.append(&inner.transcript);
        self.earlier_uncaught = self
            .earlier_uncaught
            .take()
            .or(inner.first_uncaught().cloned());
        self.checks.extend(inner.checks);
        self.checks.truncate(MAX_CHECKS);
        self.bail = self.bail.take().or(inner.bail);
        self.awaits_note = None;
    }

    fn first_uncaught(&self) -> Option<&Fault> {
        self.earlier_uncaught.as_ref().or(self
            .latest_fault
            .as_ref()
            .filter(|fault| fault.is_uncaught()))
    }

    pub fn has_uncaught_fault(&self) -> bool {
        self.first_uncaught().is_some()
    }

    pub fn has_halted(&self) -> bool {
        self.latest_fault.as_ref().is_some_and(|fault| fault.halted)
    }

    /// A fault that no handler owned up to.
    pub fn uncaught_fault(&self) -> Option<Failure> {
        self.first_uncaught().map(Fault::failure)
    }

    /// The last fault, caught or not.
    pub fn last_fault(&self) -> Option<Failure> {
        self.latest_fault.as_ref().map(Fault::failure)
    }

    /// The fault after which the firmware did not go on, when it is known to have stopped here.
    pub fn final_fault(&self) -> Option<Failure> {
        self.latest_fault
            .as_ref()
            .filter(|fault| fault.halted || !fault.caught)
            .map(Fault::failure)
    }
}
