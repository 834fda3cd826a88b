//! From the options that choose images and cases to a plan.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use tempfile::TempDir;

use super::bazel::Bazel;
use super::choosing::{self, Choosing, Earlier};
use super::following::{self, Following};
use super::typed;
use crate::bench::Bench;
use crate::inputs::{self, Choice, Inputs};
use crate::plan::draft::{Capacity, Jobs, draft};
use crate::plan::file::Source;
use crate::plan::{self, FailedBefore, Filter, Job, Plan, PlanFile, Request, Shard, Venue};
use crate::record::Failure;
use crate::report::terminal::Terminal;
use crate::run::{NamedBoards, can_choose_cases, whole_job};
use crate::text::shell_line;

#[derive(Args, Clone)]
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
pub struct Filtering {
    /// Only these cases: suite, suite.case or suite::case, with *, commas, and - to exclude
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    pub filter: Vec<String>,
}

#[derive(Args)]
pub struct Selection {
    #[command(flatten)]
    pub images: Images,
    #[command(flatten)]
    pub filtering: Filtering,
    /// Only part I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub choosing: Choosing,
    #[command(flatten)]
    pub following: Following,
}

/// What is read before any result is written, since that may be in the same place.
pub struct Prepared {
    pub plan: Option<PlanFile>,
    pub earlier: Earlier,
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
        if let Some(pattern) = paths
            .iter()
            .find(|path| path.to_string_lossy().starts_with("//") && !path.exists())
        {
            return Err(Failure::usage(format!(
                "{} is a Bazel target, not an image\nhint: use `bazel test`, or `ztest-runner plan` and then `run --plan`",
                pattern.display()
            )));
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
    pub named_boards: NamedBoards<'a>,
    pub bench: Option<&'a Bench>,
    /// The run is neither a shard nor a job of a plan.
    pub is_whole_run: bool,
}

impl Filtering {
    /// From the values of `--filter`, else from Bazel's.
    pub fn parse(&self, bazel: Option<&Bazel>) -> Result<Option<Filter>, Failure> {
        let text = (!self.filter.is_empty())
            .then(|| self.filter.join(","))
            .or(bazel.and_then(|bazel| bazel.filter.clone()));
        text.map(|text| text.parse())
            .transpose()
            .map_err(Failure::usage)
    }
}

impl Images {
    /// Each with all of its cases. The directories hold unpacked bundles.
    pub async fn jobs(
        &self,
        given: &Circumstances<'_>,
        needs_cases: bool,
        terminal: &Terminal,
    ) -> Result<(Vec<Job>, Vec<TempDir>), Failure> {
        let Inputs {
            mut images,
            unpacked,
            ..
        } = self.load(given.failed_before, terminal)?;
        if let ([image], Some(label)) = (
            images.as_mut_slice(),
            given.bazel.and_then(|bazel| bazel.label.as_ref()),
        ) {
            image.scenario.clone_from(label);
        }
        let (mut jobs, list_with) = (Vec::new(), given.program_arguments.filter(|_| needs_cases));
        for image in images {
            jobs.push(whole_job(image, list_with, given.named_boards).await);
        }
        let unknown_bench = Bench::default();
        let bench = given.bench.unwrap_or(&unknown_bench);
        for job in &mut jobs {
            if job.venue == Venue::Board && job.can_select {
                job.can_select = can_choose_cases(&job.image, bench, !given.is_whole_run).await;
            }
        }
        Ok((jobs, unpacked))
    }
}

impl Selection {
    pub fn is_narrowed(&self) -> bool {
        self.shard.is_some()
            || self.choosing.narrows()
            || [
                &self.filtering.filter,
                &self.images.scenario,
                &self.images.platform,
            ]
            .iter()
            .any(|values| !values.is_empty())
    }

    pub fn prepare(&self) -> Result<Prepared, Failure> {
        Ok(Prepared {
            plan: self.following.read()?,
            earlier: self.choosing.read_earlier()?,
        })
    }

    /// What no result may overwrite.
    pub fn inputs(&self, prepared: Option<&Prepared>) -> Vec<PathBuf> {
        let planned = match prepared
            .and_then(|prepared| prepared.plan.as_ref())
            .map(|plan| &plan.source)
        {
            Some(Source::Images { paths, .. }) => &paths[..],
            _ => &[],
        };
        let own = self
            .images
            .paths
            .iter()
            .chain(planned)
            .chain(&self.following.plan);
        own.chain(self.choosing.paths()).cloned().collect()
    }

    /// The directories hold unpacked bundles.
    pub async fn plan(
        &self,
        prepared: &Prepared,
        given: &Circumstances<'_>,
        terminal: &Terminal,
    ) -> Result<(Plan, Vec<TempDir>), Failure> {
        if let Some(plan) = &prepared.plan {
            return following::images_of_job(self, plan, given, terminal).await;
        }
        let filter = self.filtering.parse(given.bazel)?;
        let request = Request {
            filter: filter.as_ref(),
            failed_before: given.failed_before,
            shard: (self.shard).or(given.bazel.map_or(Ok(None), |_| Bazel::shard())?),
        };
        let (jobs, unpacked) = self.images.jobs(given, filter.is_some(), terminal).await?;
        if !self.choosing.narrows() && self.choosing.timings.is_empty() {
            return Ok((plan::plan(jobs, &request), unpacked));
        }
        let (candidates, notes) = (self.choosing)
            .among_images(&jobs, request.filter, &prepared.earlier, &self.images)
            .await?;
        let one_job = Capacity {
            jobs: Jobs::Exactly(1),
            cores: 1,
            may_split_images: false,
        };
        let mut chosen = draft(&candidates, prepared.earlier.timings(), &one_job);
        chosen.notes.splice(..0, notes);
        chosen.asked = shell_line(typed::published_options(|id| {
            ["filter", "shard"].contains(&id) || choosing::OPTIONS.contains(&id)
        }));
        // The shards are cut first and by name, so that jobs which choose differently still share no case.
        let mut plan = plan::plan(jobs, &request);
        plan.jobs = chosen.narrow(plan.jobs);
        plan.summary = Some(chosen.summary([]));
        Ok((plan, unpacked))
    }
}
