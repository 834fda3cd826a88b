//! The options that choose tests by selectors and by change, for `plan`, `run` and `list`.

use std::path::PathBuf;

use clap::Args;
use indexmap::IndexSet;

use super::selection::Images;
use crate::plan::candidate::Candidate;
use crate::plan::history::History;
use crate::plan::image_selectors::match_images;
use crate::plan::passed_before::drop_unchanged;
use crate::plan::selectors::Selectors;
use crate::plan::{Filter, Job};
use crate::record::Failure;

pub const OPTIONS: [&str; 7] = [
    "select",
    "select_command",
    "select_file",
    "select_env",
    "allow_no_tests",
    "changed_since",
    "timings",
];

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct Choosing {
    /// Only what this selects: a test's name or label, a suite, a case, or a path
    #[arg(long, value_name = "SELECTOR", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    select: Vec<String>,
    /// A shell command that prints one selector a line; if it prints none, nothing runs
    #[arg(long, value_name = "COMMAND")]
    select_command: Vec<String>,
    /// A file with one selector a line; - is standard input
    #[arg(long, value_name = "FILE")]
    select_file: Vec<PathBuf>,
    /// An environment variable with one selector a line
    #[arg(long, value_name = "NAME")]
    select_env: Vec<String>,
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

/// The candidates, and what is to be said about the choice among them.
pub type Chosen = (Vec<Candidate>, Vec<String>);

/// What earlier runs left.
pub struct Earlier {
    timings: Option<History>,
    passes: History,
}

impl Earlier {
    /// The records of `--changed-since` serve where nothing else is given.
    pub fn timings(&self) -> &History {
        self.timings.as_ref().unwrap_or(&self.passes)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.timings().files.iter().chain(&self.passes.files)
    }

    pub fn notes(&self) -> Vec<String> {
        let histories = self.timings.iter().chain([&self.passes]);
        let notes = IndexSet::<_>::from_iter(histories.flat_map(|history| &history.notes));
        notes.into_iter().cloned().collect()
    }
}

impl Choosing {
    fn has_selectors(&self) -> bool {
        [&self.select, &self.select_command, &self.select_env]
            .iter()
            .any(|values| !values.is_empty())
            || !self.select_file.is_empty()
    }

    pub fn narrows(&self) -> bool {
        self.has_selectors() || !self.changed_since.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.select_file
            .iter()
            .chain(&self.changed_since)
            .chain(&self.timings)
    }

    pub fn read_earlier(&self) -> Result<Earlier, Failure> {
        let passes = History::read(&self.changed_since)?;
        let timings = (!self.timings.is_empty())
            .then(|| History::read(&self.timings))
            .transpose()?;
        Ok(Earlier { timings, passes })
    }

    /// None if no option gives any, which selects everything.
    pub async fn selectors(&self) -> Result<Option<Selectors>, Failure> {
        let mut selectors = Selectors::default();
        self.select
            .iter()
            .for_each(|text| selectors.add_lines(text));
        for path in &self.select_file {
            selectors.add_file(path).await?;
        }
        self.select_env
            .iter()
            .try_for_each(|name| selectors.add_variable(name))?;
        for command in &self.select_command {
            selectors.add_command(command).await?;
        }
        Ok(self.has_selectors().then_some(selectors))
    }

    /// The candidates are in the order of `jobs`.
    pub async fn among_images(
        &self,
        jobs: &[Job],
        filter: Option<&Filter>,
        earlier: &Earlier,
        images: &Images,
    ) -> Result<Chosen, Failure> {
        let candidates = jobs.iter().map(|job| Candidate::of_image(job, filter));
        let mut candidates = candidates.collect::<Result<Vec<_>, _>>()?;
        let mut notes = earlier.notes();
        if let Some(selectors) = self.selectors().await? {
            let matches = match_images(&selectors, jobs, images.source_root.as_deref());
            notes.extend(selectors.apply(matches, &mut candidates, self.allow_no_tests)?);
        }
        if !self.changed_since.is_empty() {
            notes.push(drop_unchanged(&mut candidates, jobs, &earlier.passes.timed));
        }
        Ok((candidates, notes))
    }
}
