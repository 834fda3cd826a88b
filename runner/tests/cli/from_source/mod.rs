//! `run` and `build` on source directories, and `run` on a build that is out of date.

mod cache;
mod desk;
mod never_stale;
mod scenarios;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;
use test_support::repository;
use test_support::runner::{Outcome, Runner};

use crate::{copy, runner};

const LISTS: &str = "cmake_minimum_required(VERSION 3.20)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(app)
file(GLOB sources src/*.c)
target_sources(app PRIVATE ${sources})
";

/// The directory above the `bin` of a Python that can run the stand-in's twister.
static PYTHON_HOME: LazyLock<PathBuf> = LazyLock::new(|| {
    let home_of = |python| {
        let mut command = Command::new(python);
        let output = command
            .args(["-c", "import sys, yaml; print(sys.prefix)"])
            .output()
            .ok()?;
        let home = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim());
        output.status.success().then_some(home)
    };
    let found = ["python3", "/usr/bin/python3"]
        .into_iter()
        .find_map(home_of);
    found.expect("no Python has PyYAML; scripts/test installs what the tests need")
});

/// Tests, a copy of the stand-in and a build cache.
struct Project {
    dir: TempDir,
}

fn case(body: &str) -> String {
    format!(
        "#include <zephyr/ztest.h>\nZTEST_SUITE(s, NULL, NULL, NULL, NULL, NULL);\n\
         ZTEST(s, test_it) {{ {body} }}\n"
    )
}

/// How many commands that name `text` were run, and not restored.
fn runs_of(text: &str, outcome: &Outcome) -> usize {
    let is_one = |line: &&str| line.contains("ran in") && line.contains(text);
    outcome.said.split_inclusive('\n').filter(is_one).count()
}

impl Project {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        copy(
            &repository().join("testing/stand_in"),
            &dir.path().join("zephyr"),
        );
        Self { dir }
    }

    /// With the application `tests/a`, whose one case passes.
    fn with_one_test() -> Self {
        let project = Self::new();
        project.add("a", "a: {}", "");
        project
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.dir.path().join(relative)
    }

    fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn append(&self, relative: &str, text: &str) {
        self.write(
            relative,
            &(fs::read_to_string(self.path(relative)).unwrap() + text),
        );
    }

    fn add(&self, name: &str, scenarios: &str, body: &str) {
        self.write(&format!("tests/{name}/CMakeLists.txt"), LISTS);
        self.write(&format!("tests/{name}/prj.conf"), "CONFIG_ZTEST=y\n");
        self.write(
            &format!("tests/{name}/testcase.yaml"),
            &format!("tests: {{{scenarios}}}\n"),
        );
        self.write(&format!("tests/{name}/src/main.c"), &case(body));
    }

    fn variables(&self) -> [(&'static str, PathBuf); 3] {
        let path = std::env::var("PATH").unwrap();
        [
            ("ZEPHYR_BASE", self.path("zephyr")),
            ("VIRTUAL_ENV", PYTHON_HOME.clone()),
            (
                "PATH",
                format!("{}:{path}", self.path("bin").display()).into(),
            ),
        ]
    }

    fn runner(&self, subcommand: &str, path: &str) -> Runner {
        let mut runner = runner(subcommand).arg(self.path(path));
        runner.command.envs(self.variables());
        runner.env("ZTEST_BUILD_CACHE", self.path("cache"))
    }

    fn run(&self, options: &str) -> Runner {
        self.runner("run", "tests")
            .args("--xml test.xml")
            .args(options)
    }

    /// Runs with a log of the commands that the cache did not spare.
    fn run_logged(&self) -> Outcome {
        self.run("")
            .env("ZTEST_RUNNER_LOG", "ztest_build=debug")
            .finish()
    }

    /// Builds with CMake and Ninja alone, as west does.
    fn build_plainly(&self, application: &str, build: &Path, arguments: &[String]) {
        let mut cmake = Command::new("cmake");
        cmake
            .args(["-GNinja", "-DBOARD=native_sim"])
            .args(arguments);
        cmake
            .arg("-S")
            .arg(self.path(application))
            .arg("-B")
            .arg(build);
        let mut ninja = Command::new("ninja");
        for command in [&mut cmake, ninja.arg("-C").arg(build)] {
            let output = command.envs(self.variables()).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
    }
}
