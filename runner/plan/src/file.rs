//! The plan file: every candidate test, and what each job runs.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ztest_core::catalog::Catalog;
use ztest_core::id::TestId;
use ztest_core::record::seconds;

pub const PLAN_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanFile {
    pub format_version: u32,
    pub id: String,
    /// The options that chose and split the tests, as a command line has them.
    pub asked: String,
    /// Notes on the effect of those options, one sentence each.
    pub notes: Vec<String>,
    /// Why the plan falls short of what was asked, such as a target time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    pub source: Source,
    /// All candidates, sorted by platform and name.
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
    /// A Bazel target is planned without its platform.
    #[serde(flatten, with = "test_id")]
    pub id: TestId,
    /// A digest of the image's loadable bytes and settings.
    pub fingerprint: Option<String>,
    /// 0 where its cases are not known before it runs.
    pub case_count: usize,
    /// Some job runs it, or part of it.
    pub is_chosen: bool,
    /// The time for the whole test, including flashing.
    #[serde(rename = "seconds", with = "seconds")]
    pub estimate: Duration,
    /// The estimate rests on history, and is no guess.
    pub has_history: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlannedJob {
    /// The bench that runs this job, in a plan for benches.
    pub bench: Option<String>,
    /// The job's wall time. It is less than the sum of the parts if several run at once.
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
    /// None if the test's cases are not known. The job then runs all of it.
    pub cases: Option<Catalog>,
    #[serde(rename = "seconds", with = "seconds")]
    pub estimate: Duration,
}

/// A plan stores a test's platform as `board`.
mod test_id {
    use serde::{Deserializer, Serializer};

    use super::{Deserialize, Serialize, TestId};

    #[derive(Serialize, Deserialize)]
    struct Fields {
        board: String,
        name: String,
    }

    pub fn serialize<S: Serializer>(id: &TestId, to: S) -> Result<S::Ok, S::Error> {
        let (board, name) = (id.platform().to_owned(), id.label().into_owned());
        Fields { board, name }.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<TestId, D::Error> {
        Fields::deserialize(from).map(|fields| TestId::new(&fields.board, &fields.name))
    }
}

/// Accepts a name that is safe in a shell, in YAML and in an artifact's name.
pub fn plain_name(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    (text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.len() <= 128
        && text.chars().all(is_plain))
    .then(|| text.to_owned())
    .ok_or("give up to 128 letters, digits, dots, `_` and `-`, beginning with a letter or a digit")
}

impl PlanFile {
    /// The default identifier. Plans with different tests or jobs get different ones.
    pub fn digest(&self) -> String {
        let content = serde_json::to_vec(&(&self.tests, &self.jobs)).expect("it has no paths");
        // Begin with a letter, so that YAML and other tools cannot read it as a number.
        format!("p{:.11x}", Sha256::digest(content))
    }

    /// What is wrong with a plan that was read from a file, if anything.
    pub fn damage(&self) -> Option<String> {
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
            test.id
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

    /// The time to run the chosen cases one after the other, without the extra
    /// flashing of split images.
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
