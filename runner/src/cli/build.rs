//! The options for building from source.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use ztest_build::{DEFAULT_CACHE_SIZE, Settings};

#[derive(Args)]
pub struct BuildArgs {
    /// Directories with a testcase.yaml, sample.yaml or tests.yaml in or below them
    #[arg(value_name = "DIR", required = true)]
    pub paths: Vec<PathBuf>,
    /// Only this scenario; * matches anything
    #[arg(long, short, value_name = "PATTERN")]
    pub scenario: Vec<String>,
    /// Build for this platform [default: native_sim]
    #[arg(long, short, value_name = "NAME")]
    pub platform: Vec<String>,
    /// Copy the builds into this directory, which `run`, `plan` and `bundle` take
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// How many commands run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub sources: SourceArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Building")]
pub struct SourceArgs {
    /// Only the scenarios that have this tag
    #[arg(long, value_name = "TAG")]
    pub tag: Vec<String>,
    /// Name each scenario that is left out, with the reason
    #[arg(long)]
    pub show_left_out: bool,
    #[command(flatten)]
    pub cache: CacheArgs,
}

#[derive(Args)]
pub struct CacheArgs {
    /// The build cache's directory, or `off` [default: ~/.cache/ztest-runner]
    #[arg(long, value_name = "DIR", env = "ZTEST_BUILD_CACHE")]
    pub build_cache: Option<PathBuf>,
    /// The build cache's limit, such as 20GB [default: 5GB]
    #[arg(long, value_name = "SIZE", env = "ZTEST_BUILD_CACHE_SIZE", value_parser = size)]
    pub build_cache_size: Option<u64>,
}

impl CacheArgs {
    pub fn settings(&self, default_dir: Option<PathBuf>, jobs: Option<NonZeroUsize>) -> Settings {
        let dir = self.build_cache.clone().or(default_dir);
        let jobs = jobs.or_else(|| std::thread::available_parallelism().ok());
        Settings {
            cache_dir: dir.filter(|dir| *dir != *"off"),
            cache_size: self.build_cache_size.unwrap_or(DEFAULT_CACHE_SIZE),
            jobs: jobs.map_or(1, usize::from),
        }
    }
}

/// A number alone is refused, because 20 bytes is not what anyone means.
fn size(text: &str) -> Result<u64, &'static str> {
    let size = parse_size::parse_size(text).ok();
    size.filter(|_| text.ends_with(char::is_alphabetic))
        .ok_or("give a size with its unit, such as 500MB or 20GB")
}
