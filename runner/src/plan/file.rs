//! The plan file: every candidate test, and what each job runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ci::plain_name;
use crate::catalog::Catalog;
use crate::record::{Failure, seconds};

pub const PLAN_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanFile {
    pub format_version: u32,
    pub id: String,
    /// The options that chose and split the tests, as a command line has them.
    pub asked: String,
    /// What was done about them, and the warnings; a sentence each.
    pub notes: Vec<String>,
    pub source: Source,
    /// All candidates, sorted by board and name.
    pub tests: Vec<PlannedTest>,
    pub jobs: Vec<PlannedJob>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Source {
    /// `PATH`, `--scenario`, `--platform` and `--success-signature`, which a job need not repeat.
    Images {
        paths: Vec<PathBuf>,
        scenarios: Vec<String>,
        platforms: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        success_signature: Option<String>,
    },
    Bazel {
        patterns: Vec<String>,
        /// `--platforms` and `--config`.
        #[serde(default)]
        options: Vec<String>,
    },
}

impl Default for Source {
    fn default() -> Self {
        Self::Bazel {
            patterns: Vec::new(),
            options: Vec::new(),
        }
    }
}

/// An image, or a Bazel target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlannedTest {
    /// Empty for a Bazel target, and where nothing names it.
    pub board: String,
    /// The scenario, or the label.
    pub name: String,
    /// Of an image's loadable bytes and settings.
    pub fingerprint: Option<String>,
    /// 0 where its cases are not known before it runs.
    pub case_count: usize,
    /// Some job runs it, or part of it.
    pub is_chosen: bool,
    /// For all of it, with flashing.
    #[serde(rename = "seconds", with = "seconds")]
    pub estimate: Duration,
    /// The estimate rests on history, and is no guess.
    pub has_history: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlannedJob {
    /// Where jobs are benches, its name.
    pub bench: Option<String>,
    /// From start to end. It is less than the sum of the parts where several run at once.
    #[serde(rename = "seconds", with = "seconds")]
    pub estimate: Duration,
    /// The longest first.
    pub parts: Vec<Part>,
}

/// What one job runs of one test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// A position in [`PlanFile::tests`].
    pub test: usize,
    /// None for all of a test whose cases are not known.
    pub cases: Option<Catalog>,
    #[serde(rename = "seconds", with = "seconds")]
    pub estimate: Duration,
}

pub fn title(board: &str, name: &str) -> String {
    match board {
        "" => name.to_owned(),
        board => format!("{name} on {board}"),
    }
}

impl PlannedTest {
    /// For people.
    pub fn title(&self) -> String {
        title(&self.board, &self.name)
    }
}

impl PlanFile {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let plan: Self = crate::json::read_versioned(path, PLAN_VERSION)?;
        match plan.damage() {
            Some(damage) => Err(Failure::usage(format!(
                "the plan {} is damaged: {damage}\nhint: make it again with `ztest-runner plan`",
                path.display()
            ))),
            None => Ok(plan),
        }
    }

    /// An identifier for a plan that is given none: another split has another.
    pub fn digest(&self) -> String {
        let content = serde_json::to_vec(&(&self.tests, &self.jobs)).expect("it has no paths");
        // A letter comes first, so that nothing takes it for a number.
        format!("p{:.11x}", Sha256::digest(content))
    }

    fn damage(&self) -> Option<String> {
        let benches = self.jobs.iter().flat_map(|job| &job.bench);
        if let Some(name) = benches
            .chain([&self.id])
            .find(|name| plain_name(name).is_err())
        {
            return Some(format!("{name:?} is no identifier"));
        }
        let mut is_in_a_job = vec![false; self.tests.len()];
        for part in self.parts() {
            match is_in_a_job.get_mut(part.test) {
                Some(is_in_a_job) => *is_in_a_job = true,
                None => return Some(format!("it has no test number {}", part.test)),
            }
        }
        let mut tests = self.tests.iter().zip(is_in_a_job);
        let (test, _) = tests.find(|(test, is_in_a_job)| test.is_chosen != *is_in_a_job)?;
        Some(format!(
            "its jobs and its list of tests disagree on {}",
            test.title()
        ))
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.jobs.iter().flat_map(|job| &job.parts)
    }

    /// What every candidate would take, one after the other.
    pub fn estimate_of_all(&self) -> Duration {
        let estimates = self.tests.iter().map(|test| test.estimate);
        estimates.fold(Duration::ZERO, Duration::saturating_add)
    }

    /// What the chosen cases take, one after the other, had no image been split.
    pub fn estimate_of_chosen(&self) -> Duration {
        let mut chosen = vec![Duration::ZERO; self.tests.len()];
        for part in self.parts() {
            let sum = chosen[part.test].saturating_add(part.estimate);
            chosen[part.test] = sum.min(self.tests[part.test].estimate);
        }
        chosen
            .into_iter()
            .fold(Duration::ZERO, Duration::saturating_add)
    }

    /// None when most estimates are guesses.
    pub fn time_saved(&self) -> Option<Duration> {
        let known = self.tests.iter().filter(|test| test.has_history).count();
        (known * 2 >= self.tests.len()).then(|| self.estimate_of_all() - self.estimate_of_chosen())
    }
}
