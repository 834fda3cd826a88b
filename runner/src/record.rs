//! The one truth about a run. Reports show it and decide nothing.

use std::fmt::Display;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;

/// Entries that are not cases have names in parentheses, which no C function can have.
pub const WHOLE_RUN: &str = "(run)";
pub const WHOLE_SUITE: &str = "(suite)";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format_version: u32,
    pub runner_version: String,
    /// RFC 3339, in UTC.
    pub started: String,
    #[serde(rename = "seconds", with = "seconds")]
    pub duration: Duration,
    /// The signal that stopped the runner.
    pub signal: Option<i32>,
    /// Only for `--shard` without a plan: a plan knows its own jobs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<RecordedShard>,
    /// Empty only where the run had nothing to do, and was allowed to.
    pub images: Vec<ImageResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedShard {
    /// From 1.
    pub number: usize,
    pub count: usize,
    /// A digest of the names of the images that were split, which the other shards have too.
    pub split: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageResult {
    /// Zephyr's name for the board, or empty where nothing names it.
    pub board: String,
    pub scenario: String,
    pub path: String,
    pub sha256: Option<String>,
    /// Of its loadable bytes and its settings, for `--changed-since`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// Some of its cases were left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
    /// When it left the queue, before any wait for a board. RFC 3339, in UTC, with milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<String>,
    /// Which physical board ran it.
    pub board_id: Option<String>,
    /// False for an image that was skipped, quarantined or not built.
    pub was_started: bool,
    /// Cases were chosen by breakpoints.
    pub used_breakpoints: bool,
    /// None unless it needed a board.
    pub bench: Option<BenchUse>,
    /// The raw console, relative to the record.
    pub console: Option<String>,
    #[serde(rename = "seconds", with = "seconds")]
    pub duration: Duration,
    pub cases: Vec<CaseResult>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BenchUse {
    pub flasher: String,
    #[serde(rename = "lock_wait_seconds", with = "seconds")]
    pub lock_wait: Duration,
    #[serde(rename = "flash_seconds", with = "seconds")]
    pub flash: Duration,
    /// A read-back showed that the board already held the image.
    pub flash_skipped: bool,
    /// The faults after which the image was tried again.
    pub faults: Vec<BenchFault>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BenchFault {
    pub board_id: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    /// Empty for an entry that belongs to no suite.
    pub suite: String,
    pub name: String,
    #[serde(flatten)]
    pub status: Status,
    /// Target time where ztest printed one, which on a simulator is not wall time.
    #[serde(rename = "seconds", with = "seconds")]
    pub duration: Duration,
    pub output: String,
    /// For a failure of the firmware, the shell command that runs it again.
    pub rerun: Option<String>,
    /// For the terminal alone: that command with the free-form arguments that `rerun` leaves out.
    #[serde(skip)]
    pub rerun_in_full: Option<Box<str>>,
    /// How it failed in the attempts before this one. With a pass, they make it flaky.
    pub earlier_failures: Vec<EarlierFailure>,
    /// For a failure under `--repeat`, of which only the first is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repeats {
    pub passed: u32,
    pub failed: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlierFailure {
    #[serde(flatten)]
    pub failure: Failure,
    pub output: String,
    pub board_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Status {
    Passed,
    Skipped { reason: String },
    NotRun { reason: String },
    Quarantined { reason: String },
    Failed(Failure),
}

impl Status {
    /// Empty for a pass.
    pub fn reason(&self) -> &str {
        match self {
            Self::Passed => "",
            Self::Skipped { reason } | Self::NotRun { reason } | Self::Quarantined { reason } => {
                reason
            }
            Self::Failed(failure) => &failure.message,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// The one line a person needs.
    pub message: String,
    /// Further causes and the next step.
    pub detail: String,
    /// From a crash's fault dump. They become source lines before the failure is stored.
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

    pub fn usage(text: impl Display) -> Self {
        Self::new(FailureKind::Usage, text)
    }

    /// Whether running the same image again could show it, or not show it.
    pub fn is_the_firmwares(&self) -> bool {
        self.kind.exit_code() == 1
            && !matches!(self.kind, FailureKind::Build | FailureKind::Interrupted)
    }

    pub fn with_detail(mut self, line: impl Display) -> Self {
        let separator = if self.detail.is_empty() { "" } else { "\n" };
        self.detail = format!("{}{separator}{line}", self.detail);
        self
    }
}

impl CaseResult {
    pub fn new(suite: &str, name: &str, status: Status) -> Self {
        Self {
            suite: suite.to_owned(),
            name: name.to_owned(),
            status,
            duration: Duration::ZERO,
            output: String::new(),
            rerun: None,
            rerun_in_full: None,
            earlier_failures: Vec::new(),
            repeats: None,
        }
    }

    pub fn not_run(suite: &str, name: &str, reason: &str) -> Self {
        Self::new(
            suite,
            name,
            Status::NotRun {
                reason: reason.to_owned(),
            },
        )
    }

    /// A failure that belongs to no suite and no case.
    pub fn of_run(failure: Failure) -> Self {
        Self::new("", WHOLE_RUN, Status::Failed(failure))
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.status {
            Status::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn is_flaky(&self) -> bool {
        self.failure().is_none() && !self.earlier_failures.is_empty()
    }

    pub fn is_case(&self) -> bool {
        !self.name.starts_with('(')
    }

    /// `suite.name`, which a filter accepts.
    pub fn full_name(&self) -> String {
        match self.suite.as_str() {
            "" => self.name.clone(),
            suite => format!("{suite}.{}", self.name),
        }
    }
}

impl ImageResult {
    /// Holds a failure that concerns no image, such as a wrong option.
    pub fn of_runner(failure: Failure) -> Self {
        Self {
            scenario: "ztest-runner".to_owned(),
            cases: vec![CaseResult::of_run(failure)],
            ..Self::default()
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.cases.iter().filter_map(CaseResult::failure)
    }
}

impl Record {
    pub fn exit_code(&self) -> u8 {
        if let Some(signal) = self.signal {
            return 128 + signal as u8;
        }
        let failures = || self.images.iter().flat_map(ImageResult::failures);
        // Firmware before bench: a CI that retries bench faults must not hide a real failure.
        let applies = |code: &u8| failures().any(|failure| failure.kind.exit_code() == *code);
        [2, 1, 3, 4].into_iter().find(applies).unwrap_or(0)
    }
}

pub(crate) mod seconds {
    use super::{Deserialize, Duration};

    pub fn serialize<S: serde::Serializer>(time: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f64(time.as_micros() as f64 / 1e6)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        Duration::try_from_secs_f64(f64::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}
