//! `run`'s command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::{HardwareArgs, JudgingArgs, ReportingArgs, SelectionArgs, SourceArgs, duration};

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
    /// How many programs, emulators and compilers run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Stop at the first failure
    #[arg(long)]
    pub fail_fast: bool,
    #[command(flatten)]
    pub selection: SelectionArgs,
    #[command(flatten)]
    pub sources: SourceArgs,
    /// Run a build directory's image as it is, without bringing it up to date
    #[arg(long, help_heading = "Building")]
    pub no_build: bool,
    /// After each edit, build and run what it reaches, earlier failures first
    #[arg(long, help_heading = "Building", conflicts_with_all = ["no_build", "plan", "shard", "rerun_failed"])]
    pub watch: bool,
    #[command(flatten)]
    pub judging: JudgingArgs,
    #[command(flatten)]
    pub reporting: ReportingArgs,
    #[command(flatten)]
    pub scenarios: Scenarios,
    #[command(flatten)]
    pub flakiness: Flakiness,
    #[command(flatten)]
    pub hardware: HardwareArgs,
    /// Arguments for native programs; with a plan of Bazel targets, for `bazel test`
    #[arg(last = true, value_name = "ARGS")]
    pub program_arguments: Vec<OsString>,
}

#[derive(Args)]
#[command(next_help_heading = "Scenarios")]
pub struct Scenarios {
    /// Report a scenario that only twister can run as not run, instead of failing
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
