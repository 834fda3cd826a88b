//! Our own records.

use std::io;
use std::path::{Component, Path};

use ztest_core::error::Error;
use ztest_core::record::{FORMAT_VERSION, Record, TestResult};
use ztest_core::rerun::{RerunCommand, Via};
use ztest_core::text::decoded;
use ztest_core::withheld::left_out_note;
use ztest_zephyr::file::JSON;
use ztest_zephyr::json;

use super::unreadable;
use crate::model::{Attachment, Attempt, Report};
use crate::source::Source;

pub fn read_record(path: &Path) -> Result<Record, Error> {
    let record = Source::file(path).and_then(|source| parse(&source));
    record.map_err(|why| unreadable(path, why))
}

/// Reads a record that may be inside a zip file.
pub fn parse(source: &Source) -> io::Result<Record> {
    json::parse_versioned(&decoded(&source.whole(JSON)?), FORMAT_VERSION)
}

/// The record's consoles are under `dir`.
pub fn add_record(report: &mut Report, record: Record, dir: &Path) {
    report.shards.extend(record.shard);
    report.has_empty_run |= record.tests.is_empty();
    report.errors.extend(record.errors);
    for test in record.tests {
        let console = test.console.as_ref().map(|name| console(name, dir));
        report.add_result(Attempt {
            console: console.as_ref().map(|_| 0),
            files: console.into_iter().collect(),
            rerun: rerun(&test),
            ..Attempt::of(test)
        });
    }
}

/// A record from elsewhere must not pull this machine's files into the page.
fn console(name: &str, dir: &Path) -> Attachment {
    let is_inside = |part| matches!(part, Component::Normal(_));
    match Path::new(name).components().all(is_inside) {
        true => Attachment::of(name, &dir.join(name)),
        false => Attachment {
            name: name.to_owned(),
            source: Err("it is outside the record's directory".to_owned()),
        },
    }
}

/// Returns None for a test that was not started, and for a replayed log, which has no start time.
fn rerun(test: &TestResult) -> Option<String> {
    if test.started.is_none() || !test.was_started {
        return None;
    }
    let id = test.id.clone().with_instance(test.instance_in_path);
    let command = RerunCommand {
        path: &test.path,
        // Build directories that would share a name are named by their paths, which are no scenarios.
        test: (id.name() != test.path).then_some(&id),
        ..RerunCommand::default()
    };
    let program = "ztest-runner".to_owned();
    let mut of_cases = test.cases.iter().filter_map(|case| case.rerun.as_deref());
    Some(
        command.line(&Via::CommandLine { program })
            + of_cases.find_map(left_out_note).unwrap_or(""),
    )
}
