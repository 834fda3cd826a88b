//! Why a case or a test failed.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// A one-line summary of the cause.
    pub message: String,
    /// Further lines, such as other causes and hints.
    pub detail: String,
    /// The addresses in a crash's fault dump.
    /// They become source lines before the failure is stored.
    #[serde(skip)]
    pub addresses: Option<Box<FaultAddresses>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FaultAddresses {
    /// The instruction that faulted.
    pub pc: u64,
    /// The link register. It names the caller only if the function has made no call of its own.
    pub link: Option<u64>,
    /// The return addresses of the dump's call trace, the innermost first.
    pub callers: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Assertion,
    Crash,
    Reset,
    Timeout,
    Exit,
    Incomplete,
    WrongImage,
    Build,
    Usage,
    Bench,
    NoTests,
    Unsupported,
    Interrupted,
}

impl FailureKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Assertion => "assertion",
            Self::Crash => "crash",
            Self::Reset => "reset",
            Self::Timeout => "timeout",
            Self::Exit => "exit",
            Self::Incomplete => "incomplete",
            Self::WrongImage => "wrong_image",
            Self::Build => "build",
            Self::Usage => "usage",
            Self::Bench => "bench",
            Self::NoTests => "no_tests",
            Self::Unsupported => "unsupported",
            Self::Interrupted => "interrupted",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Usage => 2,
            Self::Bench => 3,
            Self::NoTests | Self::Unsupported => 4,
            _ => 1,
        }
    }
}

impl Failure {
    /// The first line of `text` is the message, and the rest the detail.
    pub fn new(kind: FailureKind, text: impl Display) -> Self {
        let text = text.to_string();
        let (message, detail) = text.split_once('\n').unwrap_or((&text, ""));
        Self {
            kind,
            message: message.to_owned(),
            detail: detail.to_owned(),
            addresses: None,
        }
    }

    /// Whether the running firmware caused it, so that another attempt could end differently.
    pub fn is_the_firmwares(&self) -> bool {
        self.kind.exit_code() == 1
            && !matches!(self.kind, FailureKind::Build | FailureKind::Interrupted)
    }

    pub fn with_hint(self, hint: impl Display) -> Self {
        self.with_detail(format_args!("hint: {hint}"))
    }

    pub fn with_detail(mut self, line: impl Display) -> Self {
        let separator = if self.detail.is_empty() { "" } else { "\n" };
        self.detail = format!("{}{separator}{line}", self.detail);
        self
    }
}
