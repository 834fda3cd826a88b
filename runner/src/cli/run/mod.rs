//! `run`.

mod args;
mod options;
mod owed;
mod rerun;

pub use self::args::RunArgs;
use self::options::{named_boards, options, refuse_own_selection};
use super::bazel::Bazel;
use super::following;
use super::results::{Results, report_on};
use super::selection::{Circumstances, Prepared};
use crate::bench::Bench;
use crate::judge::interruption;
use crate::plan::FailedBefore;
use crate::plan::file::Source;
use crate::record::{Failure, FailureKind, ImageResult, Status};
use crate::run::{self, Context};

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
    let mut inputs = args.selection.inputs(prepared.as_ref().ok());
    inputs.extend_from_slice(&args.flakiness.quarantine_list);
    inputs.extend(args.hardware.settings().map);
    let work = async |context: Context| {
        let terminal = context.terminal.clone();
        let outcome = run_chosen(args, failed_before.as_ref(), &prepared?, bazel, context).await;
        match failed_before {
            Some(failed) => Ok(owed::settle(
                failed,
                outcome,
                args.selection.is_narrowed(),
                &terminal,
            )),
            None => outcome,
        }
    };
    Ok(report_on(&args.reporting, &inputs, bazel, work).await)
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
) -> Result<Results, Failure> {
    refuse_own_selection(&args.program_arguments)?;
    let terminal = context.terminal.clone();
    if failed_before.is_some_and(FailedBefore::is_empty) {
        terminal.note("nothing failed in that record");
        return Ok(Results::default());
    }
    context.bench = Bench::new(args.hardware.settings());
    bazel.check_lock_dir(context.bench.settings.lock_dir.as_deref())?;
    context.options = options(args, bazel, context.options)?;
    let given = Circumstances {
        bazel: Some(bazel),
        failed_before,
        program_arguments: Some(&args.program_arguments),
        named_boards: named_boards(&context.bench.settings, bazel),
        bench: Some(&context.bench),
        is_whole_run: args.selection.shard.is_none()
            && prepared.plan.is_none()
            && Bazel::shard()?.is_none(),
    };
    let (plan, _unpacked) = tokio::select! {
        biased;
        planned = args.selection.plan(prepared, &given, &terminal) => planned?,
        signal = context.stop.signalled() => return Err(interruption(signal)),
    };
    if let Some(summary) = &plan.summary {
        terminal.print(&format!("{summary}\n"));
    }
    match plan.nothing_matches {
        // One --test_filter goes to every target, and most will have no match.
        Some(failure) if bazel.filter.is_some() && args.selection.filtering.filter.is_empty() => {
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
    Ok(Results {
        images: results,
        shard: plan.shard,
    })
}

/// One shard may well hold nothing but scenarios that are only built.
fn given_part(args: &RunArgs) -> bool {
    let selection = &args.selection;
    selection.shard.is_some()
        || selection.following.plan.is_some()
        || !selection.choosing.changed_since.is_empty()
        || args.scenarios.allow_unsupported
}
