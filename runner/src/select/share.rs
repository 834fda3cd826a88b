//! What one `run` or `list` has to do: the chosen tests, or its shard or its job of them.

use std::collections::HashMap;
use std::path::PathBuf;

use tempfile::TempDir;
use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::record::{RecordedShard, Scope};
use ztest_core::text::shell_line;
use ztest_plan::draft::{Capacity, Jobs, draft};
use ztest_plan::file::Source;
use ztest_plan::{Filter, PlanFile, Selection, Shard};

use super::ci::shard_of_ci;
use super::past::{EarlierRun, PastResults};
use super::{Criteria, Loaded, Prebuilt, load_tests, read_plan};
use crate::cli::{ImageArgs, SELECTOR_OPTIONS, SelectionArgs, TypedOptions};
use crate::run::{Surroundings, Test};
use crate::terminal::Terminal;

/// The files that decide the selection. They are read before any result is written, since a
/// result may go to the same place.
pub struct Prepared {
    pub plan: Option<PlanFile>,
    pub past: PastResults,
}

impl Prepared {
    pub fn read(args: &SelectionArgs) -> Result<Self, Error> {
        let plan = args.job.plan.as_deref().map(read_plan).transpose()?;
        if let (Some(plan), Some(path), Some(id)) = (&plan, &args.job.plan, &args.job.plan_id)
            && *id != plan.id
        {
            return Err(Error::usage(format!(
                "{} is plan {}, but this job is for plan {id}",
                path.display(),
                plan.id
            ))
            .with_hint("fetch the plan that this pipeline made"));
        }
        let selectors = &args.selectors;
        let past = PastResults::read(&selectors.changed_since, &selectors.timings)?;
        Ok(Self { plan, past })
    }

    pub fn planned_paths(&self) -> &[PathBuf] {
        match self.plan.as_ref().map(|plan| &plan.source) {
            Some(Source::Images { paths, .. }) => paths,
            _ => &[],
        }
    }
}

/// What `run` and `list` add to their options.
pub struct Request<'a> {
    pub args: &'a SelectionArgs,
    pub typed: &'a TypedOptions,
    pub prepared: &'a Prepared,
    pub filter: Option<&'a Filter>,
    pub filter_may_miss: bool,
    /// `--shard`, or Bazel's shard.
    pub shard: Option<Shard>,
    pub earlier_run: Option<&'a EarlierRun>,
    pub bazel_label: Option<&'a str>,
    pub around: Surroundings<'a>,
}

#[derive(Default)]
pub struct Share {
    /// If there is a summary, the slowest test comes first. Otherwise they are sorted by identity.
    pub tests: Vec<Test>,
    /// Where bundles are unpacked. The tests need these directories.
    pub unpacked: Vec<TempDir>,
    /// How the tests were chosen, if a plan, selectors or past results had a part in that.
    pub summary: Option<String>,
    pub notes: Vec<String>,
    pub shard: Option<RecordedShard>,
    pub scope: Scope,
    /// Every scenario in every shard is only built, and not run.
    pub is_all_build_only: bool,
}

/// The position of this job in the plan. None if the plan is empty.
pub fn job_position(args: &SelectionArgs, plan: &PlanFile) -> Result<Option<usize>, Error> {
    match (args.shard, args.job.bench.as_deref()) {
        (None, None) => plan.job_for(shard_of_ci()?, None),
        (shard, bench) => plan.job_for(shard, bench),
    }
}

