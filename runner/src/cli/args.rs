//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use super::bench::BenchCommand;
use super::plan::PlanArgs;
use super::report::ReportArgs;
use super::results::Reporting;
use super::run::RunArgs;
use super::selection::{Images, Selection};
use crate::bench::probe;
use crate::judge::Expectations;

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
    List(Box<Selection>),
    /// Judge a saved console
    Replay(ReplayArgs),
    /// Choose tests and split them over parallel jobs
    Plan(Box<PlanArgs>),
    /// Merge results into one HTML page, JUnit file or Markdown summary
    Report(ReportArgs),
    /// Pack images into one file that `run` takes on a machine without Zephyr
    Bundle(BundleArgs),
    /// Look after the boards of this host
    #[command(subcommand)]
    Bench(BenchCommand),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a directory
    Man { dir: PathBuf },
    #[command(name = probe::SUBCOMMAND, hide = true)]
    ProbeWorker { request: String },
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

impl Judging {
    pub fn expectations(&self) -> Expectations {
        Expectations {
            ignore_faults: self.ignore_faults,
            expect_reboot: self.expect_reboot,

            ..Expectations::default()
        }
    }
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
