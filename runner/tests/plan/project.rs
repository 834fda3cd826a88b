//! A directory with images in it, in which the real program is run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use test_support::firmware::Firmware;
use test_support::runner::{Outcome, Runner};
use ztest_plan::PlanFile;

pub const IMAGES: &str = "crc motor radio";
pub const ALL_CASES: &str = "crc16.test_empty crc16.test_known crc32.test_empty drive.test_brake \
                             drive.test_stall link.test_pair";

/// With cases written `suite.name`.
pub fn firmware(name: &str, cases: &str) -> Firmware {
    let (mut code, mut last_suite) = (String::new(), "");
    for (suite, case) in cases.split(' ').filter_map(|case| case.split_once('.')) {
        if std::mem::replace(&mut last_suite, suite) != suite {
            code += &format!("ZTEST_SUITE({suite}, NULL, NULL, NULL, NULL, NULL);\n");
        }
        code += &format!("ZTEST({suite}, {case}) {{}}\n");
    }
    Firmware::from_code(name, &code)
}

pub struct Project(TempDir);

impl Project {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With [`IMAGES`], which hold [`ALL_CASES`].
    pub fn new() -> Self {
        let project = Self::empty();
        project.add(
            "crc",
            firmware("crc", "crc16.test_empty crc16.test_known crc32.test_empty"),
        );
        project.add(
            "motor",
            firmware("motor", "drive.test_brake drive.test_stall"),
        );
        project.add("radio", firmware("radio", "link.test_pair"));
        project
    }

    pub fn add(&self, name: &str, firmware: Firmware) {
        self.shell(&format!(
            "rm -rf {name}; cp -r '{}' {name}",
            firmware.build().display()
        ));
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn shell(&self, line: &str) {
        let output = Command::new("sh")
            .args(["-ec", line])
            .current_dir(&self.0)
            .output()
            .unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Runner {
        let words = shlex::split(line).unwrap();
        let mut runner = Runner::of(env!("CARGO_BIN_EXE_ztest-runner"), &words[0]);
        runner.command.args(&words[1..]).current_dir(&self.0);
        runner
    }

    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> Outcome {
        let outcome = self.command(line).finish();
        assert_eq!(outcome.code, Some(code), "{line}:\n{}", outcome.said);
        outcome
    }

    /// Writes `plan.json`.
    #[track_caller]
    pub fn plan(&self, arguments: &str) -> PlanFile {
        self.exits(0, &format!("plan --out plan.json {arguments}"));
        self.planned()
    }

    pub fn planned(&self) -> PlanFile {
        serde_json::from_slice(&std::fs::read(self.path("plan.json")).unwrap()).unwrap()
    }

    /// The cases that `plan` chooses among [`IMAGES`].
    #[track_caller]
    pub fn chosen(&self, arguments: &str) -> String {
        planned_cases(&self.plan(&format!("{IMAGES} {arguments}")))
    }

    /// The cases with a result in these `--out` directories, sorted, each as often as it has one.
    pub fn cases_run(&self, dirs: &[&str]) -> String {
        let mut names = Vec::new();
        for dir in dirs {
            let record: ztest_core::record::Record =
                serde_json::from_str(&self.read(&format!("{dir}/record.json"))).unwrap();
            let cases = record.tests.iter().flat_map(|image| &image.cases);
            names.extend(cases.map(|case| case.full_name()));
        }
        names.sort();
        names.join(" ")
    }

    /// Runs the images, and rewrites the record `history/record.json` as if each image had taken
    /// `seconds`, in equal parts for its cases.
    pub fn pretend_history(&self, images: &str, seconds: &[f64]) {
        self.exits(0, &format!("run {images} --out history"));
        let mut record: Value = serde_json::from_str(&self.read("history/record.json")).unwrap();
        for (image, seconds) in record["images"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .zip(seconds)
        {
            image["seconds"] = json!(seconds);
        }
        self.write("history/record.json", record.to_string());
    }
}

/// Sorted; a test whose cases are not known stands for itself.
pub fn planned_cases(plan: &PlanFile) -> String {
    let mut names = Vec::new();
    for part in plan.parts() {
        match &part.cases {
            Some(cases) => {
                names.extend(cases.iter().map(|(suite, case)| format!("{suite}.{case}")))
            }
            None => names.push(plan.tests[part.test].id.label().into_owned()),
        }
    }
    names.sort();
    names.join(" ")
}

/// The names of each job's tests, sorted, with ` | ` between jobs.
pub fn tests_by_job(plan: &PlanFile) -> String {
    let jobs = plan.jobs.iter().map(|job| {
        let mut names = Vec::from_iter(
            job.parts
                .iter()
                .map(|part| plan.tests[part.test].id.label()),
        );
        names.sort();
        names.join(" ")
    });
    Vec::from_iter(jobs).join(" | ")
}
