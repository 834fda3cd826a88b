//! JUnit XML from any tool, as the results that a record holds.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use indexmap::IndexMap;
use regex::Regex;
use ztest_core::error::Error;
use ztest_core::id::{Subject, TestId, without_test_path};
use ztest_core::record::{
    CaseResult, EarlierFailure, Failure, FailureKind, Record, RecordedShard, Status, TestResult,
};
use ztest_core::text::decoded;
use ztest_zephyr::file::XML;
use ztest_zephyr::inputs::build_log::build_failure;
use ztest_zephyr::inputs::twister_json::{is_build_failure, suite_and_case};

use super::unreadable;
use super::xml::{self, Element};
use crate::junit::{NOT_RUN, QUARANTINED, RERUN, SHARD, paragraphs};
use crate::source::Source;

const FAILURES: &[&str] = &["failure", "error"];
const EARLIER_FAILURES: &[&str] = &["flakyFailure", "flakyError", "rerunFailure", "rerunError"];

/// One result for each platform and scenario. Only our XML and twister's name those: in any other,
/// the platform is empty and the scenario is named after the file.
pub fn read(path: &Path) -> Result<Record, Error> {
    let source = Source::file(path).map_err(|why| unreadable(path, why))?;
    // The rest of an absolute path would differ from machine to machine.
    let kept = if path.is_absolute() { 2 } else { usize::MAX };
    let name = PathBuf::from_iter(path.iter().skip(path.iter().count().saturating_sub(kept)));
    read_from(&source, &name.to_string_lossy()).map_err(|why| unreadable(path, why))
}

pub(super) fn read_from(source: &Source, scenario: &str) -> Result<Record, String> {
    let bytes = source.whole(XML).map_err(|why| why.to_string())?;
    let root = xml::parse(&decoded(&bytes))?;
    if !["testsuites", "testsuite"].contains(&root.name.as_str()) {
        return Err(format!("it is not JUnit XML: its root is <{}>", root.name));
    }
    let mut tests = Tests {
        unnamed_scenario: scenario,
        found: IndexMap::new(),
        shard: None,
    };
    tests.add_suite(&root)?;
    let mut record = Record {
        shard: tests.shard,
        ..Record::default()
    };
    for test in tests.found.into_values() {
        record.add_stored(test);
    }
    Ok(record)
}

/// Returns the start time only if the timestamp is marked as UTC, as ours is. Most tools write their
/// local time.
pub(super) fn started(source: &Source) -> Option<SystemTime> {
    static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"<testsuites?\s[^<>]*\btimestamp="([^"]*Z)""#).expect("a valid pattern")
    });
    humantime::parse_rfc3339(&TIMESTAMP.captures(&source.text(4096).ok()?)?[1]).ok()
}

struct Tests<'a> {
    unnamed_scenario: &'a str,
    found: IndexMap<TestId, TestResult>,
    shard: Option<RecordedShard>,
}

/// A case's platform, scenario, suite and name.
type Identity<'a> = [&'a str; 4];

