//! `run`.

use std::ffi::OsString;
use std::time::Duration;

use clap::CommandFactory;
use clap::parser::ValueSource;
use tokio::time::Instant;

use super::args::{Cli, RunArgs};
use super::bazel::Bazel;
use super::selection::Circumstances;
use crate::bench::Bench;
use crate::judge::Expectations;
use crate::plan::{FailedBefore, Quarantine};
use crate::record::{Failure, FailureKind, ImageResult, Status};
use crate::report::rerun::{Rerun, Via};
use crate::run::{self, Context, Options};

/// `failed_before` was read before `--out` could replace its record.
pub async fn run(
    args: &RunArgs,
    failed_before: Option<FailedBefore>,
    bazel: &Bazel,
    context: Context,
) -> Result<Vec<ImageResult>, Failure> {
    let terminal = context.terminal.clone();
    let outcome = run_chosen(args, failed_before.as_ref(), bazel, context).await;
    let Some(FailedBefore { mut owed, .. }) = failed_before else {
        return outcome;
    };
    let (mut results, failure) = match outcome {
        Err(failure) => (Vec::new(), failure),
        Ok(results) if args.selection.is_narrowed() => return Ok(results),
        Ok(mut results) => {
            let is_same = |a: &ImageResult, b: &ImageResult| {
                (&a.board, &a.scenario) == (&b.board, &b.scenario)
            };
            owed.retain(|image| {
                !results
                    .iter()
                    .any(|result| is_same(image, result) && !is_left_out(result))
            });
            if owed.is_empty() {
                return Ok(results);
            }
            results.retain(|result| !owed.iter().any(|image| is_same(image, result)));
            let failure = Failure::new(
                FailureKind::NoTests,
                "not all that failed in that record was run again",
            );
            let names = owed
                .iter()
                .map(|image| format!("{} on {}", image.scenario, image.board));
            (results, names.fold(failure, Failure::with_detail))
        }
    };
    terminal.error(&failure);
    results.extend(owed.into_iter().chain([ImageResult::of_runner(failure)]));
    Ok(results)
}

fn is_left_out(image: &ImageResult) -> bool {
    !image.was_started
        && image
            .cases
            .iter()
            .all(|case| matches!(case.status, Status::Skipped { .. }))
}

async fn run_chosen(
    args: &RunArgs,
    failed_before: Option<&FailedBefore>,
    bazel: &Bazel,
    mut context: Context,
) -> Result<Vec<ImageResult>, Failure> {
    refuse_own_selection(&args.program_arguments)?;
    let terminal = context.terminal.clone();
    if failed_before.is_some_and(FailedBefore::is_empty) {
        terminal.note("nothing failed in that record");
        return Ok(Vec::new());
    }
    context.bench = Bench::new(args.hardware.settings());
    bazel.check_lock_dir(context.bench.settings.lock_dir.as_deref())?;
    context.options = options(args, bazel, context.options)?;
    let given = Circumstances {
        bazel: Some(bazel),
        failed_before,
        program_arguments: Some(&args.program_arguments),
        names_a_board: context.bench.settings.names_a_board(),
    };
    let (plan, _unpacked) = args.selection.plan(&given, &terminal).await?;
    match plan.nothing_matches {
        // One --test_filter goes to every target, and most will have no match.
        Some(failure) if bazel.filter.is_some() && args.selection.filter.is_empty() => {
            terminal.note(&failure.message)
        }
        Some(failure) => return Err(failure),
        None if plan.jobs.is_empty() => terminal.note("this shard holds no case"),
        None => {}
    }
    for pattern in &plan.unmatched {
        terminal.note(&format!("`{pattern}` matches no case"));
    }
    // Counting the cores reads the cgroup files, which one image can do without.
    let cores = || {
        (plan.jobs.len() > 1)
            .then(std::thread::available_parallelism)?
            .ok()
    };
    context.options.jobs = args.jobs.or_else(cores).map_or(1, usize::from);

    let mut results = run::run_jobs(plan.jobs, context).await;

    if !results.is_empty()
        && results.iter().all(is_left_out)
        && (plan.is_all_build_only || !given_part(args))
    {
        let reasons = results
            .iter()
            .filter_map(|image| Some((&image.scenario, &image.cases.first()?.status)))
            .take(5);
        let mut failure = Failure::new(FailureKind::NoTests, "none of the images was run");
        for (scenario, status) in reasons {
            failure = failure.with_detail(format!("{scenario}: {}", status.reason()));
        }
        terminal.error(&failure);
        results.push(ImageResult::of_runner(failure));
    }
    Ok(results)
}

/// One shard may well hold nothing but scenarios that are only built.
fn given_part(args: &RunArgs) -> bool {
    args.selection.shard.is_some() || args.scenarios.allow_unsupported
}

fn options(args: &RunArgs, bazel: &Bazel, so_far: Options) -> Result<Options, Failure> {
    let time_allowed = Bazel::time_allowed()?;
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
        rerun: Some(Rerun {
            via,
            options: shaping_options,
        }),
        ..so_far
    })
}

/// The options that a rerun has to repeat, as they were typed.
fn shaping_options(is_under_bazel: bool, names_its_scenario: bool) -> Vec<String> {
    // These only choose cases or say where results go.
    let mut dropped = vec![
        "filter",
        "shard",
        "jobs",
        "fail_fast",
        "xml",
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
            "tool_dir",
        ]);
    }
    dropped.extend(names_its_scenario.then_some("scenario"));
    let command = Cli::command();
    let (Some(definition), Ok(matches)) = (
        command.find_subcommand("run"),
        command.clone().try_get_matches(),
    ) else {
        return Vec::new();
    };
    let Some((_, given)) = matches.subcommand() else {
        return Vec::new();
    };
    let mut options = Vec::new();
    for option in definition.get_arguments() {
        let id = option.get_id().as_str();
        let Some(name) = option.get_long().filter(|_| {
            !dropped.contains(&id) && given.value_source(id) == Some(ValueSource::CommandLine)
        }) else {
            continue;
        };
        match option.get_action().takes_values() {
            true => options.extend(
                given
                    .get_raw(id)
                    .into_iter()
                    .flatten()
                    .map(|value| format!("--{name}={}", value.display())),
            ),
            false => options.push(format!("--{name}")),
        }
    }
    options
}

/// The judge has to know which cases were asked for.
fn refuse_own_selection(arguments: &[OsString]) -> Result<(), Failure> {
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
