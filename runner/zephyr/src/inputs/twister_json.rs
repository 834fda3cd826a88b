//! `twister.json` and `testplan.json`: which scenarios twister had, and how each went.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use ztest_core::error::Error;
use ztest_core::id::{TestId, without_test_path};
use ztest_core::record::{CaseResult, Failure, FailureKind, Status, TestResult};
use ztest_core::text::shortened;

use super::alt_config::AltConfig;
use super::build_log::build_failure;

pub const TWISTER_JSON: &str = "twister.json";
const MAX_LOG: usize = 32 * 1024;

#[derive(Deserialize)]
pub struct TwisterJson {
    #[serde(default)]
    pub(super) environment: Environment,
    pub(super) testsuites: Vec<Instance>,
}

#[derive(Default, Deserialize)]
pub(super) struct Environment {
    #[serde(default)]
    pub options: Options,
}

/// twister's command line.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    #[serde(flatten)]
    pub alt_config: AltConfig,
    pub enable_asan: bool,
    pub enable_lsan: bool,
}

/// A scenario on a platform.
#[derive(Deserialize)]
pub(super) struct Instance {
    /// The scenario, perhaps after the test's path.
    pub name: String,
    pub platform: String,
    pub arch: Option<String>,
    pub path: Option<PathBuf>,
    pub toolchain: Option<String>,
    pub run_id: Option<String>,
    pub status: Option<String>,
    pub reason: Option<String>,
    runnable: Option<bool>,
    dut: Option<String>,
    log: Option<String>,
    execution_time: Option<Seconds>,
    #[serde(default)]
    testcases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    identifier: String,
    status: Option<String>,
    reason: Option<String>,
    log: Option<String>,
    execution_time: Option<Seconds>,
}

/// twister writes its times as text, and once wrote numbers.
#[derive(Deserialize)]
#[serde(untagged)]
enum Seconds {
    Number(f64),
    Text(String),
}

fn duration(time: Option<&Seconds>) -> Duration {
    let seconds = match time {
        Some(Seconds::Number(seconds)) => *seconds,
        Some(Seconds::Text(text)) => text.parse().unwrap_or(0.0),
        None => 0.0,
    };
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// twister gives every failure the same status, so only its reason tells a failed build.
pub fn is_build_failure(reason: &str) -> bool {
    has_any(reason, &["build failure", "cmake", " overflow"])
        && !has_any(reason, &["stack overflow", "buffer overflow"])
}

fn has_any(reason: &str, words: &[&str]) -> bool {
    let reason = reason.to_lowercase();
    words.iter().any(|word| reason.contains(word))
}

/// Splits twister's name for a case, which is `suite.case` with or without the scenario before it.
pub fn suite_and_case<'a>(identifier: &'a str, scenario: &str) -> (&'a str, &'a str) {
    if identifier == scenario {
        return ("", identifier);
    }
    let after_scenario = identifier.strip_prefix(scenario);
    let rest = after_scenario.and_then(|rest| rest.strip_prefix('.'));
    let rest = rest.unwrap_or(identifier);
    rest.split_once('.').unwrap_or(("", rest))
}

impl TwisterJson {
    pub fn read(path: &Path) -> Result<Self, Error> {
        crate::json::read(path)
    }

    pub(super) fn unfiltered(&self) -> impl Iterator<Item = &Instance> {
        let is_filtered = |instance: &Instance| instance.status.as_deref() == Some("filtered");
        self.testsuites
            .iter()
            .filter(move |instance| !is_filtered(instance))
    }

    pub fn results(&self) -> impl Iterator<Item = TestResult> {
        self.unfiltered().map(Instance::result)
    }
}

impl Instance {
    pub fn scenario(&self) -> &str {
        without_test_path(&self.name)
    }

    /// Why the build failed or was given up. An image that such a build leaves is an earlier build's.
    pub fn build_problem(&self) -> Option<&str> {
        let reason = self.reason.as_deref()?;
        let about_run = [
            "device", "flash", "timeout", "console", "pytest", "mismatch",
        ];
        match self.status.as_deref()? {
            "error" if !has_any(reason, &about_run) => Some(reason),
            "error" | "failed" | "skipped" if is_build_failure(reason) => Some(reason),
            _ => None,
        }
    }

    fn status_of(&self, status: Option<&str>, reason: Option<&str>) -> Status {
        let reason = reason.or(self.reason.as_deref()).unwrap_or("").to_owned();
        let failed = |kind| {
            let message = if reason.is_empty() { "failed" } else { &reason };
            Status::Failed(Failure::new(kind, message))
        };
        match status.unwrap_or("None") {
            "passed" => Status::Passed,
            "skipped" | "filtered" if reason.starts_with("Quarantine") => {
                Status::Quarantined { reason }
            }
            "skipped" | "filtered" => Status::Skipped { reason },
            "not run" if self.runnable == Some(false) => Status::Skipped { reason },
            "not run" | "None" | "blocked" => Status::NotRun { reason },
            "error" => failed(FailureKind::Exit),
            // A status that a later twister adds is not known to be a pass.
            _ => failed(FailureKind::Assertion),
        }
    }

    fn case_results(&self, scenario: &str) -> Vec<CaseResult> {
        // Some versions list a case a second time, without a status.
        let has_status = |case: &&Case| case.status.as_deref().is_some_and(|it| it != "None");
        let cases = self.testcases.iter();
        let judged: HashSet<_> = cases
            .clone()
            .filter(has_status)
            .map(|case| &case.identifier)
            .collect();
        let result = |case: &Case| {
            let (suite, name) = suite_and_case(&case.identifier, scenario);
            let status = self.status_of(case.status.as_deref(), case.reason.as_deref());
            let mut result = CaseResult::new(suite, name, status);
            result.duration = duration(case.execution_time.as_ref());
            if result.failure().is_some() {
                result.output = shortened_log(case.log.as_ref().or(self.log.as_ref()));
            }
            result
        };
        cases
            .filter(|case| has_status(case) || !judged.contains(&case.identifier))
            .map(result)
            .collect()
    }

    fn result(&self) -> TestResult {
        let scenario = self.scenario();
        let mut cases = self.case_results(scenario);
        let mut status = self.status_of(self.status.as_deref(), None);
        let mut was_started = matches!(status, Status::Passed | Status::Failed(_));
        if let (Status::Failed(_), Some(reason)) = (&status, self.build_problem()) {
            status = Status::Failed(build_failure(self.log.as_deref().unwrap_or(""), reason));
            was_started = false;
            for case in &mut cases {
                *case = CaseResult::not_run(&case.suite, case.name.clone(), "the build failed");
            }
        }
        // A scenario can fail although all of its cases passed, for example by a wrong run id.
        if let Status::Failed(failure) = &status
            && cases.iter().all(|case| case.failure().is_none())
        {
            cases.push(CaseResult {
                output: shortened_log(self.log.as_ref()),
                ..CaseResult::of_run(failure.clone())
            });
        }
        if cases.is_empty() {
            cases.push(CaseResult::new("", scenario, status));
        }
        TestResult {
            id: TestId::new(&self.platform, scenario),
            board_id: self.dut.clone(),
            was_started,
            duration: duration(self.execution_time.as_ref()),
            cases,
            ..TestResult::default()
        }
    }
}

fn shortened_log(log: Option<&String>) -> String {
    log.map_or(String::new(), |log| shortened(log, MAX_LOG).into_owned())
}