impl Tests<'_> {
    /// Returns whether anything in it failed.
    fn add_suite(&mut self, suite: &Element) -> Result<bool, String> {
        let mut has_failed = false;
        for inner in suite.children_named(&["testsuites", "testsuite"]) {
            has_failed |= self.add_suite(inner)?;
        }
        let properties = Properties::of(suite);
        if let Some(shard) = properties.get(SHARD) {
            // Another tool may have a property of that name.
            self.shard = serde_json::from_str(shard).ok().or(self.shard.take());
        }
        let elements = Vec::from_iter(suite.children_named(&["testcase"]));
        for (element, duration) in elements.iter().zip(durations(suite, &elements)?) {
            let [platform, scenario, suite_name, name] = identity(suite, &properties, element);
            let case = CaseResult {
                duration,
                ..case(element, suite_name, name)
            };
            has_failed |= case.failure().is_some();
            if !platform.is_empty() && is_twisters_build_failure(element) {
                self.add_unbuilt(platform, scenario, &properties, case);
            } else {
                self.add_case(platform, scenario, &properties, case);
            }
        }
        // A failure that no case carries must not be lost.
        let is_counted = |total| suite.attribute(total).parse().is_ok_and(|n: u64| n > 0);
        let own = suite.children_named(FAILURES).next().map(failure);
        let counted =
            (!has_failed && (is_counted("failures") || is_counted("errors"))).then(|| {
                let message = "the suite's totals count a failure that none of its cases has";
                Failure::new(FailureKind::Incomplete, message)
            });
        let Some(failure) = own.or(counted) else {
            return Ok(has_failed);
        };
        let entry = CaseResult::new(
            suite.attribute("name"),
            Subject::Suite,
            Status::Failed(failure),
        );
        self.add_case("", "", &properties, entry);
        Ok(true)
    }

    /// twister repeats a failed build, with its log, in each of the scenario's cases.
    fn add_unbuilt(
        &mut self,
        platform: &str,
        scenario: &str,
        properties: &Properties,
        case: CaseResult,
    ) {
        let not_run = CaseResult::not_run(&case.suite, case.name.clone(), "the build failed");
        let test = self.add_case(platform, scenario, properties, not_run);
        if test.failures().next().is_none() {
            let failure = build_failure(&case.output, case.status.reason());
            test.cases.insert(
                0,
                CaseResult {
                    output: case.output,
                    ..CaseResult::of_run(failure)
                },
            );
        }
    }

    fn add_case(
        &mut self,
        platform: &str,
        scenario: &str,
        properties: &Properties,
        case: CaseResult,
    ) -> &mut TestResult {
        let scenario = match scenario {
            "" => self.unnamed_scenario,
            named => named,
        };
        let property = |name| properties.get(name).map(str::to_owned);
        let test = self.found.entry(TestId::new(platform, scenario));
        let test = test.or_insert_with_key(|id| TestResult {
            id: id.clone(),
            fingerprint: property("image_fingerprint"),
            sha256: property("image_sha256"),
            board_id: property("board_id"),
            ..TestResult::default()
        });
        // Another tool's case that skips itself has run, but twister also skips what it only built.
        test.was_started |=
            platform.is_empty() || matches!(case.status, Status::Passed | Status::Failed(_));
        test.duration = test.duration.saturating_add(case.duration);
        test.cases.push(case);
        test
    }
}

struct Properties<'a>(Vec<&'a Element>);

impl<'a> Properties<'a> {
    fn of(suite: &'a Element) -> Self {
        let lists = suite.children_named(&["properties"]);
        Self(lists.flat_map(|list| &list.children).collect())
    }

    fn get(&self, name: &str) -> Option<&'a str> {
        let found = self.0.iter().find(|item| item.attribute("name") == name);
        found.map(|property| property.attribute("value"))
    }
}

fn after<'a>(text: &'a str, prefix: &str, separator: char) -> Option<&'a str> {
    text.strip_prefix(prefix)?.strip_prefix(separator)
}

/// twister.xml has one entry for a whole scenario.
fn is_twisters_scenario(suite: &Element, case: &Element) -> bool {
    after(case.attribute("classname"), suite.attribute("name"), ':') == Some(case.attribute("name"))
}

/// twister gives every failure the same type, so only its reason tells.
fn is_twisters_build_failure(case: &Element) -> bool {
    case.children_named(FAILURES).any(|failure| {
        failure.attribute("type") == "failure" && is_build_failure(failure.attribute("message"))
    })
}

fn identity<'a>(
    suite: &'a Element,
    properties: &Properties<'a>,
    case: &'a Element,
) -> Identity<'a> {
    let (title, name) = (suite.attribute("name"), case.attribute("name"));
    let class = match case.attribute("classname") {
        "" if title != name => title,
        class => class,
    };
    if let Some(scenario) = properties.get("scenario") {
        let platform = properties.get("board").unwrap_or("");
        let rest = after(class, platform, '.').unwrap_or(class);
        let suite = after(rest, scenario, '.').unwrap_or(if rest == scenario { "" } else { rest });
        return [platform, scenario, suite, name];
    }
    if is_twisters_scenario(suite, case) {
        return [title, without_test_path(name), "", without_test_path(name)];
    }
    // twister's other reports have a suite for each scenario, or for each platform.
    let (platform, scenario) = match properties.get("platform") {
        Some(platform) => (platform, without_test_path(title)),
        None => (title, class),
    };
    let names_its_scenario =
        after(name, scenario, '.').is_some() || name == scenario && name.contains('.');
    let is_twisters = properties.get("version").is_some()
        && (names_its_scenario || properties.get("platform").is_some());
    if !is_twisters {
        return ["", "", class, name];
    }
    let (suite, name) = suite_and_case(name, scenario);
    [platform, scenario, suite, name]
}

fn duration(element: &Element) -> Result<Duration, String> {
    let seconds = match element.attribute("time").trim() {
        "" => Some(0.0),
        // A clock that was set back gives a negative time.
        text => text.parse().ok().map(|seconds: f64| seconds.max(0.0)),
    };
    let seconds = seconds.filter(|seconds| *seconds < 1e9);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| {
        let (name, time) = (element.attribute("name"), element.attribute("time"));
        format!("the time of `{name}` is `{time}`, not a number of seconds such as 1234.5")
    })
}

