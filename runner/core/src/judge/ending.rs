//! The ways in which a console can end, and the failure that each one causes.

use std::fmt;
use std::time::Duration;

use humantime::format_duration;
use nix::sys::signal::Signal;

use super::Expectations;
use super::output::CapturedOutput;
use crate::error::{Error, ErrorKind};
use crate::record::{Failure, FailureKind};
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

pub fn interruption(signal: i32) -> Error {
    Error::new(
        ErrorKind::Interrupted,
        format!("the run was stopped by {}", signal_name(signal)),
    )
}

/// Finds the line in which the simulator or the loader says why the program ended.
fn exit_reason(output: &str) -> Option<&str> {
    const SAYS_WHY: [&str; 6] = [
        "Sanitizer: ",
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

fn exit_failure(exit: Exit, when: &str, output: &CapturedOutput) -> Failure {
    let kind = match exit {
        Exit::Signal(_) => FailureKind::Crash,
        Exit::Code(_) => FailureKind::Exit,
    };
    let mut message = format!("the program {exit} {when}");
    if let Some(reason) = exit_reason(&output.text()) {
        message += &format!(": {}", shortened(reason, 400));
    }
    Failure::new(kind, message)
}

fn timeout(limit: Duration, when: &str) -> Failure {
    let message = format!("timed out after {} {when}", format_duration(limit));
    Failure::new(FailureKind::Timeout, message)
}

impl Ending {
    /// The failure that this ending adds to a verdict, if any.
    pub(super) fn failure_after_verdict(
        &self,
        passed: bool,
        expect: &Expectations,
        output: &CapturedOutput,
    ) -> Option<Failure> {
        match *self {
            Self::Exited(exit @ Exit::Signal(_)) => {
                Some(exit_failure(exit, "after its verdict", output))
            }
            Self::Exited(exit) if passed && exit != Exit::Code(0) => {
                Some(exit_failure(exit, "after a good verdict", output))
            }
            Self::TimedOut(limit) if passed && expect.exits => Some(Failure::new(
                FailureKind::Timeout,
                format!(
                    "the program printed its verdict, but had not exited after {}",
                    format_duration(limit)
                ),
            )),
            Self::Interrupted(signal) => Some(interruption(signal).into()),
            _ => None,
        }
    }

    /// The failure of a run that gave no verdict. `when` is a phrase such as "during this case".
    pub(super) fn failure_without_verdict(&self, when: &str, output: &CapturedOutput) -> Failure {
        match self {
            Self::Exited(exit) => exit_failure(*exit, when, output),
            Self::TimedOut(limit) => timeout(*limit, when),
            Self::CaseTimedOut(limit) => timeout(*limit, "(--case-timeout)"),
            Self::Interrupted(signal) => interruption(*signal).into(),
            Self::Fault(failure) => failure.clone(),
            Self::Stopped | Self::Cancelled => {
                Failure::new(FailureKind::Incomplete, format!("the console ends {when}"))
            }
        }
    }
}
