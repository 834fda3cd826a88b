//! How a console came to its end, and what that means for the firmware.

use std::fmt;
use std::time::Duration;

use humantime::format_duration;
use nix::sys::signal::Signal;

use super::observer::Observer;
use crate::record::{Failure, FailureKind, WHOLE_RUN};
use crate::text::shortened;

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// The judge had seen enough, or a saved log ran out.
    Stopped,
    Exited(Exit),
    TimedOut(Duration),
    CaseTimedOut(Duration),
    /// Stopped early because of a failure that is already known.
    Cancelled,
    /// The runner received this signal.
    Interrupted(i32),
    /// The bench or the host failed.
    Fault(Failure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// Reads a status as a shell reports it: 128 + N for signal N.
    pub fn from_shell(status: i32) -> Self {
        match status {
            129..=192 => Self::Signal(status - 128),
            _ => Self::Code(status),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(signal) => write!(f, "was killed by {}", signal_name(signal)),
        }
    }
}

fn signal_name(signal: i32) -> String {
    Signal::try_from(signal).map_or(format!("signal {signal}"), |signal| signal.to_string())
}

pub fn interruption(signal: i32) -> Failure {
    Failure::new(
        FailureKind::Interrupted,
        format!("the run was stopped by {}", signal_name(signal)),
    )
}

/// The line in which a sanitizer, the simulator or the loader says why a program ended.
fn last_words(output: &str) -> Option<&str> {
    const SAYS_WHY: [&str; 8] = [
        "SUMMARY: ",
        "Sanitizer: ",
        ": runtime error: ",
        "Incorrect option",
        "error while loading shared libraries",
        "stack smashing detected",
        "Stopped at ",
        "qemu: fatal: ",
    ];
    SAYS_WHY
        .iter()
        .find_map(|words| output.lines().rfind(|line| line.contains(words)))
        .map(str::trim)
}

fn exit_failure(exit: Exit, when: &str, output: &str) -> Failure {
    let kind = if matches!(exit, Exit::Signal(_)) {
        FailureKind::Crash
    } else {
        FailureKind::Exit
    };
    let why =
        last_words(output).map_or(String::new(), |line| format!(": {}", shortened(line, 400)));
    Failure::new(kind, format!("the program {exit} {when}{why}"))
}

impl Observer {
    /// Enters in the ledger whatever the ending adds to it.
    pub fn end(&mut self, ending: &Ending) {
        match self.closing {
            Some(passed) if self.runs.running().is_none() => self.end_after_verdict(ending, passed),
            _ => self.end_without_verdict(ending),
        }
        self.settle_runs();
    }

    fn when_unmatched(&self) -> Option<String> {
        Some(format!(
            "with no line matching `{}`",
            self.matcher.as_ref()?.outstanding()?
        ))
    }

    fn end_after_verdict(&mut self, ending: &Ending, passed: bool) {
        let output = self.loose.transcript.text();
        let fault = self
            .loose
            .final_fault()
            .filter(|_| self.loose.has_halted() || !self.expect.ignore_faults);
        let failure = match (fault, ending) {
            (Some(fault), _) => Failure {
                message: format!("after the verdict: {}", fault.message),
                ..fault
            },
            (None, Ending::Exited(exit @ Exit::Signal(_))) => {
                exit_failure(*exit, "after its verdict", &output)
            }
            (None, Ending::Exited(exit)) if passed && *exit != Exit::Code(0) => {
                exit_failure(*exit, "after a good verdict", &output)
            }
            (None, Ending::TimedOut(limit)) if passed && self.expect.exits => {
                let limit = format_duration(*limit);
                Failure::new(
                    FailureKind::Timeout,
                    format!("the program printed its verdict, but had not exited after {limit}"),
                )
            }
            (None, Ending::Interrupted(signal)) => interruption(*signal),
            (None, _) if self.matcher.is_some() => Failure::new(
                FailureKind::Incomplete,
                format!(
                    "the run ended {}",
                    self.when_unmatched().unwrap_or_default()
                ),
            ),
            _ => return,
        };
        self.ledger.add_entry("", WHOLE_RUN, failure, output);
    }

    fn end_without_verdict(&mut self, ending: &Ending) {
        let scene = self.scene();
        let is_dead = scene.has_halted() || matches!(ending, Ending::Exited(_) | Ending::Stopped);
        let fault = scene
            .final_fault()
            .filter(|_| is_dead || !self.expect.ignore_faults && scene.has_uncaught_fault());
        if let Some(fault) = fault {
            return self.charge(fault);
        }
        // After a reset or another image's output, it was the runner that stopped listening.
        if *ending == Ending::Cancelled || self.is_over && *ending == Ending::Stopped {
            self.runs.take_running();
            return;
        }
        let unmatched = self.when_unmatched();
        let when = match self.runs.running() {
            Some(_) => "during this case",
            None if !self.saw_output => "without printing anything",
            None if unmatched.is_some() => unmatched.as_deref().unwrap_or(""),
            None if self.saw_summary => "before ztest's closing line",
            None if self.open_suite.is_some() => "in this suite",
            None if self.last_suite.is_some() => "before ztest's closing line",
            None => "before any test began",
        };
        let timeout = |text: String| Failure::new(FailureKind::Timeout, text);
        let failure = match ending {
            Ending::Exited(exit) => exit_failure(*exit, when, &scene.transcript.text()),
            Ending::TimedOut(limit) => timeout(format!(
                "timed out after {} {when}",
                format_duration(*limit)
            )),
            Ending::CaseTimedOut(limit) => timeout(format!(
                "timed out after {} (--case-timeout)",
                format_duration(*limit)
            )),
            Ending::Interrupted(signal) => interruption(*signal),
            Ending::Fault(failure) => failure.clone(),
            Ending::Stopped | Ending::Cancelled => Failure::new(
                FailureKind::Incomplete,
                match self.doubtful_closing {
                    Some(_) => {
                        "ztest's closing line came during this case, which never gave a result"
                            .to_owned()
                    }
                    None if !self.saw_output => "the console is empty".to_owned(),
                    None => format!("the console ends {when}"),
                },
            ),
        };
        // A failed assertion is often why: in an old setup, or without threads, it stops everything.
        let failure = scene.checks.iter().fold(failure, |failure, check| {
            failure.with_detail(check.message())
        });
        self.charge(failure);
    }
}
