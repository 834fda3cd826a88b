//! `plan`: its options, and what it writes.

mod making;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::args::duration;
use super::choosing::{Choosing, Earlier};
use super::following::print_aside;
use super::selection::{Filtering, Images};
use crate::plan::PlanFile;
use crate::plan::benches::NamedBench;
use crate::plan::ci::{BuildkiteTemplate, plain_name};
use crate::record::Failure;
use crate::report::files::{Kind, ResultFile};
use crate::report::terminal::Terminal;

#[derive(Args)]
#[command(mut_args(mention_bazel))]
pub struct PlanArgs {
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    filtering: Filtering,
    /// The program that is Bazel
    #[arg(long, value_name = "PROGRAM", default_value = "bazel")]
    bazel: PathBuf,
    /// Options for `bazel test`, such as --platforms, and patterns to leave out, such as -//slow/...
    #[arg(last = true, value_name = "BAZEL_ARGS")]
    bazel_arguments: Vec<String>,
    #[command(flatten)]
    choosing: Choosing,
    #[command(flatten)]
    splitting: Splitting,
    #[command(flatten)]
    outputs: Outputs,
}

fn mention_bazel(argument: clap::Arg) -> clap::Arg {
    match argument.get_id() == "paths" {
        true => argument.help("Images, as for `run`, or Bazel target patterns"),
        false => argument,
    }
}

fn count() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..=1000)
}

#[derive(Args)]
#[command(next_help_heading = "Splitting")]
struct Splitting {
    /// Split the tests over this many jobs [default: 1]
    #[arg(long, value_name = "N", value_parser = count(), conflicts_with_all = ["max_parallelism", "target_time"])]
    parallelism: Option<usize>,
    /// Use the fewest jobs, up to N, that meet --target-time
    #[arg(long, value_name = "N", value_parser = count(), requires = "target_time")]
    max_parallelism: Option<usize>,
    /// How long a job may take
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "max_parallelism")]
    target_time: Option<Duration>,
    /// Make a job for this bench, with the boards in its hardware map
    #[arg(long, value_name = "NAME=MAP", conflicts_with_all = ["parallelism", "max_parallelism", "target_time"])]
    bench: Vec<NamedBench>,
    /// How many programs, emulators or Bazel targets each job runs at once
    #[arg(long, short, value_name = "N", value_parser = count(), default_value_t = 1)]
    jobs: usize,
    /// Keep each image in one job, however long it takes
    #[arg(long)]
    no_split: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
struct Outputs {
    /// The plan to write; without it, the summary is all
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The plan's identifier, such as the pipeline's; a plan at --out that has it is kept [default: a digest]
    #[arg(long, value_name = "ID", value_parser = plain_name)]
    id: Option<String>,
    /// Append matrix, jobs and plan_id to this file, which is $GITHUB_OUTPUT
    #[arg(long, value_name = "FILE", requires = "out")]
    github_output: Option<PathBuf>,
    /// Print this Buildkite pipeline with {{parallelism}} or {{bench}}, and {{plan_id}}, filled in
    #[arg(long, value_name = "TEMPLATE", requires = "out")]
    buildkite: Option<PathBuf>,
}

pub async fn plan(args: &PlanArgs, terminal: &Terminal) -> Result<(), Failure> {
    let (outputs, has_benches) = (&args.outputs, !args.splitting.bench.is_empty());
    let template = (outputs.buildkite.as_ref())
        .map(|path| BuildkiteTemplate::read(path, has_benches))
        .transpose()?;
    let earlier = args.choosing.read_earlier()?;
    let mut inputs = args.inputs(&earlier);
    let github_output = (outputs.github_output.as_ref())
        .map(|path| ResultFile::appended(Kind::GithubOutput, path, &inputs))
        .transpose()?;
    inputs.extend(outputs.github_output.clone());

    // A plan that cannot be read is no plan to keep.
    let existing = (outputs.out.as_ref().filter(|path| path.is_file()))
        .and_then(|path| PlanFile::read(path).ok());
    let (plan, is_kept) = match existing {
        Some(plan) if Some(&plan.id) == outputs.id.as_ref() => {
            (args.checked(plan, terminal).await?, true)
        }
        existing => {
            let file = outputs
                .out
                .as_ref()
                .map(|path| ResultFile::out(Kind::Plan, path, &inputs))
                .transpose()?;
            let plan = args.make(&earlier, terminal).await?;
            let json = serde_json::to_vec_pretty(&plan).map_err(Failure::usage)?;
            file.map_or(Ok(()), |file| {
                file.write_bytes(&[&json, &b"\n"[..]].concat())
            })?;
            let is_same = existing.is_some_and(|existing| existing == plan);
            (plan, is_same)
        }
    };

    if let Some(file) = github_output {
        file.write_bytes(plan.github_outputs()?.as_bytes())?;
    }
    let summary = plan.summary(
        (0..plan.jobs.len())
            .filter(|_| plan.parts().next().is_some() && (plan.jobs.len() > 1 || has_benches)),
    );
    match template {
        Some(template) => {
            print_aside(&summary);
            terminal.print(&template.filled(&plan));
        }
        None => terminal.print(&summary),
    }
    if outputs.out.is_none() {
        terminal.note("no plan was written, as there is no --out");
    } else if let Some(path) = outputs.out.as_ref().filter(|_| is_kept) {
        terminal.note(&format!(
            "{} already holds plan {}, which is kept",
            path.display(),
            plan.id
        ));
    }
    Ok(())
}

impl PlanArgs {
    fn inputs(&self, earlier: &Earlier) -> Vec<PathBuf> {
        let maps = self.splitting.bench.iter().map(|bench| &bench.map);
        let given = self
            .images
            .paths
            .iter()
            .chain(self.choosing.paths())
            .chain(maps);
        let found = earlier.files();
        given
            .chain(found)
            .chain(&self.outputs.buildkite)
            .cloned()
            .collect()
    }
}
