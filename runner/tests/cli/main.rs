//! The real program, on firmware built with the stand-in.

mod bad_input;
mod bazel_protocol;
mod bundles;
mod children;
mod coverage;
mod flakiness;
mod from_source;
mod limits;
mod manual;
mod native;
mod order;
mod places;
mod privacy;
mod qemu;
mod replay;
mod results;
mod selection;
mod shell;
mod signature;
mod stand_in;
mod streams;
mod terminal;
mod twister_options;
mod twister_out;
mod venues;
mod west_builds;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use test_support::firmware::Firmware;
use test_support::repository;
use test_support::runner::Runner;

const RUNNER: &str = env!("CARGO_BIN_EXE_ztest-runner");

fn runner(subcommand: &str) -> Runner {
    Runner::of(RUNNER, subcommand)
}

fn run(path: impl AsRef<OsStr>) -> Runner {
    runner("run").arg(path).args("--xml test.xml")
}

fn recorded_file(name: &str) -> PathBuf {
    repository().join("testing/consoles/recorded").join(name)
}

/// One of the tests whose real console was recorded.
fn recorded(name: &str) -> Firmware {
    Firmware::from_file(
        name,
        "main.c",
        &std::fs::read_to_string(recorded_file(&format!("sources/{name}.c"))).unwrap(),
    )
}

/// In another process, since a program that this one has open for writing cannot be run.
fn copy(from: &Path, to: &Path) {
    assert!(
        std::process::Command::new("cp")
            .arg("-r")
            .args([from, to])
            .status()
            .unwrap()
            .success()
    );
}

const NONE_RUN: &str =
    "test_empty=not run, test_known_vector=not run, test_put_get=not run, test_wrap=not run";
const ALL_PASS: &str = "test_empty=pass, test_known_vector=pass, test_put_get=pass, test_wrap=skip";
