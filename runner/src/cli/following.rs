//! `--plan`: one job's part of a plan, for `run` and `list`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use clap::Args;
use tempfile::TempDir;

use super::selection::{Circumstances, Selection};
use super::{choosing, typed};
use crate::plan::bazel::{cannot_start, platform_options};
use crate::plan::file::Source;
use crate::plan::{Plan, PlanFile, Shard};
use crate::record::Failure;
use crate::report::terminal::Terminal;

pub const OPTIONS: [&str; 4] = ["plan", "plan_id", "bench", "bazel"];

#[derive(Args)]
#[command(next_help_heading = "Following a plan")]
pub struct Following {
    /// Only this job's part of the plan; --shard says which, else Buildkite's or GitLab's variables
    #[arg(long, value_name = "FILE", conflicts_with = "filter", conflicts_with_all = choosing::OPTIONS)]
    pub plan: Option<PathBuf>,
    /// Refuse a plan that has another identifier
    #[arg(long, value_name = "ID", requires = "plan")]
    plan_id: Option<String>,
    /// In a plan for benches, which this is
    #[arg(long, value_name = "NAME", requires = "plan", conflicts_with = "shard")]
    bench: Option<String>,
    /// For a plan of Bazel targets, the program to run [default: bazel]
    #[arg(long, value_name = "PROGRAM", requires = "plan")]
    bazel: Option<PathBuf>,
}

impl Following {
    pub fn read(&self) -> Result<Option<PlanFile>, Failure> {
        let Some(path) = &self.plan else {
            return Ok(None);
        };
        let plan = PlanFile::read(path)?;
        match self.plan_id.as_ref().filter(|id| **id != plan.id) {
            Some(id) => Err(Failure::usage(format!(
                "{} is plan {}, but this job is for plan {id}\nhint: fetch the plan that this pipeline made",
                path.display(),
                plan.id
            ))),
            None => Ok(Some(plan)),
        }
    }
}

/// For a summary where standard output is a program's input. A closed pipe is no error.
pub fn print_aside(summary: &str) {
    let _ = io::stderr().write_all(summary.as_bytes());
}

/// Its position; None in an empty plan.
fn this_job(selection: &Selection, plan: &PlanFile) -> Result<Option<usize>, Failure> {
    match (selection.shard, selection.following.bench.as_deref()) {
        (None, None) => plan.job_for(Shard::of_ci()?, None),
        (shard, bench) => plan.job_for(shard, bench),
    }
}

/// The directories hold unpacked bundles.
pub async fn images_of_job(
    selection: &Selection,
    plan: &PlanFile,
    given: &Circumstances<'_>,
    terminal: &Terminal,
) -> Result<(Plan, Vec<TempDir>), Failure> {
    let position = this_job(selection, plan)?;
    let job = position.map(|at| &plan.jobs[at]);
    let mut images = selection.images.clone();
    if let Source::Images {
        paths,
        scenarios,
        platforms,
        success_signature,
    } = &plan.source
    {
        if images.paths.is_empty() {
            images.paths.clone_from(paths);
        }
        images.success_signature = images.success_signature.or(success_signature.clone());
        for (own, planned) in [
            (&mut images.scenario, scenarios),
            (&mut images.platform, platforms),
        ] {
            if own.is_empty() {
                own.clone_from(planned);
            }
        }
    }
    // A job with nothing to do need not have fetched any image.
    let is_spared = job.is_none_or(|job| job.parts.is_empty())
        && !images.paths.iter().any(|path| path.exists());
    let (jobs, unpacked) = match is_spared {
        true => Default::default(),
        false => images.jobs(given, false, terminal).await?,
    };
    let part = Plan {
        is_all_build_only: !jobs.is_empty()
            && jobs.iter().all(|job| job.image.settings.is_build_only())
            && jobs.len() == plan.tests.len(),
        jobs: plan.part_of(job, jobs)?,
        summary: Some(plan.summary(position)),
        ..Plan::default()
    };
    Ok((part, unpacked))
}

/// The longest first. The summary goes to standard error.
pub fn labels_of_job<'a>(
    selection: &Selection,
    plan: &'a PlanFile,
) -> Result<Vec<&'a str>, Failure> {
    let paths = selection
        .images
        .paths
        .iter()
        .map(|path| path.display().to_string());
    let others = typed::options(|id| id != "shard" && !OPTIONS.contains(&id));
    if let Some(given) = paths.chain(others).next() {
        return Err(Failure::usage(format!(
            "`{given}` does not apply to a plan of Bazel targets\nhint: options for `bazel test` go after `--`, and the runner's in --test_arg"
        )));
    }
    let position = this_job(selection, plan)?;
    print_aside(&plan.summary(position));
    let parts = position.iter().flat_map(|at| &plan.jobs[*at].parts);
    Ok(parts.map(|part| &*plan.tests[part.test].name).collect())
}

/// Becomes `bazel test`, unless there is nothing to test, which Bazel would call an error.
pub fn test_with_bazel(
    selection: &Selection,
    plan: &PlanFile,
    planned_options: &[String],
    arguments: &[OsString],
) -> Result<u8, Failure> {
    let options = Vec::from_iter(
        arguments
            .iter()
            .map(|word| word.to_string_lossy().into_owned()),
    );
    let given = platform_options(&options);
    let is_other_platform =
        |option: &&String| option.starts_with("--platforms") && !planned_options.contains(option);
    if let Some(option) = given.iter().find(is_other_platform) {
        return Err(Failure::usage(format!(
            "plan {} was not made for {option}\nhint: give `plan` that option too, after `--`",
            plan.id
        )));
    }
    let labels = labels_of_job(selection, plan)?;
    if labels.is_empty() {
        return Ok(0);
    }
    let program = selection.following.bazel.clone().unwrap_or("bazel".into());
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
