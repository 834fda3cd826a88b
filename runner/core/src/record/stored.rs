//! Format 1 of `record.json`. Later releases have only added fields to it.

use std::borrow::Cow;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{CaseResult, Failure, Record, RecordedShard, TestResult, seconds};
use crate::id::{Subject, TestId};

pub const FORMAT_VERSION: u32 = 1;

/// The file format has no field for the runner's own errors, so each is stored as a
/// test of this name.
const RUNNER: &str = "ztest-runner";

#[derive(Serialize, Deserialize)]
struct StoredRecord<'a> {
    format_version: u32,
    runner_version: Cow<'a, str>,
    started: Cow<'a, str>,
    #[serde(with = "seconds")]
    seconds: Duration,
    signal: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<RecordedShard>,
    images: Vec<Cow<'a, TestResult>>,
}

impl Record {
    /// The tests as `record.json` and `test.xml` hold them, with the runner's errors last.
    pub fn stored_tests(&self) -> impl Iterator<Item = Cow<'_, TestResult>> {
        let errors = self.errors.iter().map(|error| TestResult {
            id: TestId::new("", RUNNER),
            cases: vec![CaseResult::of_run(error.clone())],
            ..TestResult::default()
        });
        let tests = self.tests.iter().map(Cow::Borrowed);
        tests.chain(errors.map(Cow::Owned))
    }

    /// Adds a test that was read from a file. It may turn out to be one of the runner's errors.
    pub fn add_stored(&mut self, mut test: TestResult) {
        let is_error = |case: &CaseResult| case.name == Subject::Run && case.failure().is_some();
        let is_runner = test.id.name() == RUNNER && test.id.platform().is_empty();
        if is_runner && test.path.is_empty() && test.cases.iter().all(is_error) {
            self.errors.extend(test.failures().map(Failure::clone));
            return;
        }
        // Earlier releases let a skip on a retry replace a failure, so restore that failure.
        test.cases
            .iter_mut()
            .for_each(CaseResult::fail_if_skip_hid_a_failure);
        self.tests.push(test);
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let stored = StoredRecord {
            format_version: FORMAT_VERSION,
            runner_version: self.runner_version.as_str().into(),
            started: self.started.as_str().into(),
            seconds: self.duration,
            signal: self.signal,
            shard: self.shard.clone(),
            images: self.stored_tests().collect(),
        };
        stored.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let stored = StoredRecord::deserialize(from)?;
        let mut record = Self {
            runner_version: stored.runner_version.into_owned(),
            started: stored.started.into_owned(),
            duration: stored.seconds,
            signal: stored.signal,
            shard: stored.shard,
            ..Self::default()
        };
        for test in stored.images {
            record.add_stored(test.into_owned());
        }
        Ok(record)
    }
}

/// A record stores a test's platform as `board`, and its name as `scenario`.
pub(super) mod test_id {
    use super::{Cow, Deserialize, Deserializer, Serialize, Serializer, TestId};

    #[derive(Serialize, Deserialize)]
    struct Fields<'a> {
        board: Cow<'a, str>,
        scenario: Cow<'a, str>,
    }

    pub fn serialize<S: Serializer>(id: &TestId, to: S) -> Result<S::Ok, S::Error> {
        let (board, scenario) = (id.platform().into(), id.label());
        Fields { board, scenario }.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<TestId, D::Error> {
        Fields::deserialize(from).map(|fields| TestId::new(&fields.board, &fields.scenario))
    }
}
