//! From the options that choose images and cases to a plan.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use tempfile::TempDir;

use super::bazel::Bazel;
use crate::inputs::{self, Choice, Inputs};
use crate::plan::{self, FailedBefore, Filter, Plan, Request, Shard};
use crate::record::Failure;
use crate::report::terminal::Terminal;
use crate::run::whole_job;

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
    /// Judge each image as one case, which passes once it prints this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = signature)]
    pub success_signature: Option<String>,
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

fn signature(text: &str) -> Result<String, &'static str> {
    (!text.trim().is_empty() && !text.contains('\n'))
        .then(|| text.to_owned())
        .ok_or("give some text from one line of the console")
}

impl Images {
    pub fn load(
        &self,
        failed_before: Option<&FailedBefore>,
        terminal: &Terminal,
    ) -> Result<Inputs, Failure> {
        let paths = failed_before
            .filter(|_| self.paths.is_empty())
            .map_or(&self.paths, |failed| &failed.paths);
        if paths.is_empty() {
            return Err(Failure::usage(
                "no PATH was given\nhint: give a build directory, a twister-out, a bundle or a test executable",
            ));
        }
        let mut inputs = inputs::load(
            paths,
            &Choice::new(&self.scenario, &self.platform),
            self.source_root.as_deref(),
        )?;
        if let Some(text) = &self.success_signature {
            for image in &mut inputs.images {
                image.set_settings(image.settings.clone().with_signature(text));
            }
        }
        inputs.notes.iter().for_each(|note| terminal.note(note));
        Ok(inputs)
    }
}

/// What planning may rely on besides the options.
#[derive(Default)]
pub struct Circumstances<'a> {
    pub bazel: Option<&'a Bazel>,
    pub failed_before: Option<&'a FailedBefore>,
    /// None when nothing may be started.
    pub program_arguments: Option<&'a [OsString]>,
    pub names_a_board: bool,
}

impl Selection {
    pub fn is_narrowed(&self) -> bool {
        self.shard.is_some()
            || [&self.filter, &self.images.scenario, &self.images.platform]
                .iter()
                .any(|values| !values.is_empty())
    }

    /// The directories hold unpacked bundles.
    pub async fn plan(
        &self,
        given: &Circumstances<'_>,
        terminal: &Terminal,
    ) -> Result<(Plan, Vec<TempDir>), Failure> {
        let text = (!self.filter.is_empty())
            .then(|| self.filter.join(","))
            .or(given.bazel.and_then(|bazel| bazel.filter.clone()));
        let filter: Option<Filter> = text
            .map(|text| text.parse())
            .transpose()
            .map_err(Failure::usage)?;
        let shard = self
            .shard
            .or(given.bazel.map_or(Ok(None), |_| Bazel::shard())?);
        let Inputs {
            mut images,
            unpacked,
            ..
        } = self.images.load(given.failed_before, terminal)?;
        if let ([image], Some(label)) = (
            images.as_mut_slice(),
            given.bazel.and_then(|bazel| bazel.label.as_ref()),
        ) {
            image.scenario.clone_from(label);
        }
        let mut jobs = Vec::new();
        for image in images {
            jobs.push(
                whole_job(
                    image,
                    given.program_arguments.filter(|_| filter.is_some()),
                    given.names_a_board,
                )
                .await,
            );
        }
        Ok((
            plan::plan(
                jobs,
                &Request {
                    filter: filter.as_ref(),
                    failed_before: given.failed_before,
                    shard,
                },
            ),
            unpacked,
        ))
    }
}
