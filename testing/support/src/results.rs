//! Writes results as the runner and Bazel leave them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use ztest_core::id::TestId;
use ztest_core::record::{CaseResult, Failure, FailureKind, Record, Status, TestResult};
use ztest_report::junit;

pub const STARTED: &str = "2027-01-02T09:00:00.000Z";

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn passed(name: &str) -> CaseResult {
    CaseResult::new("suite", name, Status::Passed)
}

pub fn failed(name: &str, kind: FailureKind, message: &str) -> CaseResult {
    CaseResult::new("suite", name, Status::Failed(Failure::new(kind, message)))
}

pub fn record(scenario: &str, cases: Vec<CaseResult>) -> Record {
    Record {
        runner_version: "0.1.0".to_owned(),
        started: STARTED.to_owned(),
        tests: vec![TestResult {
            id: TestId::new("frdm", scenario),
            started: Some(STARTED.to_owned()),
            was_started: true,
            console: Some("consoles/1.log".to_owned()),
            cases,
            ..TestResult::default()
        }],
        ..Record::default()
    }
}

/// As `run --out` does.
pub fn write_out(dir: &Path, record: &Record, console: impl AsRef<[u8]>) {
    let json = serde_json::to_vec_pretty(record).unwrap();
    write(&dir.join("record.json"), json);
    write(&dir.join("consoles/1.log"), console);
}

pub fn xml_of(record: &Record) -> Vec<u8> {
    let mut xml = Vec::new();
    junit::write(record, &mut xml).unwrap();
    xml
}

/// One Bazel command for the one target `//pkg:test`: `bep.json`, and `bazel-testlogs` beside it.
pub struct Invocation {
    dir: PathBuf,
    shards: u32,
    runs: u32,
    pub events: Vec<Value>,
    /// What the files' addresses begin with.
    pub origin: String,
}

pub const LABEL: &str = "//pkg:test";

fn result_id([shard, run, attempt]: [u32; 3]) -> Value {
    json!({"testResult": {"label": LABEL, "shard": shard, "run": run, "attempt": attempt}})
}

impl Invocation {
    pub fn new(dir: &Path, shards: u32, runs: u32) -> Self {
        let of_shard = |shard| (1..=runs).map(move |run| result_id([shard, run, 1]));
        let events = vec![
            json!({"id": {"started": {}}, "started": {"workspaceDirectory": "/gone"}}),
            json!({
                "id": {"targetConfigured": {"label": LABEL}},
                "configured": {"testSize": "SMALL"},
            }),
            json!({
                "id": {"targetCompleted": {"label": LABEL}},
                "children": Vec::from_iter((1..=shards).flat_map(of_shard)),
                "completed": {"success": true},
            }),
        ];
        Self {
            dir: dir.to_owned(),
            shards,
            runs,
            events,
            origin: "file:///gone/testlogs".to_owned(),
        }
    }

    /// Adds the event of an attempt, with its log and XML. Returns their path without the ending.
    pub fn attempt(
        &mut self,
        at: [u32; 3],
        status: &str,
        is_last: bool,
        record: &Record,
    ) -> PathBuf {
        let [shard, run, attempt] = at;
        let part = match (self.shards, self.runs) {
            (1, 1) => String::new(),
            (1, runs) => format!("run_{run}_of_{runs}/"),
            (shards, 1) => format!("shard_{shard}_of_{shards}/"),
            (shards, runs) => format!("shard_{shard}_of_{shards}_run_{run}_of_{runs}/"),
        };
        let stem = match is_last {
            true => format!("pkg/test/{part}test"),
            false => format!("pkg/test/{part}test_attempts/attempt_{attempt}"),
        };
        self.events.push(json!({
            "id": result_id(at),
            "children": Vec::from_iter((!is_last).then(|| result_id([shard, run, attempt + 1]))),
            "testResult": {
                "status": status,
                "testAttemptStart": record.tests[0].started,
                "testAttemptDuration": "1.500s",
                "testActionOutput": [
                    {"name": "test.log", "uri": format!("{}/{stem}.log", self.origin)},
                ],
            },
        }));
        let stem = self.dir.join("bazel-testlogs").join(stem);
        write(&stem.with_extension("log"), format!("log of {at:?}\n"));
        write(&stem.with_extension("xml"), xml_of(record));
        stem
    }

    pub fn finish(mut self, summary: &str, exit_code: u8) {
        self.events.extend([
            json!({
                "id": {"testSummary": {"label": LABEL}},
                "testSummary": {"overallStatus": summary},
            }),
            json!({
                "id": {"buildFinished": {}},
                "finished": {"exitCode": {"name": "SOME_NAME", "code": exit_code}},
                "lastMessage": true,
            }),
        ]);
        self.stop();
    }

    /// As when Bazel is killed.
    pub fn stop(self) {
        let lines = self.events.iter().map(|event| format!("{event}\n"));
        write(&self.dir.join("bep.json"), String::from_iter(lines));
    }
}
