//! Ends `run` and `replay`: writes the result files and gives the exit code, even after an error.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Instant, SystemTime};

use tempfile::TempDir;
use ztest_core::error::{Error, ErrorKind};
use ztest_core::judge::interruption;
use ztest_core::record::{CONSOLES, Failure, RECORD, Record, RecordedShard, TestResult};
use ztest_core::withheld;
use ztest_device::bench::Bench;
use ztest_device::os::{in_thread, output_written, queue_output};
use ztest_report::files::{FileError, Kind, ResultFile, is_same_file};
use ztest_zephyr::temp::private_dir;

use super::bazel::Bazel;
use crate::cli::ReportingArgs;
use crate::run::{Context, Events, Options, Outputs, Stop};
use crate::terminal::Terminal;

/// What `run` or `replay` is given for its work.
pub struct Setup {
    pub terminal: Rc<Terminal>,
    pub stop: Stop,
    outputs: Outputs,
}

/// What `run` or `replay` returns from its work.
#[derive(Default)]
pub struct Results {
    pub tests: Vec<TestResult>,
    pub errors: Vec<Error>,
    pub shard: Option<RecordedShard>,
}

impl Setup {
    pub fn context(self, options: Options) -> Context {
        Context {
            options,
            outputs: self.outputs,
            bench: Bench::default(),
            stop: self.stop,
            events: Events::to(self.terminal),
        }
    }
}

/// Drops `--out` if it holds the record of `--rerun-failed`. A rerun that cannot start would
/// otherwise erase that record's failures.
pub fn spare_record(reporting: &mut ReportingArgs, rerun_failed: Option<&Path>) {
    if let Some(record) = rerun_failed {
        let holds_it = |out: &mut PathBuf| {
            is_same_file(out, record) || is_same_file(&out.join(RECORD), record)
        };
        reporting.out.take_if(holds_it);
    }
}

/// Runs `work`, writes its results, and returns the exit code. No result replaces one of `inputs`.
pub async fn report_on(
    reporting: &ReportingArgs,
    inputs: &[PathBuf],
    bazel: &Bazel,
    work: impl AsyncFnOnce(Setup) -> Result<Results, Error>,
) -> u8 {
    let (started, clock) = (SystemTime::now(), Instant::now());
    let terminal = Rc::new(Terminal::new(reporting.verbose).published(bazel.label.is_some()));
    let stop = match Stop::on_signals() {
        Ok(stop) => stop,
        Err(error) => {
            let error = Error::bench(format!("cannot listen for signals: {error}"));
            terminal.error(error);
            return ErrorKind::Bench.exit_code();
        }
    };
    queue_output();
    let mut files = Files::default();
    let outcome = match files.claim(reporting, inputs, bazel) {
        Ok(outputs) => {
            let (terminal, stop) = (terminal.clone(), stop.clone());
            work(Setup {
                terminal,
                stop,
                outputs,
            })
            .await
        }
        Err(error) => Err(error),
    };

    let has_run = outcome.is_ok();
    let results = outcome.unwrap_or_else(|error| Results {
        errors: vec![error],
        ..Results::default()
    });
    let mut record = Record {
        runner_version: env!("CARGO_PKG_VERSION").to_owned(),
        started: humantime::format_rfc3339_seconds(started).to_string(),
        duration: clock.elapsed(),
        signal: stop.signal(),
        shard: results.shard,
        tests: results.tests,
        errors: Vec::new(),
    };
    for error in results.errors {
        add_error(&mut record, error, &terminal);
    }
    if let Some(signal) = record.signal
        && record.failures().next().is_none()
    {
        add_error(&mut record, interruption(signal), &terminal);
    }
    withheld::hide_in_record(&mut record);
    files.write_all(&mut record, &stop, &terminal).await;
    if has_run {
        terminal.summary(&record);
    }
    bazel.end();
    drop(files);
    stop.wait_for_reader(output_written()).await;
    record.exit_code()
}

