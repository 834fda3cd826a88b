//! The way out of `run` and `replay`: the record, its files and the exit code, whatever happened.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Instant, SystemTime};

use clap::Args;
use tempfile::TempDir;

use super::bazel::Bazel;
use crate::bench::{Bench, fault};
use crate::judge::interruption;
use crate::os::{in_thread, output_written, private_dir, queue_output};
use crate::record::{FORMAT_VERSION, Failure, ImageResult, Record, RecordedShard};
use crate::report::files::{CONSOLES, FileError, Kind, ResultFile};
use crate::report::terminal::Terminal;
use crate::run::{Context, Options, Stop};
use crate::withheld;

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

/// What a command's work came to.
#[derive(Default)]
pub struct Results {
    pub images: Vec<ImageResult>,
    pub shard: Option<RecordedShard>,
}

/// Runs `work`, which is given a way to make its [`Context`], and returns the exit code.
pub async fn report_on(
    reporting: &Reporting,
    inputs: &[PathBuf],
    bazel: &Bazel,
    work: impl AsyncFnOnce(Context) -> Result<Results, Failure>,
) -> u8 {
    let (started, clock) = (SystemTime::now(), Instant::now());
    let terminal = Rc::new(Terminal::new(reporting.verbose).published(bazel.label.is_some()));
    let stop = match Stop::on_signals() {
        Ok(stop) => stop,
        Err(error) => {
            let failure = fault(format!("cannot listen for signals: {error}"));
            terminal.error(&failure);
            return failure.kind.exit_code();
        }
    };
    queue_output();
    let out_dir = reporting.out.clone().or(bazel.outputs.clone());
    let (mut files, mut signal, mut scratch) = (Vec::new(), None, None);
    let outcome = async {
        // Bazel's file is written even when the user asks for a second one.
        let own_xml = reporting
            .xml
            .as_ref()
            .filter(|_| reporting.xml != bazel.xml);
        let outputs = [
            (Kind::Xml, bazel.xml.as_ref()),
            (Kind::Xml, own_xml),
            (Kind::Record, out_dir.as_ref()),
            (Kind::Page, reporting.html.as_ref()),
        ];
        let claimed = ResultFile::claim_all(outputs, inputs, &mut files);
        bazel.begin()?;
        claimed?;
        // The page shows the consoles, which have to be kept somewhere until then.
        scratch = (reporting.html.is_some() && out_dir.is_none())
            .then(scratch_dir)
            .transpose()?;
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
        shard: None,
        images: Vec::new(),
    };
    let fail = |record: &mut Record, mut failure: Failure| {
        terminal.error(&failure);
        withheld::hide_in_failure(&mut failure);
        record.images.push(ImageResult::of_runner(failure));
    };
    match outcome {
        Ok(results) => (record.images, record.shard) = (results.images, results.shard),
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
    withheld::hide_in_record(&mut record);
    let consoles = Consoles {
        dir: (out_dir.as_deref())
            .or(scratch.as_ref().map(TempDir::path))
            .unwrap_or(Path::new(""))
            .to_owned(),
        are_temporary: scratch.is_some(),
    };
    // The XML comes last, as it may be a stream, which cannot be written again.
    files.reverse();
    files.sort_by_key(|file| (file.kind == Kind::Xml, file.kind == Kind::Page));
    // A file that cannot be written fails the run, which those before it then have to say too.
    let mut next = 0;
    while let Some(file) = files.get(next) {
        let written = if file.is_stream() {
            let writing = write_stream(file.clone(), record.clone(), consoles.clone());
            let written = stop.wait_for_reader(writing).await;
            written.unwrap_or_else(|| Err(file.abandoned()))
        } else {
            write(file, &record, &consoles)
        };
        match written {
            Ok(()) if file.is_stream() => drop(files.remove(next)),
            Ok(()) => next += 1,
            Err(error) => {
                file.withdraw();
                let mut failure = Failure::from(error);
                if file.is_stream()
                    && let Some(signal) = stop.signal()
                {
                    record.signal = Some(signal);
                    failure = interruption(signal).with_detail(failure.message);
                }
                fail(&mut record, failure);
                files.remove(next);
                next = 0;
            }
        }
    }
    if has_run {
        terminal.summary(&record);
    }
    bazel.end();
    drop(scratch);
    stop.wait_for_reader(output_written()).await;
    record.exit_code()
}

/// Where the run has kept its raw consoles.
#[derive(Clone)]
struct Consoles {
    dir: PathBuf,
    are_temporary: bool,
}

fn write(file: &ResultFile, record: &Record, consoles: &Consoles) -> Result<(), FileError> {
    match file.kind {
        Kind::Record => file.write_json(record),
        Kind::Page => file.write_html(record, &consoles.dir),
        _ if consoles.are_temporary => file.write_xml(&without_consoles(record)),
        _ => file.write_xml(record),
    }
}

async fn write_stream(
    file: ResultFile,
    record: Record,
    consoles: Consoles,
) -> Result<(), FileError> {
    if file.is_descriptor() {
        output_written().await;
    }
    in_thread(move || write(&file, &record, &consoles)).await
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
        let dir = private_dir()?;
        std::fs::create_dir(dir.path().join(CONSOLES)).map(|()| dir)
    };
    create().map_err(|error: std::io::Error| {
        Failure::usage(format!(
            "cannot make a temporary directory for the consoles: {error}\nhint: give --out"
        ))
    })
}
