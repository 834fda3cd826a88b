//! Our own records.

use std::io;
use std::path::{Component, Path};

use ztest_core::error::Error;
use ztest_core::record::{FORMAT_VERSION, Record, TestResult};
use ztest_core::text::{decoded, shell_line};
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
        report.add_image(Attempt {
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

/// A replayed log has no start, and nothing to run.
fn rerun(image: &TestResult) -> Option<String> {
    if image.started.is_none() || !image.was_started {
        return None;
    }
    let mut words = vec!["ztest-runner", "run", &image.path];
    let label = image.id.label();
    for (option, value) in [("--scenario", &*label), ("--platform", image.id.platform())] {
        if !value.is_empty() {
            words.extend([option, value]);
        }
    }
    let mut commands = image.cases.iter().filter_map(|case| case.rerun.as_deref());
    Some(shell_line(words) + commands.find_map(left_out_note).unwrap_or(""))
}
