//! `report`'s command line.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub struct ReportArgs {
    /// Bazel's event JSON, bazel-testlogs, a record, JUnit XML, a twister-out, or a directory that holds any of these
    #[arg(value_name = "PATH", required_unless_present = "plan")]
    pub paths: Vec<PathBuf>,
    /// Write one page that opens without a server
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Copy the whole logs and outputs into a directory beside the page, and link to them
    #[arg(long, requires = "html")]
    pub copy_files: bool,
    /// Write one JUnit file, with an entry for each case
    #[arg(long, value_name = "FILE")]
    pub xml: Option<PathBuf>,
    /// Write a summary for a CI job
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Also fail on a result that is cached, flaky, quarantined or not run
    #[arg(long)]
    pub strict: bool,
    /// These are one job's results, so the other shards or jobs may be missing
    #[arg(long)]
    pub partial: bool,
    /// Show the plan's jobs, and fail if a planned test has no result
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
}
