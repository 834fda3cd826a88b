//! The results of any number of runs, by target, shard, run and attempt.
//!
//! Whatever is wrong is a failed entry or one of the report's errors, so the exit code, the XML
//! and the page cannot disagree.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ztest_core::id::{CaseId, TestId};
use ztest_core::record::{CaseResult, Failure, RecordedShard, TestResult};

use super::outcome::Outcome;
use super::planned::PlannedRun;
use super::source::Source;

#[derive(Default)]
pub struct Report {
    targets: IndexMap<TestId, Target>,
    /// Failures that belong to no target.
    pub errors: Vec<Failure>,
    /// Remarks for the reader, which do not fail the report.
    pub notes: Vec<String>,
    pub planned: Option<PlannedRun>,
    /// The files that hold the list of results.
    pub lists: Vec<PathBuf>,
    /// The shards or jobs that the results say they are from.
    pub shards: Vec<RecordedShard>,
    /// Some run chose nothing, and passed.
    pub has_empty_run: bool,
}

/// A Bazel target, a scenario or another tool's file, on one platform.
#[derive(Default)]
pub struct Target {
    pub id: TestId,
    pub attempts: Vec<Attempt>,
    pub build_outputs: Vec<Attachment>,
    index: CaseIndex,
}

/// Finds the attempts that have a case. It is filled on demand, since most targets have one attempt.
#[derive(Default)]
struct CaseIndex {
    /// How many of the target's attempts it covers.
    attempts: usize,
    last_shard: u32,
    /// By suite and name, the last attempt that has the case.
    last_with: HashMap<CaseId, usize>,
}

fn case_names(attempt: &Attempt) -> impl Iterator<Item = CaseId> {
    let cases = attempt.result.cases.iter().filter(|case| case.is_case());
    cases.map(CaseResult::id)
}

impl CaseIndex {
    fn catch_up(&mut self, attempts: &[Attempt]) {
        for (at, attempt) in attempts.iter().enumerate().skip(self.attempts) {
            self.last_shard = self.last_shard.max(attempt.position.shard);
            self.last_with
                .extend(case_names(attempt).map(|name| (name, at)));
        }
        self.attempts = attempts.len();
    }

    /// Returns the last attempt that shares a case with this one. If this one has no cases, returns
    /// the last attempt of all.
    fn repeated_by(&self, attempt: &Attempt) -> Option<usize> {
        let last = self.attempts.checked_sub(1)?;
        let earlier = case_names(attempt).map(|name| self.last_with.get(&name).copied());
        earlier.max().unwrap_or(Some(last))
    }
}

/// One result of a target: an attempt of Bazel's, or a test in a record or another tool's file.
#[derive(Default)]
pub struct Attempt {
    pub position: Position,
    pub result: TestResult,
    /// Its duration is the time that the test took, and not the sum of its cases' times.
    pub has_wall_time: bool,
    pub started: Option<SystemTime>,
    pub duration: Duration,
    /// None unless Bazel ran it.
    pub bazel: Option<BazelFacts>,
    /// A later attempt passed, or Bazel calls the target flaky.
    pub passed_on_retry: bool,
    pub rerun: Option<String>,
    pub notes: Vec<String>,
    pub files: Vec<Attachment>,
    /// A position in `files`.
    pub console: Option<usize>,
}

/// Each counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub shard: u32,
    pub run: u32,
    pub attempt: u32,
}

impl Default for Position {
    fn default() -> Self {
        Self {
            shard: 1,
            run: 1,
            attempt: 1,
        }
    }
}

/// Bazel's verdict on an attempt or a target, spelled as in its event stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BazelStatus {
    /// Bazel did not run the test, or its verdict was not found.
    #[default]
    #[serde(rename = "")]
    Absent,
    NoStatus,
    Passed,
    Flaky,
    Timeout,
    Failed,
    Incomplete,
    RemoteFailure,
    FailedToBuild,
    ToolHaltedBeforeTesting,
    /// The target is not compatible with the platform.
    Skipped,
    /// A status that a later Bazel adds. It counts as a failure.
    #[serde(other)]
    Unrecognized,
}

#[derive(Default)]
pub struct BazelFacts {
    pub status: BazelStatus,
    /// It is None without an event stream.
    pub is_cached: Option<bool>,
    pub strategy: String,
}

#[derive(Clone)]
pub struct Attachment {
    pub name: String,
    /// The error says why the file cannot be read.
    pub source: Result<Source, String>,
}

impl Attempt {
    pub fn of(test: TestResult) -> Self {
        Self {
            started: started(&test),
            duration: test.duration,
            has_wall_time: !test.path.is_empty(),
            result: test,
            ..Self::default()
        }
    }

    pub fn of_entry(entry: CaseResult) -> Self {
        Self::of(TestResult {
            cases: vec![entry],
            ..TestResult::default()
        })
    }

    pub fn bazel_status(&self) -> BazelStatus {
        self.bazel
            .as_ref()
            .map_or(BazelStatus::Absent, |bazel| bazel.status)
    }

    pub fn is_cached(&self) -> bool {
        self.bazel.as_ref().and_then(|bazel| bazel.is_cached) == Some(true)
    }

    pub fn outcome(&self) -> Outcome {
        match (self.bazel_status(), Outcome::of_all(&self.result.cases)) {
            (BazelStatus::Timeout, _) => Outcome::TimedOut,
            // Bazel reports a cached flaky test as one attempt, whose cases all passed.
            (BazelStatus::Flaky, outcome) => outcome.min(Outcome::Flaky),
            (_, Outcome::Passed | Outcome::Skipped) if self.is_cached() => Outcome::Cached,
            (BazelStatus::Passed, Outcome::Skipped) => Outcome::Passed,
            (_, outcome) => outcome,
        }
    }
}

