//! The command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use super::bench::BenchCommand;
use super::hardware_args::Hardware;
use crate::bench::probe;
use crate::judge::Expectations;
use crate::plan::Shard;

const MAX_DURATION: Duration = Duration::from_secs(365 * 24 * 3600);

/// Runs Zephyr ztest firmware and judges its console case by case.
#[derive(Parser)]
#[command(name = "ztest-runner", version, args_override_self = true, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 passed, 1 the firmware failed, 2 wrong command line or configuration, \
3 the bench failed, 4 nothing to run, 128+N stopped by signal N";

#[derive(Subcommand)]
pub enum Command {
    /// Run test images
    Run(Box<RunArgs>),
    /// Print the cases of test images, without running them
    List(Selection),
    /// Judge a saved console
    Replay(ReplayArgs),
    /// Pack images into one file that `run` takes on a machine without Zephyr
    Bundle(BundleArgs),
    /// Look after the boards of this host
    #[command(subcommand)]
    Bench(BenchCommand),
    #[command(name = probe::SUBCOMMAND, hide = true)]
    ProbeWorker { request: String },
}

#[derive(Args)]
pub struct Images {
    /// Zephyr build directories, twister-out directories, bundles, test executables or firmware files
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only the images of this scenario; * matches anything
    #[arg(long, short, value_name = "PATTERN")]
    pub scenario: Vec<String>,
    /// Only the images for this board
    #[arg(long, short, value_name = "NAME")]
    pub platform: Vec<String>,
    /// Where the source tree is, if not where it was built
    #[arg(long, value_name = "DIR")]
    pub source_root: Option<PathBuf>,
}

#[derive(Args)]
pub struct BundleArgs {
    #[command(flatten)]
    pub images: Images,
    /// The bundle to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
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
    #[arg(long, value_name = "RECORD")]
    pub rerun_failed: Option<PathBuf>,
    /// twister's list of scenarios not to run
    #[arg(long, value_name = "FILE")]
    pub quarantine_list: Vec<PathBuf>,
    /// Run only the scenarios on that list
    #[arg(long, requires = "quarantine_list")]
    pub quarantine_verify: bool,
}

#[derive(Args)]
pub struct Selection {
    #[command(flatten)]
    pub images: Images,
    /// Only these cases: suite, suite.case or suite::case, with *, commas, and - to exclude
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    pub filter: Vec<String>,
    /// Only part I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub selection: Selection,
    /// Time limit for each image [default: its scenario's, else 60s; under Bazel, just short of Bazel's]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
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
    pub judging: Judging,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub scenarios: Scenarios,
    #[command(flatten)]
    pub flakiness: Flakiness,
    #[command(flatten)]
    pub hardware: Hardware,
    /// Arguments for native programs
    #[arg(last = true, value_name = "ARGS")]
    pub program_arguments: Vec<OsString>,
}

#[derive(Args)]
pub struct ReplayArgs {
    /// The saved console, or - for standard input
    pub log: PathBuf,
    /// The program's exit status; 128+N for signal N
    #[arg(long, value_name = "N")]
    pub exit_code: Option<u8>,
    /// The image that printed it, for its list of cases and its source paths
    #[arg(long, value_name = "FILE")]
    pub elf: Option<PathBuf>,
    /// Where the source tree is, if not where it was built
    #[arg(long, value_name = "DIR")]
    pub source_root: Option<PathBuf>,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Args)]
#[command(next_help_heading = "Verdict")]
pub struct Judging {
    /// Accept faults that the firmware survives
    #[arg(long)]
    pub ignore_faults: bool,
    /// Accept resets
    #[arg(long)]
    pub expect_reboot: bool,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Results")]
pub struct Reporting {
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub xml: Option<PathBuf>,
    /// Write the run's record and the raw consoles into this directory
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Show the console as it comes
    #[arg(long, short)]
    pub verbose: bool,
}

impl Judging {
    pub fn expectations(&self) -> Expectations {
        Expectations {
            ignore_faults: self.ignore_faults,
            expect_reboot: self.expect_reboot,

            ..Expectations::default()
        }
    }
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|factor| (0.001..=1000.0).contains(factor))
        .ok_or("give a number from 0.001 to 1000")
}

/// A number alone is seconds, as in twister and Bazel.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    duration
        .filter(|duration| !duration.is_zero() && *duration <= MAX_DURATION)
        .ok_or("give a time above zero and up to a year, such as 500ms, 90s or 2m".to_owned())
}
