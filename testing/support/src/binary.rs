//! The runner's binary, for tests in another crate than its own.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

/// `ZTEST_RUNNER_BIN`, or else a build of this checkout, optimised if the caller is.
pub static RUNNER: LazyLock<PathBuf> =
    LazyLock::new(|| env::var_os("ZTEST_RUNNER_BIN").map_or_else(build, PathBuf::from));

fn build() -> PathBuf {
    let built = Command::new(env!("CARGO"))
        .args(["build", "--workspace", "--bin", "ztest-runner"])
        .arg("--message-format=json-render-diagnostics")
        .args((!cfg!(debug_assertions)).then_some("--release"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()
        .expect("cargo can be started");
    assert!(built.status.success(), "the runner does not build");
    String::from_utf8_lossy(&built.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .expect("cargo names the executable that it built")
}