pub fn started(test: &TestResult) -> Option<SystemTime> {
    humantime::parse_rfc3339(test.started.as_deref()?).ok()
}

impl Target {
    pub fn outcome(&self) -> Outcome {
        let counted = |attempt: &Attempt| attempt.outcome().flaky_if(attempt.passed_on_retry);
        let worst = self.attempts.iter().map(counted).min();
        worst.unwrap_or(Outcome::NotRun)
    }

    /// A result with other cases than the earlier ones is a further shard. One with the same cases
    /// is a further run.
    fn add_result(&mut self, mut attempt: Attempt) {
        self.index.catch_up(&self.attempts);
        let repeated = self.index.repeated_by(&attempt);
        attempt.position = match repeated.map(|at| &self.attempts[at]) {
            Some(earlier) => Position {
                shard: earlier.position.shard,
                run: earlier.position.run.saturating_add(1),
                attempt: 1,
            },
            None => Position {
                shard: self.index.last_shard.saturating_add(1),
                ..Position::default()
            },
        };
        self.attempts.push(attempt);
    }
}

impl Report {
    pub fn targets(&self) -> impl Iterator<Item = &Target> + Clone {
        self.targets.values()
    }

    pub fn attempts(&self) -> impl Iterator<Item = &Attempt> + Clone {
        self.targets().flat_map(|target| &target.attempts)
    }

    /// The shard that all results are from, as in one job's report on itself.
    pub fn only_shard(&self) -> Option<&RecordedShard> {
        let first = self.shards.first()?;
        self.shards
            .iter()
            .all(|shard| shard == first)
            .then_some(first)
    }

    pub fn attempts_by_target(&mut self) -> impl Iterator<Item = &mut Vec<Attempt>> {
        self.targets.values_mut().map(|target| &mut target.attempts)
    }

    pub fn has_target(&self, id: &TestId) -> bool {
        self.targets.contains_key(id)
    }

    fn target(&mut self, id: TestId) -> &mut Target {
        self.targets.entry(id).or_insert_with_key(|id| Target {
            id: id.clone(),
            ..Target::default()
        })
    }

    pub fn add_result(&mut self, attempt: Attempt) {
        self.target(attempt.result.id.clone()).add_result(attempt);
    }

    /// A target's results from one Bazel command. Those of a further command are further runs.
    pub fn add_invocation(
        &mut self,
        label: &str,
        attempts: Vec<Attempt>,
        outputs: Vec<Attachment>,
    ) {
        let mut platforms = attempts.iter().map(|attempt| attempt.result.id.platform());
        let platform = platforms.find(|name| !name.is_empty()).unwrap_or("");
        let target = self.target(TestId::new(platform, label));
        let runs = target.attempts.iter().map(|attempt| attempt.position.run);
        let earlier_runs = runs.max().unwrap_or(0);
        for mut attempt in attempts {
            attempt.position.run = attempt.position.run.saturating_add(earlier_runs);
            target.attempts.push(attempt);
        }
        target.build_outputs = outputs;
    }

    /// Puts failures first. A target that one platform skipped and another ran is not skipped.
    pub fn sort(&mut self) {
        let is_skipped = |attempt: &Attempt| attempt.bazel_status() == BazelStatus::Skipped;
        let others = self
            .targets()
            .filter(|target| !target.attempts.iter().all(is_skipped));
        let others = HashSet::<_>::from_iter(others.map(|target| target.id.name().to_owned()));
        self.targets.retain(|id, target| {
            target.index = CaseIndex::default();
            let attempts = &mut target.attempts;
            attempts.retain(|attempt| !is_skipped(attempt) || !others.contains(id.name()));
            attempts.sort_by_key(|attempt| attempt.position);
            !attempts.is_empty()
        });
        self.targets
            .sort_by_cached_key(|id, target| (target.outcome(), id.name().to_owned(), id.clone()));
    }

    pub fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        let outputs = self.targets().flat_map(|target| &target.build_outputs);
        let files = self.attempts().flat_map(|attempt| &attempt.files);
        files.chain(outputs)
    }

    /// Every file that the report has read or may yet read.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let sources = self.attachments().flat_map(|file| &file.source);
        sources.map(|source| &source.path).chain(&self.lists)
    }
}

/// Returns when the first attempt began, and the time until the last one ended. Attempts with no
/// known start count as one after the other. A cached result took no time.
pub fn span<'a>(attempts: impl Iterator<Item = &'a Attempt>) -> (Option<SystemTime>, Duration) {
    let (mut first, mut last, mut untimed) = (None, None, Duration::ZERO);
    for attempt in attempts.filter(|attempt| !attempt.is_cached()) {
        match attempt.started {
            Some(start) => {
                first = Some(start.min(first.unwrap_or(start)));
                last = last.max(start.checked_add(attempt.duration));
            }
            None => untimed = untimed.saturating_add(attempt.duration),
        }
    }
    let timed = first.and_then(|first| last?.duration_since(first).ok());
    (first, timed.unwrap_or_default().max(untimed))
}

impl Attachment {
    pub fn of(name: &str, path: &Path) -> Self {
        let describe = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => "it is missing".to_owned(),
            _ => error.to_string(),
        };
        Self {
            name: name.to_owned(),
            source: Source::file(path).map_err(describe),
        }
    }
}
