//! The results of a run: its tests, their attempts and their cases.
//!
//! `run` writes them and `report` reads them. Views only show them, and [`Record::exit_code`]
//! gives the verdict of both commands.

mod attempts;
mod failure;
mod stored;
mod unsettled;

use std::ops::{Not, Range};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::attempts::{Attempts, Policy};
pub use self::failure::{Failure, FailureKind, FaultAddresses};
pub use self::stored::FORMAT_VERSION;
pub use self::unsettled::{Scope, Unsettled};
use crate::id::{CaseId, Subject, TestId};

/// The record's file in an `--out` directory, and the directory of the consoles beside it.
pub const RECORD: &str = "record.json";
pub const CONSOLES: &str = "consoles";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub runner_version: String,
    /// RFC 3339, in UTC.
    pub started: String,
    pub duration: Duration,
    /// The signal that stopped the runner.
    pub signal: Option<i32>,
    /// Set if the run was one part of a split, by `--shard` or by a plan.
    pub shard: Option<RecordedShard>,
    pub tests: Vec<TestResult>,
    /// What went wrong with the runner itself, such as a wrong option.
    pub errors: Vec<Failure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedShard {
    /// This part's number, counting from 1.
    pub number: usize,
    pub count: usize,
    /// Identifies the split: a plan's identifier, or a digest of the tests' names.
    pub split: String,
    /// The numbers of a plan's jobs that have nothing to do, and so need not run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub idle: Vec<usize>,
}

/// The result of a test, merged over all of its attempts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    #[serde(flatten, with = "stored::test_id")]
    pub id: TestId,
    pub path: String,
    /// Its number among the builds of its scenario in `path` alone. The id counts those of all paths.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_in_path: Option<u32>,
    pub sha256: Option<String>,
    /// A digest of the image's loadable bytes and settings. It stays the same over a rebuild.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// Some of its cases were left out.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_partial: bool,
    /// It ran with an option that can turn a failure into a pass, such as `--ignore-faults`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_eased: bool,
    /// When it left the queue, before any wait for a board. RFC 3339, in UTC, with milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<String>,
    /// The board that ran it last.
    pub board_id: Option<String>,
    /// False for a test that was skipped, quarantined or not built.
    pub was_started: bool,
    /// Cases were chosen by breakpoints.
    pub used_breakpoints: bool,
    /// How its last attempt used the bench. None unless it needed a board.
    pub bench: Option<BenchUse>,
    /// The file with the raw console, relative to the record.
    pub console: Option<String>,
    #[serde(rename = "seconds", with = "seconds")]
    pub duration: Duration,
    pub cases: Vec<CaseResult>,
    /// Empty if there was only one attempt. Under `--repeat`, those that passed are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
}

/// One execution of a test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// RFC 3339, in UTC, with milliseconds.
    pub started: String,
    #[serde(rename = "seconds", with = "seconds")]
    pub duration: Duration,
    pub board_ids: Vec<String>,
    pub used_breakpoints: bool,
    pub bench: Option<BenchUse>,
    /// Its part of the test's console file.
    pub console_bytes: Range<u64>,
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
    /// The bench faults that caused the image to be tried again.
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
    pub name: Subject,
    #[serde(flatten)]
    pub status: Status,
    /// The time that ztest printed, if any. On a simulator that is not wall time.
    #[serde(rename = "seconds", with = "seconds")]
    pub duration: Duration,
    pub output: String,
    /// For a failure of the firmware, the shell command that runs it again.
    pub rerun: Option<String>,
    /// `rerun` with the arguments that may hold secrets. Only the terminal shows it.
    #[serde(skip)]
    pub rerun_in_full: Option<Box<str>>,
    /// Its failures in earlier attempts. A case that passed after any is flaky.
    pub earlier_failures: Vec<EarlierFailure>,
    /// How often it passed and failed under `--repeat`. Only the first failure is kept.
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

impl CaseResult {
    pub fn new(suite: &str, name: impl Into<Subject>, status: Status) -> Self {
        Self {
            suite: suite.to_owned(),
            name: name.into(),
            status,
            duration: Duration::ZERO,
            output: String::new(),
            rerun: None,
            rerun_in_full: None,
            earlier_failures: Vec::new(),
            repeats: None,
        }
    }

    pub fn not_run(suite: &str, name: impl Into<Subject>, reason: &str) -> Self {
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
        Self::new("", Subject::Run, Status::Failed(failure))
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.status {
            Status::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn id(&self) -> CaseId {
        CaseId {
            suite: self.suite.clone(),
            subject: self.name.clone(),
        }
    }

    pub fn is_flaky(&self) -> bool {
        self.status == Status::Passed && !self.earlier_failures.is_empty()
    }

    /// Whether it has yet to pass: it failed, was not run, or has not passed since it failed.
    pub fn is_unsettled(&self) -> bool {
        match self.status {
            Status::Passed => false,
            Status::Failed(_) | Status::NotRun { .. } => true,
            Status::Skipped { .. } | Status::Quarantined { .. } => {
                !self.earlier_failures.is_empty()
            }
        }
    }

    fn fail_if_skip_hid_a_failure(&mut self) {
        if matches!(self.status, Status::Skipped { .. })
            && let Some(last) = self.earlier_failures.pop()
        {
            self.status = Status::Failed(last.failure);
            self.output = last.output;
        }
    }

    pub fn is_case(&self) -> bool {
        self.name.is_case()
    }

    /// `suite.name`, which a filter accepts.
    pub fn full_name(&self) -> String {
        match self.suite.as_str() {
            "" => self.name.to_string(),
            suite => format!("{suite}.{}", self.name),
        }
    }
}

impl TestResult {
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.cases.iter().filter_map(CaseResult::failure)
    }
}

impl Record {
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        let of_tests = self.tests.iter().flat_map(TestResult::failures);
        of_tests.chain(&self.errors)
    }

    pub fn exit_code(&self) -> u8 {
        if let Some(signal) = self.signal {
            return 128 + signal as u8;
        }
        // Firmware failures outrank bench faults, so a CI that retries on exit code
        // 3 cannot hide one.
        let applies = |code: &u8| {
            self.failures()
                .any(|failure| failure.kind.exit_code() == *code)
        };
        [2, 1, 3, 4].into_iter().find(applies).unwrap_or(0)
    }
}

pub mod seconds {
    use super::{Deserialize, Duration};

    pub fn serialize<S: serde::Serializer>(time: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f64(time.as_micros() as f64 / 1e6)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        Duration::try_from_secs_f64(f64::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}
