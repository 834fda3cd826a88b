//! `run`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use tokio::time::Instant;

use super::args::{Judging, duration};
use super::bazel::Bazel;
use super::hardware_args::Hardware;
use super::results::{Reporting, report_on};
use super::selection::{Circumstances, Prepared, Selection};
use super::{choosing, following, typed};
use crate::bench::Bench;
use crate::judge::Expectations;
use crate::plan::file::Source;
use crate::plan::{FailedBefore, Quarantine};
use crate::record::{Failure, FailureKind, ImageResult, Status};
use crate::report::rerun::{Rerun, Via};
use crate::run::{self, Context, Options};

#[derive(Args)]
pub struct RunArgs {
    /// Time limit for each image [default: its scenario's, else 60s; under Bazel, just short of Bazel's]
    #[arg(long, alias = "stop-at", value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Multiply each image's time limit, for a slow or busy machine
    #[arg(long, value_name = "FACTOR", value_parser = factor)]
    pub timeout_multiplier: Option<f64>,
    /// Time limit for each case; after it the remaining cases still run
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub case_timeout: Option<Duration>,
    /// How many programs and emulators run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Stop at the first failure
    #[arg(long)]
    pub fail_fast: bool,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub scenarios: Scenarios,
    #[command(flatten)]
    pub flakiness: Flakiness,
    #[command(flatten)]
    pub hardware: Hardware,
    /// Arguments for native programs; with a plan of Bazel targets, for `bazel test`
    #[arg(last = true, value_name = "ARGS")]
    pub program_arguments: Vec<OsString>,
}

#[derive(Args)]
#[command(next_help_heading = "Scenarios")]
pub struct Scenarios {
    /// Skip a scenario that only twister can run, instead of failing
    #[arg(long)]
    pub allow_unsupported: bool,
    /// Also run scenarios that are marked slow
    #[arg(long)]
    pub enable_slow: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Flaky tests")]
pub struct Flakiness {
    /// Run an image that failed up to N more times; a later pass is shown as flaky
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub retries: u32,
    /// Run each image N times; any failure fails it
    #[arg(long, value_name = "N", default_value_t = 1, hide_default_value = true, conflicts_with = "retries", value_parser = clap::value_parser!(u32).range(1..))]
    pub repeat: u32,
    /// Run only what did not pass in this record, or in this --out directory
    #[arg(long, value_name = "RECORD", conflicts_with = "plan")]
    pub rerun_failed: Option<PathBuf>,
    /// twister's list of scenarios not to run
    #[arg(long, value_name = "FILE")]
    pub quarantine_list: Vec<PathBuf>,
    /// Run only the scenarios on that list
    #[arg(long, requires = "quarantine_list")]
    pub quarantine_verify: bool,
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|factor| (0.001..=1000.0).contains(factor))
        .ok_or("give a number from 0.001 to 1000")
}

pub async fn run(args: &RunArgs, bazel: &Bazel) -> Result<u8, Failure> {
    // Before --out, which may be the same directory, is cleared.
    let record = args.flakiness.rerun_failed.as_deref();
    let failed_before = record.map(FailedBefore::read).transpose()?;
    let prepared = args.selection.prepare();
    if let Ok(Prepared {
        plan: Some(plan), ..
    }) = &prepared
        && let Source::Bazel { options, .. } = &plan.source
    {
        return following::test_with_bazel(&args.selection, plan, options, &args.program_arguments);
    }
    let inputs = args.selection.inputs(prepared.as_ref().ok());
    let work = async |context| run_owed(args, failed_before, &prepared?, bazel, context).await;
    Ok(report_on(&args.reporting, &inputs, bazel, work).await)
}

async fn run_owed(
    args: &RunArgs,
    failed_before: Option<FailedBefore>,
    prepared: &Prepared,
    bazel: &Bazel,
    context: Context,
) -> Result<Vec<ImageResult>, Failure> {
    let terminal = context.terminal.clone();
    let outcome = run_chosen(args, failed_before.as_ref(), prepared, bazel, context).await;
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
    prepared: &Prepared,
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
    let (plan, _unpacked) = args.selection.plan(prepared, &given, &terminal).await?;
    if let Some(summary) = &plan.summary {
        terminal.print(&format!("{summary}\n"));
    }
    match plan.nothing_matches {
        // One --test_filter goes to every target, and most will have no match.
        Some(failure) if bazel.filter.is_some() && args.selection.filter.is_empty() => {
            terminal.note(&failure.message)
        }
        Some(failure) if args.selection.choosing.allow_no_tests => terminal.note(&failure.message),
        Some(failure) => return Err(failure),
        None if plan.jobs.is_empty() && plan.summary.is_none() => {
            terminal.note("this shard holds no case")
        }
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
    let selection = &args.selection;
    selection.shard.is_some()
        || selection.following.plan.is_some()
        || !selection.choosing.changed_since.is_empty()
        || args.scenarios.allow_unsupported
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
    typed::options(|id| {
        ![&dropped, &choosing::OPTIONS[..], &following::OPTIONS]
            .iter()
            .any(|ids| ids.contains(&id))
    })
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
