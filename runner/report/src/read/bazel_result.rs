//! One attempt at a Bazel test: its files, and what Bazel said of it.

use std::path::Path;
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;
use ztest_core::id::Subject;
use ztest_core::record::{CaseResult, Failure, FailureKind, RECORD, Record, Status, TestResult};
use ztest_core::rerun::{RerunCommand, Via};
use ztest_core::text::dotted;

use super::{junit, record};
use crate::model::{self, Attachment, Attempt, BazelFacts, BazelStatus};
use crate::outcome::{Outcome, no_result};

const LOG: &str = "test.log";
const XML: &str = "test.xml";
/// How the only failure begins in the XML that Bazel writes for a test.
const GENERATED_FAILURE: &str = "exited with error";
const MAX_OUTPUTS: usize = 10_000;
/// How far the clock of a remote worker may be ahead of Bazel's.
const CLOCK_SKEW: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct BazelTestInfo<'a> {
    pub status: BazelStatus,
    pub is_cached: Option<bool>,
    pub strategy: &'a str,
    pub started: Option<SystemTime>,
    pub duration: Option<Duration>,
    /// Bazel left its files on a server.
    pub is_remote: bool,
    pub platform: Option<&'a str>,
}

impl BazelTestInfo<'_> {
    /// Makes the attempt for a result that has no files.
    pub fn only(&self, label: &str, entry: CaseResult) -> Attempt {
        self.add_to(label, Attempt::of_entry(entry))
    }

    fn add_to(&self, label: &str, attempt: Attempt) -> Attempt {
        let via = Via::Bazel {
            label: label.to_owned(),
            platform: self.platform.map(str::to_owned),
        };
        let command = RerunCommand {
            skips_cache: true,
            ..RerunCommand::default()
        };
        Attempt {
            started: self.started.or(attempt.started),
            duration: self.duration.unwrap_or(attempt.duration),
            has_wall_time: attempt.has_wall_time || self.is_cached.is_some(),
            bazel: Some(BazelFacts {
                status: self.status,
                is_cached: self.is_cached,
                strategy: self.strategy.to_owned(),
            }),
            rerun: (self.status != BazelStatus::Skipped).then(|| command.line(&via)),
            ..attempt
        }
    }
}

/// The files are `stem` with `.log`, `.xml` and `.outputs` added. None means that none was found.
pub fn read(label: &str, stem: Option<&Path>, info: &BazelTestInfo) -> Attempt {
    let mut notes = Vec::new();
    let mut files = match stem {
        Some(stem) => files_at(stem, &mut notes),
        None => absent_files(match info.is_remote {
            true => "it is on a remote server, and not in bazel-testlogs",
            false => "it is missing",
        }),
    };
    let recorded = recorded_tests(&files, &mut notes);
    let ended = info.started.zip(info.duration).map(|(at, took)| at + took);
    let started = match &recorded {
        Some(tests) => tests.iter().filter_map(model::started).max(),
        None => ended.and_then(|_| junit::started(files[1].source.as_ref().ok()?)),
    };
    let is_later =
        (started.zip(ended)).is_some_and(|(started, ended)| started > ended + CLOCK_SKEW);
    if is_later {
        files = absent_files("a later Bazel command has overwritten it");
    }
    let tests = match recorded {
        Some(tests) if !is_later => Ok(tests),
        _ => xml_tests(&files[1], label),
    };
    let mut test = tests.map_or_else(
        |why| TestResult {
            cases: vec![no_result(format!("cannot read {XML}: {why}"))],
            ..TestResult::default()
        },
        as_one_result,
    );
    notes.extend(reconcile(&mut test.cases, info));
    let console = test.console.as_deref();
    let console = files.iter().position(|file| Some(&*file.name) == console);
    let attempt = Attempt {
        console: console.or(Some(0)),
        files,
        notes,
        ..Attempt::of(test)
    };
    info.add_to(label, attempt)
}

fn absent_files(why: &str) -> Vec<Attachment> {
    Vec::from([LOG, XML].map(|name| Attachment {
        name: name.to_owned(),
        source: Err(why.to_owned()),
    }))
}

/// The log, the XML, and then the undeclared outputs, which Bazel 7 puts in a zip file.
fn files_at(stem: &Path, notes: &mut Vec<String>) -> Vec<Attachment> {
    let mut files = vec![
        Attachment::of(LOG, &stem.with_extension("log")),
        Attachment::of(XML, &stem.with_extension("xml")),
    ];
    let outputs = stem.with_extension("outputs");
    let entries = WalkDir::new(&outputs).sort_by_file_name().into_iter();
    let mut entries = entries.flatten().filter(|at| !at.file_type().is_dir());
    for entry in entries.by_ref().take(MAX_OUTPUTS) {
        let name = entry.path().strip_prefix(&outputs).unwrap_or(entry.path());
        let file = Attachment::of(&name.to_string_lossy(), entry.path());
        let zip = file.source.as_ref().ok().filter(|_| name == "outputs.zip");
        match zip.map(|zip| zip.members()) {
            Some(Ok(members)) => files.extend(members.into_iter().map(|(name, source)| {
                let source = Ok(source);
                Attachment { name, source }
            })),
            Some(Err(why)) => notes.push(format!("cannot read outputs.zip: {why}")),
            None => files.push(file),
        }
    }
    if entries.next().is_some() {
        notes.push(format!("only the first {MAX_OUTPUTS} outputs are listed"));
    }
    files
}

