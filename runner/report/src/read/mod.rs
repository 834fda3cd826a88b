//! Reads results back: Bazel's event stream and testlogs, our records, twister's results, and any JUnit XML.

mod bazel_result;
pub mod events;
mod invocation;
pub mod junit;
mod record;
mod scan;
mod stream;
mod testlogs;
mod xml;

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::record::{Failure, TestResult};
use ztest_core::text::counted;
use ztest_zephyr::inputs::twister_json::TwisterJson;

pub use self::record::{add_record, read_record};
pub use self::scan::Found;
use super::model::{Attachment, Attempt, Report};
use super::outcome::Outcome;

fn unreadable(path: &Path, why: impl Display) -> Error {
    Error::usage(format!("cannot read {}: {why}", path.display()))
}

impl Found {
    /// A file that cannot be read is one of the report's errors, and the rest is still read.
    pub fn read(self) -> Report {
        let (mut report, unreadable) = self.read_what_can_be();
        report
            .errors
            .splice(..0, unreadable.into_iter().map(Failure::from));
        report
    }

    /// Returns the results, and an error for each file that cannot be read.
    pub fn read_what_can_be(self) -> (Report, Vec<Error>) {
        let (mut report, mut errors) = (Report::default(), self.unreadable);
        report.errors = self.errors.into_iter().map(Failure::from).collect();
        let mut read =
            |paths: &[PathBuf], add: &mut dyn FnMut(&mut Report, &Path) -> Result<(), Error>| {
                for path in paths {
                    report.lists.push(path.clone());
                    errors.extend(add(&mut report, path).err());
                }
            };
        let mut recorded = HashMap::<_, usize>::new();
        read(&self.records, &mut |report, path| {
            let record = read_record(path)?;
            if !self.xml.is_empty() {
                for test in &record.tests {
                    *recorded.entry(verdicts(test)).or_default() += 1;
                }
            }
            add_record(report, record, path.parent().unwrap_or(path));
            Ok(())
        });
        read(&self.xml, &mut |report, path| {
            let record = junit::read(path)?;
            report.has_empty_run |= record.shard.is_some() && record.tests.is_empty();
            report.shards.extend(record.shard);
            for error in record.errors {
                if !report
                    .errors
                    .iter()
                    .any(|known| known.message == error.message)
                {
                    report.errors.push(error);
                }
            }
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            for test in record.tests {
                // `run --out --xml` writes each result to both files, and it must count once.
                match recorded.get_mut(&verdicts(&test)) {
                    Some(count) if *count > 0 => *count -= 1,
                    _ => report.add_result(Attempt {
                        files: vec![Attachment::of(&name, path)],
                        ..Attempt::of(test)
                    }),
                }
            }
            Ok(())
        });
        read(&self.twister_jsons, &mut |report, path| {
            for test in TwisterJson::read(path)?.results() {
                // After `twister --build-only`, our own results say how the scenario went.
                let is_only_built = !test.was_started && test.failures().next().is_none();
                if !is_only_built || !report.has_target(&test.id) {
                    report.add_result(Attempt {
                        has_wall_time: true,
                        ..Attempt::of(test)
                    });
                }
            }
            Ok(())
        });
        let mut streams_trees = HashSet::new();
        read(&self.streams, &mut |report, path| {
            let trees = stream::add(report, path, &self.trees);
            let trees = trees.map_err(|why| unreadable(path, why))?;
            streams_trees.extend(trees.iter().flat_map(|tree| tree.canonicalize()));
            Ok(())
        });
        // An event stream decides which results count in its own testlogs trees, but not in another
        // job's.
        let (covered, others): (Vec<_>, Vec<_>) = (self.bazel_results.into_iter())
            .partition(|result| result.is_in_one_of(&streams_trees));
        if !covered.is_empty() {
            note_stale(&mut report, &covered);
        }
        testlogs::add(&mut report, &others);
        (report, errors)
    }
}

/// What a record and its XML have in common.
fn verdicts(test: &TestResult) -> (TestId, Vec<(String, Outcome)>) {
    let cases = test.cases.iter();
    let mut cases = Vec::from_iter(cases.map(|case| (case.full_name(), Outcome::of(case))));
    cases.sort();
    (test.id.clone(), cases)
}

fn note_stale(report: &mut Report, results: &[testlogs::ResultDir]) {
    let used = report.inputs().filter_map(|file| file.parent());
    let used = HashSet::<_>::from_iter(used);
    let used = Vec::from_iter(used.iter().flat_map(|dir| dir.canonicalize()));
    let used = HashSet::<_>::from_iter(used);
    let is_stale = |dir: &Path| dir.canonicalize().is_ok_and(|dir| !used.contains(&dir));
    let stale = results
        .iter()
        .filter(|result| is_stale(&result.dir))
        .count();
    if stale > 0 {
        let stale = counted(stale, "result");
        let note = format!("left out {stale} in the test logs that no event stream names");
        report.notes.push(note);
    }
}
