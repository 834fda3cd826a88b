//! Makes the engine's options from `run`'s command line and Bazel's variables.

use std::ffi::OsString;
use std::time::Duration;

use tokio::time::Instant;
use ztest_core::error::Error;
use ztest_core::judge::Expectations;
use ztest_device::bench::Settings;

use crate::cli::{PLAN_JOB_OPTIONS, RunArgs, SELECTOR_OPTIONS, TypedOptions};
use crate::commands::bazel::Bazel;
use crate::run::{NamedBoards, Options, Quarantine, Rerun, Via};

/// The printed rerun command leaves these out, since they do not affect how a case runs.
const NOT_FOR_A_RERUN: [&str; 15] = [
    "watch",
    "show_left_out",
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

/// The `ztest` rule passes these itself.
const FROM_THE_RULE: [&str; 5] = [
    "default_runner",
    "default_runner_arg",
    "default_chip",
    "default_launcher",
    "tool_dir",
];

pub fn options(args: &RunArgs, typed: &TypedOptions, bazel: &Bazel) -> Result<Options, Error> {
    let time_allowed = Bazel::time_allowed()?;
    Ok(Options {
        judging: Expectations {
            quiet_period: args.hardware.quiet_period,
            ..args.judging.expectations()
        },
        timeout: args.timeout,
        default_timeout: time_allowed.unwrap_or(Duration::from_secs(60)),
        timeout_multiplier: args.timeout_multiplier,
        case_timeout: args.case_timeout,
        hard_deadline: time_allowed.map(|allowed| Instant::now() + allowed),
        keeps_order: args.selection.job.plan.is_some()
            || !args.selection.selectors.timings.is_empty(),
        fail_fast: args.fail_fast || bazel.fail_fast,
        retries: args.flakiness.retries,
        repeat: args.flakiness.repeat,
        quarantine: Quarantine::read(&args.flakiness.quarantine_list)?,
        quarantine_verify: args.flakiness.quarantine_verify,
        allow_unsupported: args.scenarios.allow_unsupported,
        enable_slow: args.scenarios.enable_slow,
        seed: Bazel::seed()?,
        is_on_board: bazel.is_on_board,
        program_arguments: args.program_arguments.clone(),
        source_root: args.selection.images.source_root.clone(),
        rerun: Some(rerun(typed, bazel)),
        ..Options::default()
    })
}

fn rerun(typed: &TypedOptions, bazel: &Bazel) -> Rerun {
    let via = match bazel.label.clone() {
        Some(label) => Via::Bazel {
            label,
            platform: bazel.platform.clone(),
        },
        None => {
            let program = std::env::args_os().next().unwrap_or_default();
            Via::CommandLine {
                program: program.to_string_lossy().into_owned(),
            }
        }
    };
    let is_repeated = |id: &str| {
        let lists = [&NOT_FOR_A_RERUN[..], &SELECTOR_OPTIONS, &PLAN_JOB_OPTIONS];
        let is_from_the_rule = bazel.label.is_some() && FROM_THE_RULE.contains(&id);
        !is_from_the_rule && !lists.iter().any(|ids| ids.contains(&id))
    };
    Rerun {
        via,
        options: typed.only(is_repeated).cloned().collect(),
    }
}

pub fn named_boards<'a>(
    settings: &'a Settings,
    typed: &TypedOptions,
    bazel: &Bazel,
) -> NamedBoards<'a> {
    if bazel.is_on_board == Some(true) {
        return NamedBoards::Required;
    }
    if !settings.names_a_board() {
        return NamedBoards::None;
    }
    let without_map = Settings {
        map: None,
        ..settings.clone()
    };
    let is_typed =
        without_map.names_a_board() || !typed.words(|id| id == "hardware_map").is_empty();
    // A `_sim` target stays on its simulator, even if --test_arg names a board for all targets.
    if is_typed && bazel.is_on_board.is_none() {
        NamedBoards::ByOptions(settings)
    } else {
        NamedBoards::InEnvironment
    }
}

/// Refuses `-test=` and `-list` for the program, because the judge must know which cases will run.
pub fn refuse_own_selection(arguments: &[OsString]) -> Result<(), Error> {
    let options = arguments.iter().filter_map(|argument| {
        Some(
            argument
                .to_str()?
                .strip_prefix('-')?
                .trim_start_matches('-'),
        )
    });
    match options
        .take_while(|option| *option != "testargs")
        .find(|option| option.starts_with("test=") || *option == "list")
    {
        Some(option) => Err(
            Error::usage(format!("`-{option}` cannot be passed to the program"))
                .with_hint("use --filter, or `ztest-runner list`"),
        ),
        None => Ok(()),
    }
}
