//! The options that choose images and cases.

use std::path::PathBuf;

use clap::Args;
use ztest_plan::Shard;

/// The fields of [`SelectorArgs`].
pub const SELECTOR_OPTIONS: [&str; 7] = [
    "select",
    "select_command",
    "select_file",
    "select_env",
    "allow_no_tests",
    "changed_since",
    "timings",
];

/// The fields of [`PlanJobArgs`].
pub const PLAN_JOB_OPTIONS: [&str; 4] = ["plan", "plan_id", "bench", "bazel"];

#[derive(Args, Clone)]
pub struct ImageArgs {
    /// Zephyr build directories, twister-out directories, bundles, test executables or firmware files; for `run`, also source directories
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only the images of this scenario; * matches anything
    #[arg(long, short, value_name = "PATTERN")]
    pub scenario: Vec<String>,
    /// Only the images for this platform; for a source directory, build for it [default: native_sim]
    #[arg(long, short, value_name = "NAME")]
    pub platform: Vec<String>,
    /// Where the source tree is, if not where it was built
    #[arg(long, value_name = "DIR")]
    pub source_root: Option<PathBuf>,
    /// Judge each image as one case, which passes once it prints this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = signature)]
    pub success_signature: Option<String>,
}

#[derive(Args)]
pub struct FilterArgs {
    /// Only these cases: suite, suite.case or suite::case, with *, commas, and - to exclude
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    pub filter: Vec<String>,
}

#[derive(Args)]
pub struct SelectionArgs {
    #[command(flatten)]
    pub images: ImageArgs,
    #[command(flatten)]
    pub filtering: FilterArgs,
    /// Only part I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub selectors: SelectorArgs,
    #[command(flatten)]
    pub job: PlanJobArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectorArgs {
    /// Only what this selects: a test's name or label, a suite, a case, or a path
    #[arg(long, value_name = "SELECTOR", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub select: Vec<String>,
    /// A shell command that prints one selector a line; if it prints none, nothing runs
    #[arg(long, value_name = "COMMAND")]
    pub select_command: Vec<String>,
    /// A file with one selector a line; - is standard input
    #[arg(long, value_name = "FILE")]
    pub select_file: Vec<PathBuf>,
    /// An environment variable with one selector a line
    #[arg(long, value_name = "NAME")]
    pub select_env: Vec<String>,
    /// Pass when no selector matches a test
    #[arg(long)]
    pub allow_no_tests: bool,
    /// Leave out the images that passed, as they are now, in this record or in those under this directory
    #[arg(long, value_name = "RECORD")]
    pub changed_since: Vec<PathBuf>,
    /// Past durations: a record, JUnit XML, twister.json, Bazel's events or test logs, or a directory of these
    #[arg(long, value_name = "PATH")]
    pub timings: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Following a plan")]
pub struct PlanJobArgs {
    /// Run only one job of this plan; --shard names the job, or else Buildkite's or GitLab's variables do
    #[arg(long, value_name = "FILE", conflicts_with = "filter", conflicts_with_all = SELECTOR_OPTIONS)]
    pub plan: Option<PathBuf>,
    /// Refuse a plan that has another identifier
    #[arg(long, value_name = "ID", requires = "plan")]
    pub plan_id: Option<String>,
    /// In a plan for benches, the name of this bench
    #[arg(long, value_name = "NAME", requires = "plan", conflicts_with = "shard")]
    pub bench: Option<String>,
    /// For a plan of Bazel targets, the program to run [default: bazel]
    #[arg(long, value_name = "PROGRAM", requires = "plan")]
    pub bazel: Option<PathBuf>,
}

fn signature(text: &str) -> Result<String, &'static str> {
    (!text.trim().is_empty() && !text.contains('\n'))
        .then(|| text.to_owned())
        .ok_or("give some text from one line of the console")
}

impl SelectorArgs {
    pub fn has_selectors(&self) -> bool {
        !(self.select.is_empty()
            && self.select_command.is_empty()
            && self.select_file.is_empty()
            && self.select_env.is_empty())
    }

    pub fn narrows(&self) -> bool {
        self.has_selectors() || !self.changed_since.is_empty()
    }

    pub fn input_files(&self) -> impl Iterator<Item = &PathBuf> {
        let past = self.changed_since.iter().chain(&self.timings);
        self.select_file.iter().chain(past)
    }
}

impl SelectionArgs {
    pub fn input_files(&self) -> Vec<PathBuf> {
        let own = self.images.paths.iter().chain(&self.job.plan);
        own.chain(self.selectors.input_files()).cloned().collect()
    }
}
