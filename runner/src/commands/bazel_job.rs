//! One job of a plan of Bazel targets, for `run` and `list`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use ztest_core::error::Error;
use ztest_plan::PlanFile;

use crate::cli::{PLAN_JOB_OPTIONS, SelectionArgs, TypedOptions};
use crate::select::bazel::{cannot_start, platform_options};
use crate::select::share::job_position;
use crate::terminal::Terminal;

/// Returns the job's labels, the longest test first, and prints the summary on standard error.
pub fn labels(
    args: &SelectionArgs,
    typed: &TypedOptions,
    plan: &PlanFile,
) -> Result<Vec<String>, Error> {
    let paths = args
        .images
        .paths
        .iter()
        .map(|path| path.display().to_string());
    let others = typed.words(|id| id != "shard" && !PLAN_JOB_OPTIONS.contains(&id));
    if let Some(given) = paths.chain(others).next() {
        return Err(Error::usage(format!(
            "`{given}` does not apply to a plan of Bazel targets"
        ))
        .with_hint("options for `bazel test` go after `--`, and the runner's in --test_arg"));
    }
    let position = job_position(args, plan)?;
    Terminal::new(false).print_aside(&plan.summary(position));
    let tests = position
        .iter()
        .flat_map(|at| plan.order_of(&plan.jobs[*at]));
    Ok(tests.map(|id| id.label().into_owned()).collect())
}

/// Replaces this process with `bazel test`. An empty job returns 0, since Bazel would fail on it.
pub fn test(
    args: &SelectionArgs,
    typed: &TypedOptions,
    plan: &PlanFile,
    planned_options: &[String],
    arguments: &[OsString],
) -> Result<u8, Error> {
    let options = Vec::from_iter(
        arguments
            .iter()
            .map(|word| word.to_string_lossy().into_owned()),
    );
    let given = platform_options(&options);
    let is_other_platform =
        |option: &&String| option.starts_with("--platforms") && !planned_options.contains(option);
    if let Some(option) = given.iter().find(is_other_platform) {
        return Err(
            Error::usage(format!("plan {} was not made for {option}", plan.id))
                .with_hint("give `plan` that option too, after `--`"),
        );
    }
    let labels = labels(args, typed, plan)?;
    if labels.is_empty() {
        return Ok(0);
    }
    let program = args.job.bazel.clone().unwrap_or("bazel".into());
    let error = Command::new(&program)
        .arg("test")
        .args(
            planned_options
                .iter()
                .filter(|option| !given.contains(option)),
        )
        .args(arguments)
        // A test that does not fit the platform must not pass as skipped.
        .args(["--noskip_incompatible_explicit_targets", "--"])
        .args(labels)
        .exec();
    Err(cannot_start(&program, error))
}