impl Request<'_> {
    pub async fn share(&self, prebuilt: Prebuilt, terminal: &Terminal) -> Result<Share, Error> {
        match &self.prepared.plan {
            Some(plan) => self.share_of_plan(plan, terminal).await,
            None => self.share_of_selection(prebuilt, terminal).await,
        }
    }

    async fn share_of_selection(
        &self,
        prebuilt: Prebuilt,
        terminal: &Terminal,
    ) -> Result<Share, Error> {
        let selectors = &self.args.selectors;
        let mut images = self.args.images.clone();
        if let Some(earlier) = self.earlier_run
            && images.paths.is_empty()
        {
            images.paths.clone_from(&earlier.paths);
        }
        let loaded =
            load_tests(&images, prebuilt, self.bazel_label, &self.around, terminal).await?;
        let mut selection = loaded.selection(!selectors.changed_since.is_empty())?;
        let criteria = Criteria {
            filter: self.filter,
            filter_may_miss: self.filter_may_miss,
            selectors,
            past: &self.prepared.past,
            source_root: images.source_root.as_deref(),
        };
        let mut share = Share {
            notes: criteria.apply(&mut selection, &loaded.tests).await?,
            is_all_build_only: is_all_build_only(&loaded),
            ..Share::default()
        };
        if let Some(earlier) = self.earlier_run {
            selection.rerun(&earlier.unsettled);
            share.scope.all_shards = selection.chosen_cases();
        }
        let mut order: Vec<_> = selection.chosen().map(|test| test.id.clone()).collect();
        if selectors.narrows() || !selectors.timings.is_empty() {
            let plan = self.as_one_job(&selection);
            order = plan.order_of(&plan.jobs[0]).cloned().collect();
            share.summary = Some(plan.summary([]));
        }
        if let Some(shard) = self.shard {
            let scenarios: HashMap<_, _> = loaded
                .tests
                .iter()
                .map(|test| (&test.id, &*test.image.scenario))
                .collect();
            let tests = selection
                .candidates
                .iter()
                .map(|test| (test.id.platform(), scenarios[&test.id], &test.chosen));
            share.shard = Some(shard.recorded(tests));
            selection.shard(shard);
        }
        if self.earlier_run.is_some() {
            share.scope.this_shard = selection.chosen_cases();
        }
        Ok(share.with_chosen(loaded, selection, &order))
    }

    /// Estimates the chosen tests, for their order and for the summary.
    fn as_one_job(&self, selection: &Selection) -> PlanFile {
        let capacity = Capacity {
            jobs: Jobs::Exactly(1),
            cores: 1,
            may_split_images: false,
        };
        let mut plan = draft(
            &selection.candidates,
            self.prepared.past.timings(),
            &capacity,
        );
        let chooses =
            |id: &str| ["filter", "shard"].contains(&id) || SELECTOR_OPTIONS.contains(&id);
        plan.asked = shell_line(self.typed.published_words(chooses));
        plan.notes.clone_from(&selection.notes);
        plan
    }

    async fn share_of_plan(&self, plan: &PlanFile, terminal: &Terminal) -> Result<Share, Error> {
        let position = job_position(self.args, plan)?;
        let job = position.map(|at| &plan.jobs[at]);
        let images = with_planned_defaults(self.args.images.clone(), &plan.source);
        // A job with nothing to do need not have fetched any image.
        let is_idle = job.is_none_or(|job| job.parts.is_empty());
        let loaded = if is_idle && !images.paths.iter().any(|path| path.exists()) {
            Loaded::default()
        } else {
            load_tests(
                &images,
                Prebuilt::default(),
                self.bazel_label,
                &self.around,
                terminal,
            )
            .await?
        };
        let mut selection = loaded.selection(true)?;
        selection.follow(plan, job)?;
        let share = Share {
            summary: Some(plan.summary(position)),
            shard: position.and_then(|at| plan.recorded_shard(at)),
            is_all_build_only: is_all_build_only(&loaded) && loaded.tests.len() == plan.tests.len(),
            ..Share::default()
        };
        let order: Vec<_> = job
            .iter()
            .flat_map(|job| plan.order_of(job))
            .cloned()
            .collect();
        Ok(share.with_chosen(loaded, selection, &order))
    }
}

impl Share {
    fn with_chosen(mut self, loaded: Loaded, selection: Selection, order: &[TestId]) -> Self {
        let mut tests: HashMap<_, _> = loaded
            .tests
            .into_iter()
            .map(|test| (test.id.clone(), test))
            .collect();
        for candidate in selection.candidates {
            if !candidate.is_chosen() {
                tests.remove(&candidate.id);
            } else if let Some(test) = tests.get_mut(&candidate.id) {
                test.chosen = candidate.chosen;
                test.refusal = candidate.refusal;
            }
        }
        self.tests = order.iter().filter_map(|id| tests.remove(id)).collect();
        self.unpacked = loaded.unpacked;
        self
    }
}

fn is_all_build_only(loaded: &Loaded) -> bool {
    let mut settings = loaded.tests.iter().map(|test| &test.image.settings);
    !loaded.tests.is_empty() && settings.all(|settings| settings.is_build_only())
}

/// A job need not repeat the options that chose the plan's images.
fn with_planned_defaults(mut args: ImageArgs, source: &Source) -> ImageArgs {
    if let Source::Images {
        paths,
        scenarios,
        platforms,
        success_signature,
    } = source
    {
        if args.paths.is_empty() {
            args.paths.clone_from(paths);
        }
        if args.scenario.is_empty() {
            args.scenario.clone_from(scenarios);
        }
        if args.platform.is_empty() {
            args.platform.clone_from(platforms);
        }
        args.success_signature = args.success_signature.or(success_signature.clone());
    }
    args
}