fn recorded_tests(files: &[Attachment], notes: &mut Vec<String>) -> Option<Vec<TestResult>> {
    let file = files.iter().find(|file| file.name == RECORD)?;
    let parsed = record::parse(file.source.as_ref().ok()?);
    let say = |why| notes.push(format!("cannot read {RECORD}, so {XML} is shown: {why}"));
    Some(with_errors_as_tests(&parsed.map_err(say).ok()?))
}

fn xml_tests(xml: &Attachment, label: &str) -> Result<Vec<TestResult>, String> {
    Ok(with_errors_as_tests(&junit::read_from(
        xml.source.as_ref()?,
        label,
    )?))
}

/// An error of the runner's is a failure of the Bazel target that ran it.
fn with_errors_as_tests(record: &Record) -> Vec<TestResult> {
    record
        .stored_tests()
        .map(|test| test.into_owned())
        .collect()
}

/// One Bazel target may run several tests. Each suite then gets its test's name as a prefix.
fn as_one_result(mut tests: Vec<TestResult>) -> TestResult {
    if tests.len() <= 1 {
        return tests.pop().unwrap_or_default();
    }
    let mut all = TestResult::default();
    for test in tests {
        all.was_started |= test.was_started;
        all.duration = all.duration.saturating_add(test.duration);
        all.cases.extend(test.cases.into_iter().map(|mut case| {
            case.suite = dotted(&[test.id.platform(), &test.id.label(), &case.suite]);
            case
        }));
    }
    all
}

/// Returns the entry that explains a status, or None for a pass.
pub fn entry_for(status: BazelStatus) -> Option<CaseResult> {
    let (kind, message) = match status {
        BazelStatus::Absent | BazelStatus::Passed | BazelStatus::Flaky => return None,
        BazelStatus::NoStatus | BazelStatus::Incomplete | BazelStatus::ToolHaltedBeforeTesting => {
            let reason = "Bazel stopped before this test had ended";
            return Some(CaseResult::not_run("", Subject::Run, reason));
        }
        BazelStatus::Timeout => (FailureKind::Timeout, "Bazel stopped it at its time limit"),
        BazelStatus::FailedToBuild => (FailureKind::Build, "Bazel says that it failed to build"),
        BazelStatus::RemoteFailure => (FailureKind::Bench, "Bazel's remote execution failed"),
        BazelStatus::Failed | BazelStatus::Skipped | BazelStatus::Unrecognized => (
            FailureKind::Exit,
            "Bazel says that it failed, but names no case",
        ),
    };
    Some(CaseResult::of_run(Failure::new(kind, message)))
}

/// Adds a failure that only Bazel saw to the cases. Returns a note if a case failed but Bazel passed
/// the test.
fn reconcile(cases: &mut Vec<CaseResult>, info: &BazelTestInfo) -> Option<String> {
    let has_failed = |case: &CaseResult| Outcome::of(case) < Outcome::NoResult;
    let Some(entry) = entry_for(info.status) else {
        let note = "Bazel took this for a pass, by its exit code, though a case failed";
        return (info.status == BazelStatus::Passed && cases.iter().any(has_failed))
            .then(|| note.to_owned());
    };
    let is_shown = cases.iter().any(|case| match info.status {
        BazelStatus::Failed => has_failed(case),
        _ => Outcome::of(case) == Outcome::of(&entry),
    });
    match &mut cases[..] {
        // If a test writes no XML, Bazel writes one that names only the exit code. Its status says
        // more.
        [only]
            if info.status != BazelStatus::Failed
                && only.status.reason().starts_with(GENERATED_FAILURE) =>
        {
            only.status = entry.status
        }
        [only] if matches!(entry.status, Status::NotRun { .. }) && !has_failed(only) => {
            *only = entry
        }
        _ if is_shown => {}
        _ => cases.push(entry),
    }
    None
}

/// Marks each failed attempt whose retry passed, or all of them if Bazel calls the target flaky.
/// `attempts` are in order.
pub fn mark_passed_on_retry(attempts: &mut [Attempt], is_target_flaky: bool) {
    let is_retry = |a: &Attempt, b: &Attempt| {
        (a.position.shard, a.position.run) == (b.position.shard, b.position.run)
    };
    for tries in attempts.chunk_by_mut(is_retry) {
        let has_passed = tries.last().is_some_and(|last| match last.bazel_status() {
            BazelStatus::Absent => !last.outcome().is_failure(),
            status => status == BazelStatus::Passed,
        });
        for attempt in tries {
            let has_failed =
                [BazelStatus::Failed, BazelStatus::Timeout].contains(&attempt.bazel_status());
            attempt.passed_on_retry = has_failed && (has_passed || is_target_flaky);
        }
    }
}
