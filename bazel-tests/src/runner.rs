//! The runner that Bazel is given, so that it need not build one.

use std::{env, path::PathBuf, process::Command, sync::LazyLock};

use serde_json::Value;

use crate::Outcome;

/// `ZTEST_RUNNER_BIN`, or else a debug build of this checkout.
pub(crate) static RUNNER: LazyLock<PathBuf> =
    LazyLock::new(|| env::var_os("ZTEST_RUNNER_BIN").map_or_else(build, PathBuf::from));

fn build() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "-p",
        "ztest-runner",
        "--message-format=json-render-diagnostics",
    ]);
    Outcome::of(cargo.current_dir(env!("CARGO_MANIFEST_DIR")))
        .succeeds()
        .output()
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .expect("cargo names the executable that it built")
}
