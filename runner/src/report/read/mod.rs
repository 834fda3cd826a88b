//! Reads results back: Bazel's event stream and testlogs, our records, and any JUnit XML.

mod bazel_result;
mod events;
mod invocation;
pub mod junit;
mod record;
mod scan;
mod stream;
mod testlogs;
mod twister;
mod xml;

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

pub(crate) use self::record::add_record;
pub(crate) use self::scan::Found;
use super::model::{Attachment, Attempt, Report};
use super::outcome::Outcome;
use super::source::Source;
use crate::record::{Failure, ImageResult};
use crate::text::counted;

fn unreadable(path: &Path, why: impl Display) -> Failure {
    Failure::usage(format!("cannot read {}: {why}", path.display()))
}

impl Found {
    /// A file that cannot be read is one of the report's problems, and the rest is still read.
    pub(crate) fn read(self) -> Report {
        let (mut report, unreadable) = self.read_what_can_be();
        report.problems.splice(..0, unreadable);
        report
    }

    /// Also gives why each of the other files cannot be read.
    pub(crate) fn read_what_can_be(self) -> (Report, Vec<Failure>) {
        let (mut report, mut failures) = (Report::default(), self.unreadable);
        report.problems = self.problems;
        let mut read =
            |paths: &[PathBuf], add: &mut dyn FnMut(&mut Report, &Path) -> Result<(), Failure>| {
                for path in paths {
                    report.lists.push(path.clone());
                    failures.extend(add(&mut report, path).err());
                }
            };
        let mut recorded = HashMap::<_, usize>::new();
        read(&self.records, &mut |report, path| {
            let record = Source::file(path).and_then(|source| record::parse(&source));
            let record = record.map_err(|why| unreadable(path, why))?;
            for image in record.images.iter().filter(|_| !self.xml.is_empty()) {
                *recorded.entry(verdicts(image)).or_default() += 1;
            }
            add_record(report, record, path.parent().unwrap_or(path));
            Ok(())
        });
        read(&self.xml, &mut |report, path| {
            for image in junit::read(path)? {
                // `run --out --xml` says the same twice.
                match recorded.get_mut(&verdicts(&image)) {
                    Some(count) if *count > 0 => *count -= 1,
                    _ => add_xml_image(report, image, path),
                }
            }
            Ok(())
        });
        read(&self.twister_outs, &mut |report, dir| {
            let (images, path) = twister::read(dir)?;
            report.lists.extend(twister::files_in(dir));
            for image in images {
                add_xml_image(report, image, &path);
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
        // A stream says what counts in its own trees, and nothing about another job's.
        let (covered, others): (Vec<_>, Vec<_>) = (self.bazel_results.into_iter())
            .partition(|result| result.is_in_one_of(&streams_trees));
        if !covered.is_empty() {
            note_stale(&mut report, &covered);
        }
        testlogs::add(&mut report, &others);
        (report, failures)
    }
}

/// What a record and its XML have in common.
fn verdicts(image: &ImageResult) -> (String, String, Vec<(String, Outcome)>) {
    let cases = image.cases.iter();
    let mut cases = Vec::from_iter(cases.map(|case| (case.full_name(), Outcome::of(case))));
    cases.sort();
    (image.board.clone(), image.scenario.clone(), cases)
}

fn add_xml_image(report: &mut Report, image: ImageResult, path: &Path) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let files = vec![Attachment::of(&name, path)];
    record::add_attempt(
        report,
        Attempt {
            files,
            ..Attempt::of(image)
        },
    );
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