fn durations(suite: &Element, cases: &[&Element]) -> Result<Vec<Duration>, String> {
    let mut times = Result::<Vec<_>, _>::from_iter(cases.iter().map(|case| duration(case)))?;
    // twister.xml gives each scenario the running total of its platform.
    if cases.len() > 1
        && cases.iter().all(|case| is_twisters_scenario(suite, case))
        && times.iter().max() == Some(&duration(suite)?)
    {
        let mut total = Duration::ZERO;
        for time in &mut times {
            (*time, total) = (time.saturating_sub(total), total.max(*time));
        }
    }
    Ok(times)
}

fn failure(element: &Element) -> Failure {
    let kind = element.attribute("type").into();
    let kind = serde_json::from_value(serde_json::Value::String(kind)).unwrap_or(
        match element.name.to_lowercase().ends_with("failure") {
            true => FailureKind::Assertion,
            false => FailureKind::Exit,
        },
    );
    let texts = [element.attribute("message"), &element.text, &element.name];
    let said = texts
        .map(str::trim)
        .into_iter()
        .find(|text| !text.is_empty());
    Failure::new(kind, said.unwrap_or("").lines().next().unwrap_or(""))
}

/// What the element and those inside it say beyond the one line of `failure`.
fn full_text(element: &Element) -> String {
    let inner = element.children.iter().map(|child| child.text.as_str());
    let mut texts = Vec::from_iter(inner.chain([element.text.as_str()]).map(trimmed));
    let message = element.attribute("message").trim();
    if message.contains('\n') && !element.text.contains(message) {
        texts.insert(0, message);
    }
    paragraphs(&texts)
}

fn trimmed(text: &str) -> &str {
    text.trim_end().trim_start_matches(['\r', '\n'])
}

fn case(element: &Element, suite: &str, name: &str) -> CaseResult {
    let texts = element.children_named(&["failure", "error", "system-out", "system-err"]);
    let texts = Vec::from_iter(texts.map(full_text));
    let text = paragraphs(&Vec::from_iter(texts.iter().map(String::as_str)));
    let (before, last_line) = text.rsplit_once('\n').unwrap_or(("", &text));
    let rerun = last_line.strip_prefix(RERUN);
    let earlier = |element| EarlierFailure {
        failure: failure(element),
        output: full_text(element),
        board_id: None,
    };
    CaseResult {
        output: rerun.map_or(&*text, |_| before.trim_end()).to_owned(),
        rerun: rerun.map(str::to_owned),
        earlier_failures: Vec::from_iter(element.children_named(EARLIER_FAILURES).map(earlier)),
        ..CaseResult::new(suite, name, status(element))
    }
}

fn status_by_attribute(status: &str) -> Status {
    match status.trim().to_lowercase().as_str() {
        "" | "run" | "pass" | "passed" | "ok" | "success" | "completed" => Status::Passed,
        "notrun" | "disabled" | "skip" | "skipped" | "ignored" => Status::Skipped {
            reason: "disabled".to_owned(),
        },
        "fail" | "failed" | "error" => Status::Failed(Failure::new(FailureKind::Exit, "failed")),
        _ => Status::Failed(Failure::new(
            FailureKind::Incomplete,
            format!("its status is `{status}`, which is not known to be a pass"),
        )),
    }
}

fn status(case: &Element) -> Status {
    if let Some(element) = case.children_named(FAILURES).next() {
        return Status::Failed(failure(element));
    }
    let Some(skipped) = case.children_named(&["skipped"]).next() else {
        return status_by_attribute(case.attribute("status"));
    };
    let message = match skipped.attribute("message") {
        "" => skipped.text.trim(),
        message => message.trim(),
    };
    // CTest fails a test that it could not start, and writes it as skipped.
    let is_ctests_own_skip =
        message.starts_with("SKIP_") || message.eq_ignore_ascii_case("disabled");
    if case.attribute("status") == "notrun" && !message.is_empty() && !is_ctests_own_skip {
        return Status::Failed(Failure::new(FailureKind::Incomplete, message));
    }
    let reason = |prefix| message.strip_prefix(prefix).map(str::to_owned);
    match (reason(NOT_RUN), reason(QUARANTINED), message.to_owned()) {
        (Some(reason), ..) => Status::NotRun { reason },
        (_, Some(reason), _) => Status::Quarantined { reason },
        (.., reason) if skipped.attribute("type") == "untested" => Status::NotRun { reason },
        (.., reason) => Status::Skipped { reason },
    }
}