fn add_error(record: &mut Record, error: Error, terminal: &Terminal) {
    terminal.error(error.clone());
    let mut stored = Failure::from(error);
    withheld::hide_in_failure(&mut stored);
    record.errors.push(stored);
}

/// The result files that a run has claimed.
#[derive(Default)]
struct Files {
    claimed: Vec<ResultFile>,
    consoles: Consoles,
    /// Holds the consoles for the page, where there is no `--out`.
    scratch: Option<TempDir>,
}

/// Where the run keeps its raw consoles.
#[derive(Clone, Default)]
struct Consoles {
    dir: PathBuf,
    are_temporary: bool,
}

impl Files {
    fn claim(
        &mut self,
        reporting: &ReportingArgs,
        inputs: &[PathBuf],
        bazel: &Bazel,
    ) -> Result<Outputs, Error> {
        let out_dir = reporting.out.clone().or(bazel.outputs.clone());
        // Bazel's file is written even when the user asks for a second one.
        let own_xml = reporting
            .xml
            .as_ref()
            .filter(|xml| Some(*xml) != bazel.xml.as_ref());
        let wanted = [
            (Kind::Xml, bazel.xml.as_ref()),
            (Kind::Xml, own_xml),
            (Kind::Record, out_dir.as_ref()),
            (Kind::Page, reporting.html.as_ref()),
        ];
        let claimed = ResultFile::claim_all(wanted, inputs, &mut self.claimed);
        bazel.begin()?;
        claimed?;
        if reporting.html.is_some() && out_dir.is_none() {
            self.scratch = Some(scratch_dir()?);
        }
        let scratch = self.scratch.as_ref().map(|dir| dir.path().to_owned());
        let outputs = Outputs {
            has_record: out_dir.is_some(),
            coverage_dir: out_dir.as_ref().map(|dir| dir.join("coverage")),
            consoles_under: out_dir.or(scratch),
        };
        self.consoles = Consoles {
            dir: outputs.consoles_under.clone().unwrap_or_default(),
            are_temporary: self.scratch.is_some(),
        };
        Ok(outputs)
    }

    /// If a file cannot be written, the run fails.
    /// The earlier files are then rewritten to include that error.
    async fn write_all(&mut self, record: &mut Record, stop: &Stop, terminal: &Terminal) {
        let files = &mut self.claimed;
        // The XML comes last, as it may be a stream, which cannot be written again.
        files.reverse();
        files.sort_by_key(|file| (file.kind == Kind::Xml, file.kind == Kind::Page));
        let mut next = 0;
        while let Some(file) = files.get(next) {
            let written = if file.is_stream() {
                let writing = write_stream(file.clone(), record.clone(), self.consoles.clone());
                let written = stop.wait_for_reader(writing).await;
                written.unwrap_or_else(|| Err(file.abandoned()))
            } else {
                write(file, record, &self.consoles)
            };
            match written {
                Ok(()) if file.is_stream() => drop(files.remove(next)),
                Ok(()) => next += 1,
                Err(error) => {
                    file.withdraw();
                    let mut error = Error::from(error);
                    if file.is_stream()
                        && let Some(signal) = stop.signal()
                    {
                        record.signal = Some(signal);
                        error = interruption(signal).with_detail(error.message);
                    }
                    add_error(record, error, terminal);
                    files.remove(next);
                    next = 0;
                }
            }
        }
    }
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
    for test in &mut record.tests {
        test.console = None;
    }
    record
}

fn scratch_dir() -> Result<TempDir, Error> {
    let create = || {
        let dir = private_dir()?;
        std::fs::create_dir(dir.path().join(CONSOLES)).map(|()| dir)
    };
    create().map_err(|error: std::io::Error| {
        Error::usage(format!(
            "cannot make a temporary directory for the consoles: {error}"
        ))
        .with_hint("give --out")
    })
}
