//! How Bazel comes by the runner.

use bazel_tests::{Outcome, Workspace};
use test_support::binary::RUNNER;

use crate::main_job::MAIN_JOB;

tests![
    cargo_builds_the_runner_again_after_an_edit,
    missing_prebuilt_runner_is_named,
];

/// A tiny crate that calls the runner takes its place, whose release build would take minutes.
fn cargo_builds_the_runner_again_after_an_edit(workspace: &mut Workspace) {
    let package = "name = \"ztest-runner\"\nversion = \"0.1.0\"\n";
    workspace.write("Cargo.toml", "[workspace]\nmembers = [\"runner\"]\n");
    workspace.write(
        "Cargo.lock",
        &format!("version = 4\n\n[[package]]\n{package}"),
    );
    workspace.write("runner/Cargo.toml", &format!("[package]\n{package}"));

    for version in ["first runner", "second runner"] {
        workspace.write(
            "runner/src/main.rs",
            &format!(
                "fn main() {{
                    let mut real = std::process::Command::new({:?});
                    let status = real.args(std::env::args().skip(1)).status().unwrap();
                    eprintln!({version:?});
                    std::process::exit(status.code().unwrap());
                }}",
                *RUNNER
            ),
        );
        let mut bazel = workspace.bazel_command(&format!("{MAIN_JOB} --test_output=all"));
        Outcome::of(bazel.env_remove("ZTEST_RUNNER_BIN"))
            .succeeds()
            .says(version);
    }
}

fn missing_prebuilt_runner_is_named(workspace: &mut Workspace) {
    workspace
        .bazel(&format!(
            "{MAIN_JOB} --repo_env=ZTEST_RUNNER_BIN=/no/such/runner"
        ))
        .fails_to_build()
        .says("ZTEST_RUNNER_BIN must be the absolute path of an existing file: /no/such/runner");
}
