//! Reads what earlier runs left: records, twister.json and JUnit XML.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::names::plain_label;
use crate::record::{CaseResult, FORMAT_VERSION, Failure, ImageResult, Record, Status};
use crate::report::files::RECORD;
use crate::report::read::junit;

const TWISTER_JSON: &str = "twister.json";
const MAX_DEPTH: usize = 32;

#[derive(Clone, Default)]
pub struct History {
    /// From records and twister.json, which have each image's wall time.
    pub timed: Vec<ImageResult>,
    /// From JUnit XML, which has the times of the cases alone.
    pub summed: Vec<ImageResult>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

impl History {
    pub fn without_notes(&self) -> Self {
        Self {
            notes: Vec::new(),
            ..self.clone()
        }
    }

    /// A path with nothing in it is no error, as a CI's first run has no history.
    pub fn read(paths: &[PathBuf], only_records: bool) -> Result<Self, Failure> {
        let mut history = Self::default();
        for path in paths {
            let known = history.files.len();
            match path.is_dir() {
                true => find_files(path, only_records, 0, &mut history.files),
                false => history.files.extend(path.exists().then(|| path.clone())),
            }
            if history.files.len() == known {
                let what = if only_records { "record" } else { "timings" };
                history
                    .notes
                    .push(format!("found no {what} at {}", path.display()));
            }
        }
        history.files.sort();
        history.files.dedup();
        for file in &history.files {
            let is_xml = file.extension().is_some_and(|ending| ending == "xml");
            match (is_xml, only_records) {
                (true, true) => {
                    return Err(Failure::usage(format!(
                        "{} is no record\nhint: give the directory that `run --out` wrote",
                        file.display()
                    )));
                }
                (true, false) => match read_xml(file) {
                    Ok(results) => history.summed.extend(results),
                    Err(failure) if paths.contains(file) => return Err(failure),
                    Err(failure) => history.notes.push(failure.message),
                },
                (false, _) if !only_records && is_twisters(file)? => {
                    history.timed.extend(read_twisters(file)?)
                }
                (false, _) => {
                    let record: Record = crate::json::read_versioned(file, FORMAT_VERSION)?;
                    history.timed.extend(record.images);
                }
            }
        }
        Ok(history)
    }
}

/// What lies beside and below a record or a twister.json only repeats it.
fn find_files(dir: &Path, only_records: bool, depth: usize, found: &mut Vec<PathBuf>) {
    let names = [RECORD]
        .into_iter()
        .chain((!only_records).then_some(TWISTER_JSON));
    if let Some(file) = names.map(|name| dir.join(name)).find(|file| file.is_file()) {
        return found.push(file);
    }
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && depth < MAX_DEPTH {
            find_files(&path, only_records, depth + 1, found);
        } else if !only_records && path.extension().is_some_and(|ending| ending == "xml") {
            found.push(path);
        }
    }
}

fn is_twisters(file: &Path) -> Result<bool, Failure> {
    #[derive(Deserialize)]
    struct Head {
        testsuites: Option<IgnoredAny>,
    }
    Ok(!file.ends_with(RECORD) && crate::json::read::<Head>(file)?.testsuites.is_some())
}

/// XML of other tools names no test, but its place in `bazel-testlogs` does.
fn read_xml(file: &Path) -> Result<Vec<ImageResult>, Failure> {
    let mut results = junit::read(file)?;
    for result in &mut results {
        if *result.scenario == *file.as_os_str() {
            result.scenario = label_of(file).unwrap_or_default();
        }
        result.scenario = plain_label(&result.scenario).to_owned();
    }
    Ok(results)
}

fn label_of(file: &Path) -> Option<String> {
    let parts = file.parent()?.iter().filter_map(|part| part.to_str());
    let is_repetition = |part: &&str| {
        *part == "test_attempts"
            || (part.starts_with("shard_") || part.starts_with("run_")) && part.contains("_of_")
    };
    let parts = parts.skip_while(|part| !part.ends_with("testlogs")).skip(1);
    let parts = Vec::from_iter(parts.filter(|part| !is_repetition(part)));
    let (name, package) = parts.split_last()?;
    Some(format!("//{}:{name}", package.join("/")))
}

#[derive(Deserialize)]
struct TwisterEntry {
    #[serde(alias = "identifier")]
    name: String,
    #[serde(default)]
    platform: String,
    status: Option<String>,
    /// Seconds, as text.
    #[serde(default)]
    execution_time: serde_json::Value,
    #[serde(default)]
    testcases: Vec<TwisterEntry>,
}

impl TwisterEntry {
    /// None if it did not run.
    fn duration(&self) -> Option<Duration> {
        let time = &self.execution_time;
        let seconds = time.as_f64().or_else(|| time.as_str()?.parse().ok())?;
        let has_run = matches!(self.status.as_deref(), Some("passed" | "failed"));
        Duration::try_from_secs_f64(seconds)
            .ok()
            .filter(|_| has_run)
    }
}

fn read_twisters(file: &Path) -> Result<Vec<ImageResult>, Failure> {
    #[derive(Deserialize)]
    struct Report {
        testsuites: Vec<TwisterEntry>,
    }
    let result = |entry: &TwisterEntry| {
        let scenario = entry.name.rsplit('/').next()?;
        let case = |case: &TwisterEntry| {
            let rest = case.name.strip_prefix(scenario)?.trim_start_matches('.');
            let (suite, name) = rest.split_once('.').unwrap_or(("", rest));
            Some(CaseResult {
                duration: case.duration().unwrap_or_default(),
                ..CaseResult::new(suite, name, Status::Passed)
            })
        };
        Some(ImageResult {
            board: entry.platform.clone(),
            scenario: scenario.to_owned(),
            was_started: true,
            duration: entry.duration()?,
            cases: entry.testcases.iter().filter_map(case).collect(),
            ..ImageResult::default()
        })
    };
    let report: Report = crate::json::read(file)?;
    Ok(report.testsuites.iter().filter_map(result).collect())
}
