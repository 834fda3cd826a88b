//! From `run`'s command line and Bazel's variables to the options of its jobs.

use std::ffi::OsString;
use std::time::Duration;

use tokio::time::Instant;

use super::{RunArgs, rerun};
use crate::bench::Settings;
use crate::cli::bazel::Bazel;
use crate::cli::typed;
use crate::judge::Expectations;
use crate::plan::Quarantine;
use crate::record::Failure;
use crate::run::{NamedBoards, Options};

pub fn options(args: &RunArgs, bazel: &Bazel, so_far: Options) -> Result<Options, Failure> {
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
        keeps_order: args.selection.following.plan.is_some()
            || !args.selection.choosing.timings.is_empty(),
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
        rerun: Some(rerun::command(bazel)),
        ..so_far
    })
}

pub fn named_boards<'a>(settings: &'a Settings, bazel: &Bazel) -> NamedBoards<'a> {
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
        without_map.names_a_board() || !typed::options(|id| id == "hardware_map").is_empty();
    // A `_sim` target stays on its simulator, whatever --test_arg gives to all targets.
    if is_typed && bazel.is_on_board.is_none() {
        NamedBoards::ByOptions(settings)
    } else {
        NamedBoards::InEnvironment
    }
}

/// The judge has to know which cases were asked for.
pub fn refuse_own_selection(arguments: &[OsString]) -> Result<(), Failure> {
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
        Some(option) => Err(Failure::usage(format!(
            "`-{option}` cannot be passed to the program\nhint: use --filter, or `ztest-runner list`"
        ))),
        None => Ok(()),
    }
}
