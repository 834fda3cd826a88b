//! `plan`'s command line.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::Args;
use ztest_plan::file::plain_name;

use super::{FilterArgs, ImageArgs, SelectorArgs, duration};

#[derive(Args)]
#[command(mut_args(mention_bazel))]
pub struct PlanArgs {
    #[command(flatten)]
    pub images: ImageArgs,
    #[command(flatten)]
    pub filtering: FilterArgs,
    /// The program that is Bazel
    #[arg(long, value_name = "PROGRAM", default_value = "bazel")]
    pub bazel: PathBuf,
    /// Options for `bazel test`, such as --platforms, and patterns to leave out, such as -//slow/...
    #[arg(last = true, value_name = "BAZEL_ARGS")]
    pub bazel_arguments: Vec<String>,
    #[command(flatten)]
    pub selectors: SelectorArgs,
    #[command(flatten)]
    pub splitting: Splitting,
    #[command(flatten)]
    pub outputs: Outputs,
}

fn mention_bazel(argument: clap::Arg) -> clap::Arg {
    if argument.get_id() != "paths" {
        return argument;
    }
    argument.help("Images, as for `run`, or Bazel target patterns")
}

fn count() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..=1000)
}

#[derive(Args)]
#[command(next_help_heading = "Splitting")]
pub struct Splitting {
    /// Split the tests over this many jobs [default: 1]
    #[arg(long, value_name = "N", value_parser = count(), conflicts_with_all = ["max_parallelism", "target_time"])]
    pub parallelism: Option<usize>,
    /// Use the fewest jobs, up to N, that meet --target-time
    #[arg(long, value_name = "N", value_parser = count(), requires = "target_time")]
    pub max_parallelism: Option<usize>,
    /// How long a job may take
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "max_parallelism")]
    pub target_time: Option<Duration>,
    /// Make a job for this bench, with the boards in its hardware map
    #[arg(long, value_name = "NAME=MAP", conflicts_with_all = ["parallelism", "max_parallelism", "target_time"])]
    pub bench: Vec<NamedBench>,
    /// How many programs, emulators or Bazel targets each job runs at once
    #[arg(long, short, value_name = "N", value_parser = count(), default_value_t = 1)]
    pub jobs: usize,
    /// Keep each image in one job, however long it takes
    #[arg(long)]
    pub no_split: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// The plan to write; without it, the summary is all
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// The plan's identifier, such as the pipeline's; a plan at --out that has it is kept [default: a digest]
    #[arg(long, value_name = "ID", value_parser = plain_name)]
    pub id: Option<String>,
    /// Append matrix, jobs and plan_id to this file, which is $GITHUB_OUTPUT
    #[arg(long, value_name = "FILE", requires = "out")]
    pub github_output: Option<PathBuf>,
    /// Print this Buildkite pipeline with {{parallelism}} or {{bench}}, and {{plan_id}}, filled in
    #[arg(long, value_name = "TEMPLATE", requires = "out")]
    pub buildkite: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamedBench {
    pub name: String,
    pub map: PathBuf,
}

impl FromStr for NamedBench {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, map) = text
            .split_once('=')
            .ok_or("give a name and a hardware map, such as rack-1=rack-1.yaml")?;
        Ok(Self {
            name: plain_name(name)?,
            map: map.into(),
        })
    }
}
