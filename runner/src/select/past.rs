//! Reads what earlier runs left, for `--timings`, `--changed-since` and `--rerun-failed`.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::record::{RECORD, Record, RecordedShard, TestResult, Unsettled};
use ztest_plan::Shard;
use ztest_plan::history::History;
use ztest_report::read::{Found, read_record};

#[derive(Default)]
pub struct PastResults {
    timings: Option<History>,
    /// The records of `--changed-since`.
    pub passes: History,
    /// The files that were read, which no output may replace.
    pub files: Vec<PathBuf>,
    pub notes: IndexSet<String>,
}

impl PastResults {
    pub fn read(changed_since: &[PathBuf], timings: &[PathBuf]) -> Result<Self, Error> {
        let mut past = Self::default();
        if !timings.is_empty() {
            past.timings = Some(past.read_history(timings)?);
        }
        past.passes = past.read_history(changed_since)?;
        Ok(past)
    }

    /// Without `--timings`, the records of `--changed-since` give the durations.
    pub fn timings(&self) -> &History {
        self.timings.as_ref().unwrap_or(&self.passes)
    }

    /// A path with nothing in it is no error, since a pipeline's first run has no history.
    fn read_history(&mut self, paths: &[PathBuf]) -> Result<History, Error> {
        let mut history = History::default();
        for path in paths.iter().collect::<BTreeSet<_>>() {
            let count = |history: &History| history.timed.len() + history.summed.len();
            let before = count(&history);
            if path.exists() {
                self.add(path, &mut history)?;
            }
            if count(&history) == before {
                self.notes
                    .insert(format!("found no earlier results at {}", path.display()));
            }
        }
        Ok(history)
    }

    fn add(&mut self, path: &Path, history: &mut History) -> Result<(), Error> {
        let (report, unreadable) = Found::at(&[path.to_owned()]).read_what_can_be();
        for error in unreadable {
            if !path.is_dir() {
                return Err(error);
            }
            self.notes.insert(error.message);
        }
        self.files.extend(report.inputs().cloned());
        let files: HashSet<_> = report.lists.iter().map(PathBuf::as_path).collect();
        for target in report.targets() {
            // XML that names no test is named after its file, and then only its classes can tell.
            let is_unnamed = files.contains(Path::new(target.id.name()));
            let label = if is_unnamed {
                "".into()
            } else {
                target.id.label()
            };
            for attempt in &target.attempts {
                let result = TestResult {
                    id: TestId::new(attempt.result.id.platform(), &label),
                    duration: attempt.duration,
                    ..attempt.result.clone()
                };
                if attempt.has_wall_time {
                    history.timed.push(result);
                } else {
                    history.summed.push(result);
                }
            }
        }
        Ok(())
    }
}

/// The record that `--rerun-failed` names.
pub struct EarlierRun {
    pub unsettled: Unsettled,
    /// The paths of all of its tests, so that they get the same identities again.
    pub paths: Vec<PathBuf>,
    /// The platforms of its tests, for which source directories are built again.
    pub platforms: Vec<String>,
    /// A rerun stands for the shard whose failures it runs.
    pub shard: Option<RecordedShard>,
}

impl EarlierRun {
    /// A shard's record is never split again, since no other shard's record holds its failures.
    pub fn shard_of_rerun(&self, asked: Option<Shard>) -> Result<Option<Shard>, Error> {
        let (Some(asked), Some(recorded)) = (asked, &self.shard) else {
            return Ok(asked);
        };
        let (number, count) = (recorded.number, recorded.count);
        if (asked.position() + 1, asked.count()) != (number, count) {
            let text =
                format!("that record is of shard {number}/{count}, but this is shard {asked}");
            return Err(Error::usage(text).with_hint("give each shard its own record to rerun"));
        }
        Ok(None)
    }

    /// `path` is a record, or the directory that holds one.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = if path.is_dir() {
            path.join(RECORD)
        } else {
            path.to_owned()
        };
        let record: Record = read_record(&file)?;
        let unsettled = Unsettled::of(&record);
        // Such a record does not say which tests it was for, so nothing could clear it.
        if let Some(error) = record.errors.first()
            && unsettled.is_empty()
            && (record.signal.is_none() || record.tests.is_empty())
        {
            return Err(Error::usage(format!(
                "{} is the record of a run that went wrong as a whole: {}",
                file.display(),
                error.message
            )));
        }
        let paths: IndexSet<_> = record.tests.iter().map(|test| &test.path).collect();
        let platforms: IndexSet<_> = record.tests.iter().map(|test| test.id.platform()).collect();
        Ok(Self {
            unsettled,
            platforms: platforms.into_iter().map(str::to_owned).collect(),
            paths: paths.into_iter().map(PathBuf::from).collect(),
            shard: record.shard,
        })
    }
}
