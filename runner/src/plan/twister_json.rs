//! The durations in a twister.json, which has wall times where twister's XML has none.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use crate::record::{CaseResult, Failure, ImageResult, Status};

#[derive(Deserialize)]
struct Entry {
    #[serde(alias = "identifier")]
    name: String,
    #[serde(default)]
    platform: String,
    status: Option<String>,
    /// Seconds, as text.
    #[serde(default)]
    execution_time: serde_json::Value,
    #[serde(default)]
    testcases: Vec<Entry>,
}

impl Entry {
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

pub fn read(file: &Path) -> Result<Vec<ImageResult>, Failure> {
    #[derive(Deserialize)]
    struct Report {
        testsuites: Vec<Entry>,
    }
    let result = |entry: &Entry| {
        let scenario = entry.name.rsplit('/').next()?;
        let case = |case: &Entry| {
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
