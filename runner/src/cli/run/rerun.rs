//! What goes into the command that runs a failure again.

use crate::cli::bazel::Bazel;
use crate::cli::{choosing, following, typed};
use crate::report::rerun::{Rerun, TypedOption, Via};

pub fn command(bazel: &Bazel) -> Rerun {
    let via = match bazel.label.clone() {
        Some(label) => Via::Bazel {
            label,
            platform: bazel.platform.clone(),
        },
        None => Via::CommandLine {
            program: std::env::args_os()
                .next()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        },
    };
    Rerun {
        via,
        options: shaping_options,
    }
}

/// The options that a rerun has to repeat, as they were typed.
fn shaping_options(is_under_bazel: bool, names_its_scenario: bool) -> Vec<TypedOption> {
    // These only choose cases or say where results go.
    let mut dropped = vec![
        "filter",
        "shard",
        "jobs",
        "fail_fast",
        "xml",
        "html",
        "out",
        "verbose",
        "retries",
        "rerun_failed",
        "quarantine_list",
        "quarantine_verify",
        "platform",
    ];
    if is_under_bazel {
        // The rule passes these itself.
        dropped.extend([
            "default_runner",
            "default_runner_arg",
            "default_chip",
            "default_launcher",
            "tool_dir",
        ]);
    }
    dropped.extend(names_its_scenario.then_some("scenario"));
    typed::find(|id| {
        ![&dropped, &choosing::OPTIONS[..], &following::OPTIONS]
            .iter()
            .any(|ids| ids.contains(&id))
    })
}
