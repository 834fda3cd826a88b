//! The command line. This module only parses it, and `commands` acts on it.

mod bench;
mod build;
mod hardware;
mod plan;
mod refused;
mod report;
mod run;
mod selection;
mod typed;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use ztest_core::judge::Expectations;
use ztest_device::bench::probe;

pub use self::bench::{BenchCommand, HoldArgs};
pub use self::build::{BuildArgs, CacheArgs, SourceArgs};
pub use self::hardware::{BenchArgs, HardwareArgs};
pub use self::plan::{NamedBench, PlanArgs};
pub use self::refused::Refused;
pub use self::report::ReportArgs;
pub use self::run::RunArgs;
pub use self::selection::{
    FilterArgs, ImageArgs, PLAN_JOB_OPTIONS, SELECTOR_OPTIONS, SelectionArgs, SelectorArgs,
};
pub use self::typed::TypedOptions;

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
    /// Run tests, from their sources or from finished images
    Run(Box<RunArgs>),
    /// Build the scenarios of source directories, without running them
    Build(BuildArgs),
    /// Print the cases of test images, without running them
    List(Box<SelectionArgs>),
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
    #[command(name = ztest_build::python::SUBCOMMAND, hide = true, disable_help_flag = true)]
    BuildScript {
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
    #[command(name = "internal-action", hide = true)]
    BazelAction {
        action: PathBuf,
        #[command(flatten)]
        cache: CacheArgs,
    },
    #[command(name = "internal-digest", hide = true)]
    BazelDigest { question: PathBuf },
}

#[derive(Args)]
pub struct BundleArgs {
    #[command(flatten)]
    pub images: ImageArgs,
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
    pub judging: JudgingArgs,
    #[command(flatten)]
    pub reporting: ReportingArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Verdict")]
pub struct JudgingArgs {
    /// Accept faults that the firmware survives
    #[arg(long)]
    pub ignore_faults: bool,
    /// Accept resets
    #[arg(long)]
    pub expect_reboot: bool,
}

impl JudgingArgs {
    pub fn expectations(&self) -> Expectations {
        Expectations {
            ignore_faults: self.ignore_faults,
            expect_reboot: self.expect_reboot,
            ..Expectations::default()
        }
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Results")]
pub struct ReportingArgs {
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub xml: Option<PathBuf>,
    /// Write the results as one page that opens without a server
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write the run's record and the raw consoles into this directory
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Show the console as it comes
    #[arg(long, short)]
    pub verbose: bool,
}

pub fn parse() -> Result<(Command, TypedOptions), clap::Error> {
    let mut definition = Cli::command();
    let matches = definition.try_get_matches_from_mut(std::env::args_os())?;
    let typed = matches
        .subcommand()
        .and_then(|(name, given)| Some(TypedOptions::of(definition.find_subcommand(name)?, given)));
    let cli = Cli::from_arg_matches(&matches)?;
    Ok((cli.command, typed.unwrap_or_default()))
}

/// A number alone is seconds, as in twister and Bazel.
fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    duration
        .filter(|duration| !duration.is_zero() && *duration <= MAX_DURATION)
        .ok_or("give a time above zero and up to a year, such as 500ms, 90s or 2m".to_owned())
}
