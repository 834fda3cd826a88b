//! Errors that stop the runner from doing its work. A test that fails has a [`Failure`] instead.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::record::{Failure, FailureKind, Status};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    /// The one line that names the cause.
    pub message: String,
    /// Further lines, such as a tool's last output.
    pub details: Vec<String>,
    /// What to do about it.
    pub hints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The command line or a file is wrong.
    Usage,
    /// A probe, a port, a flasher or this machine has failed.
    Bench,
    NoTests,
    /// What was asked for cannot be run here.
    Unsupported,
    /// Results that should be there are missing.
    Incomplete,
    Interrupted,
}

impl Error {
    /// The first line of `text` is the message, and any others are details.
    pub fn new(kind: ErrorKind, text: impl Display) -> Self {
        let text = text.to_string();
        let mut lines = text.split('\n').map(str::to_owned);
        Self {
            kind,
            message: lines.next().unwrap_or_default(),
            details: lines.collect(),
            hints: Vec::new(),
        }
    }

    pub fn usage(text: impl Display) -> Self {
        Self::new(ErrorKind::Usage, text)
    }

    pub fn bench(text: impl Display) -> Self {
        Self::new(ErrorKind::Bench, text)
    }

    pub fn with_detail(mut self, line: impl Display) -> Self {
        self.details.push(line.to_string());
        self
    }

    pub fn with_hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    /// Adds the details and hints of `cause`, but not its message.
    pub fn with_advice_of(mut self, cause: Self) -> Self {
        self.details.extend(cause.details);
        self.hints.extend(cause.hints);
        self
    }
}

impl ErrorKind {
    pub fn exit_code(self) -> u8 {
        FailureKind::from(self).exit_code()
    }
}

impl Display for Error {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str(&self.message)?;
        for line in &self.details {
            write!(to, "\n{line}")?;
        }
        for hint in &self.hints {
            write!(to, "\nhint: {hint}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl From<ErrorKind> for FailureKind {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Usage => Self::Usage,
            ErrorKind::Bench => Self::Bench,
            ErrorKind::NoTests => Self::NoTests,
            ErrorKind::Unsupported => Self::Unsupported,
            ErrorKind::Incomplete => Self::Incomplete,
            ErrorKind::Interrupted => Self::Interrupted,
        }
    }
}

/// An error is stored as a failure of the test that it stopped, or of the whole run.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.kind.into(), error)
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        Self::Failed(error.into())
    }
}
