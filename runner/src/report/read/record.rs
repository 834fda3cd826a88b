//! Our own records.

use std::io;
use std::path::{Component, Path};

use serde::Deserialize;

use crate::record::{FORMAT_VERSION, ImageResult, Record};
use crate::report::model::{Attachment, Attempt, Report};
use crate::report::rerun::left_out_note;
use crate::report::source::Source;
use crate::text::shell_line;

const MAX_BYTES: u64 = 1 << 30;

pub fn parse(source: &Source) -> io::Result<Record> {
    #[derive(Deserialize)]
    struct Head {
        format_version: u32,
    }
    let text = source.whole_text(MAX_BYTES)?;
    match serde_json::from_str::<Record>(&text) {
        Ok(record) if record.format_version <= FORMAT_VERSION => Ok(record),
        parsed => match serde_json::from_str::<Head>(&text)?.format_version {
            ..=FORMAT_VERSION => Ok(parsed?),
            version => Err(io::Error::other(format!(
                "it has format version {version}, which needs a newer ztest-runner"
            ))),
        },
    }
}

/// Its consoles are under `dir`.
pub fn add_record(report: &mut Report, record: Record, dir: &Path) {
    report.shards.extend(record.shard);
    report.has_empty_run |= record.images.is_empty();
    for image in record.images {
        let console = image.console.as_ref().map(|name| console(name, dir));
        let attempt = Attempt {
            console: console.as_ref().map(|_| 0),
            files: Vec::from_iter(console),
            rerun: rerun(&image),
            ..Attempt::of(image)
        };
        add_attempt(report, attempt);
    }
}

/// A failure of the runner itself, such as a wrong option, belongs to no target.
pub fn add_attempt(report: &mut Report, attempt: Attempt) {
    let image = &attempt.image;
    match &image.failures().collect::<Vec<_>>()[..] {
        &[failure] if image.cases.len() == 1 && is_the_runners(image, failure) => {
            report.problems.push(failure.clone())
        }
        _ => report.add_image(attempt),
    }
}

fn is_the_runners(image: &ImageResult, failure: &crate::record::Failure) -> bool {
    let runners = ImageResult::of_runner(failure.clone());
    (&runners.scenario, &runners.cases) == (&image.scenario, &image.cases)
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
fn rerun(image: &ImageResult) -> Option<String> {
    image.started.as_ref().filter(|_| image.was_started)?;
    let mut words = vec!["ztest-runner", "run", &image.path];
    for (option, value) in [
        ("--scenario", &image.scenario),
        ("--platform", &image.board),
    ] {
        if !value.is_empty() {
            words.extend([option, value]);
        }
    }
    let mut commands = image.cases.iter().filter_map(|case| case.rerun.as_deref());
    Some(shell_line(words) + commands.find_map(left_out_note).unwrap_or(""))
}
