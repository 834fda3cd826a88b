//! The way out of `run` and `replay`: the record, its files and the exit code, whatever happened.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Instant, SystemTime};

use clap::Args;
use tempfile::TempDir;

use super::bazel::Bazel;
use crate::bench::Bench;
use crate::judge::interruption;
use crate::record::{FORMAT_VERSION, Failure, FailureKind, ImageResult, Record};
use crate::report::files::{CONSOLES, ResultFile};
use crate::report::terminal::Terminal;
use crate::run::{Context, Options, Stop};

#[derive(Args, Default)]
#[command(next_help_heading = "Results")]
pub struct Reporting {
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub xml: Option<PathBuf>,
    /// Write the results as one page that opens without a server
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write the run's record and the raw consoles into this directory
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Show the console as it comes
    #[arg(long, short)]
    pub verbose: bool,
}

enum Format {
    Record,
    Page,
    Xml,
}

/// Runs `work`, which is given a way to make its [`Context`], and returns the exit code.
pub async fn report_on(
    reporting: &Reporting,
    inputs: &[PathBuf],
    bazel: &Bazel,
    work: impl AsyncFnOnce(Context) -> Result<Vec<ImageResult>, Failure>,
) -> u8 {
    let (started, clock) = (SystemTime::now(), Instant::now());
    let terminal = Rc::new(Terminal::new(reporting.verbose));
    let out_dir = reporting.out.clone().or(bazel.outputs.clone());
    let (mut xml, mut json, mut signal) = (None, None, None);
    let (mut page, mut scratch) = (None, None);
    let outcome = async {
        let stop = Stop::on_signals().map_err(|error| {
            Failure::new(
                FailureKind::Bench,
                format!("cannot listen for signals: {error}"),
            )
        })?;
        // Bazel's file is written even when the user asks for a second one.
        let paths = bazel.xml.iter().chain(
            reporting
                .xml
                .as_ref()
                .filter(|path| Some(*path) != bazel.xml.as_ref()),
        );
        for path in paths {
            xml.get_or_insert_with(Vec::new)
                .push(ResultFile::xml(path, inputs)?);
        }
        bazel.begin()?;
        json = out_dir
            .as_ref()
            .map(|dir| ResultFile::record(dir, inputs))
            .transpose()?;
        if let Some(path) = &reporting.html {
            let file = ResultFile::html(path, inputs)?;
            let mut others = xml.iter().flatten().chain(&json);
            others.try_for_each(|other| file.check_apart_from(other))?;
            page = Some(file);
            // The page shows the consoles, which have to be kept somewhere until then.
            scratch = out_dir.is_none().then(scratch_dir).transpose()?;
        }
        let options = Options {
            out_dir: out_dir
                .clone()
                .or(scratch.as_ref().map(|dir| dir.path().to_owned())),
            coverage_dir: out_dir.as_ref().map(|dir| dir.join("coverage")),
            ..Options::default()
        };
        let images = work(Context {
            options,
            bench: Bench::default(),
            stop: stop.clone(),
            terminal: terminal.clone(),
        })
        .await;
        signal = stop.signal();
        images
    }
    .await;

    let has_run = outcome.is_ok();
    let mut record = Record {
        format_version: FORMAT_VERSION,
        runner_version: env!("CARGO_PKG_VERSION").to_owned(),
        started: humantime::format_rfc3339_seconds(started).to_string(),
        duration: clock.elapsed(),
        signal,
        images: Vec::new(),
    };
    let fail = |record: &mut Record, failure: Failure| {
        terminal.error(&failure);
        record.images.push(ImageResult::of_runner(failure));
    };
    match outcome {
        Ok(images) => record.images = images,
        Err(failure) => fail(&mut record, failure),
    }
    if let Some(signal) = signal.filter(|_| {
        record
            .images
            .iter()
            .all(|image| image.failures().next().is_none())
    }) {
        fail(&mut record, interruption(signal));
    }
    let scratch = scratch.as_ref().map(TempDir::path);
    let mut files = Vec::from_iter(
        (json.map(|file| (file, Format::Record)).into_iter())
            .chain(page.map(|file| (file, Format::Page)))
            .chain(
                xml.into_iter()
                    .flatten()
                    .rev()
                    .map(|file| (file, Format::Xml)),
            ),
    );
    // A file that cannot be written fails the run, which those before it then have to say too.
    let mut next = 0;
    while let Some((file, format)) = files.get(next) {
        let written = match format {
            Format::Record => file.write_json(&record),
            Format::Page => file.write_html(
                &record,
                out_dir.as_deref().or(scratch).unwrap_or("".as_ref()),
            ),
            Format::Xml if scratch.is_some() => file.write_xml(&without_consoles(&record)),
            Format::Xml => file.write_xml(&record),
        };
        match written {
            Ok(()) if file.is_stream() => drop(files.remove(next)),
            Ok(()) => next += 1,
            Err(error) => {
                file.withdraw();
                fail(&mut record, error.into());
                files.remove(next);
                next = 0;
            }
        }
    }
    if has_run {
        terminal.summary(&record);
    }
    bazel.end();
    record.exit_code()
}

fn without_consoles(record: &Record) -> Record {
    let mut record = record.clone();
    record
        .images
        .iter_mut()
        .for_each(|image| image.console = None);
    record
}

fn scratch_dir() -> Result<TempDir, Failure> {
    let create = || {
        let dir = TempDir::with_prefix("ztest-runner-")?;
        std::fs::create_dir(dir.path().join(CONSOLES)).map(|()| dir)
    };
    create().map_err(|error: std::io::Error| {
        Failure::usage(format!(
            "cannot make a temporary directory for the consoles: {error}\nhint: give --out"
        ))
    })
}
