//! From `plan`'s options to its candidates, and to the plan.

use super::PlanArgs;
use crate::cli::choosing::{Chosen, Earlier};
use crate::cli::selection::{Circumstances, Images};
use crate::cli::typed;
use crate::plan::bazel::{Bazel, is_target_pattern, match_targets, platform_options};
use crate::plan::benches::{NamedBench, find_boards};
use crate::plan::candidate::Candidate;
use crate::plan::draft::{Capacity, Jobs, draft};
use crate::plan::file::Source;
use crate::plan::{self, PlanFile, Request};
use crate::record::Failure;
use crate::report::terminal::Terminal;
use crate::run::NamedBoards;
use crate::text::shell_line;

/// These change nothing in what the plan runs.
const OUTPUT_OPTIONS: [&str; 5] = ["out", "id", "github_output", "buildkite", "bazel"];

struct Targets {
    patterns: Vec<String>,
    options: Vec<String>,
}

impl PlanArgs {
    fn circumstances(&self) -> Circumstances<'_> {
        Circumstances {
            named_boards: if self.splitting.bench.is_empty() {
                NamedBoards::None
            } else {
                NamedBoards::Required
            },
            ..Circumstances::default()
        }
    }

    /// None where the candidates are images.
    fn for_bazel(&self) -> Result<Option<Targets>, Failure> {
        let (patterns, images): (Vec<_>, Vec<_>) = self
            .images
            .paths
            .iter()
            .partition(|path| is_target_pattern(path));
        let is_exclusion = |word: &String| word.starts_with("-//") || word.starts_with("-@");
        let (exclusions, options): (Vec<_>, _) =
            self.bazel_arguments.iter().cloned().partition(is_exclusion);
        let for_images = [
            "filter",
            "scenario",
            "platform",
            "source_root",
            "success_signature",
            "changed_since",
            "bench",
        ];
        let refusal = match (patterns.first(), images.first()) {
            (None, _) if self.bazel_arguments.is_empty() => return Ok(None),
            (None, _) => {
                "what follows `--` is for Bazel, but no target pattern comes before it".to_owned()
            }
            (Some(pattern), Some(image)) => format!(
                "{} is a Bazel pattern, and {} is not\nhint: make one plan for each",
                pattern.display(),
                image.display()
            ),
            _ => match typed::options(|id| for_images.contains(&id)).first() {
                Some(option) => format!(
                    "{option} needs built images, and does not apply to Bazel targets\nhint: select targets with --select-command, and give Bazel's options after `--`"
                ),
                None => {
                    let patterns = patterns.iter().map(|path| path.display().to_string());
                    return Ok(Some(Targets {
                        patterns: patterns.chain(exclusions).collect(),
                        options,
                    }));
                }
            },
        };
        Err(Failure::usage(refusal))
    }

    fn asked(&self) -> Result<String, Failure> {
        self.asked_with(typed::published_options(|id| !OUTPUT_OPTIONS.contains(&id)))
    }

    /// Earlier versions stored select commands in full.
    fn asked_in_full(&self) -> Result<String, Failure> {
        self.asked_with(typed::options(|id| !OUTPUT_OPTIONS.contains(&id)))
    }

    fn asked_with(&self, options: Vec<String>) -> Result<String, Failure> {
        let paths = self
            .images
            .paths
            .iter()
            .map(|path| path.display().to_string());
        let mut words = paths.chain(options).collect::<Vec<_>>();
        if let Some(Targets { patterns, options }) = self.for_bazel()? {
            let shown = [
                &platform_options(&options),
                &patterns[self.images.paths.len()..],
            ]
            .concat();
            words.extend(
                shown
                    .first()
                    .map(|_| "--".to_owned())
                    .into_iter()
                    .chain(shown),
            );
        }
        Ok(shell_line(words))
    }

    /// An identifier that is used again for other work would leave that work unplanned.
    pub async fn checked(&self, plan: PlanFile, terminal: &Terminal) -> Result<PlanFile, Failure> {
        let hint = "hint: give each run of a pipeline its own --id";
        if plan.asked != self.asked()? && plan.asked != self.asked_in_full()? {
            return Err(Failure::usage(format!(
                "plan {} was made with other options: {}\n{hint}",
                plan.id, plan.asked
            )));
        }
        if self.for_bazel()?.is_none() {
            let (jobs, _unpacked) = self
                .images
                .jobs(&self.circumstances(), false, terminal)
                .await?;
            plan.part_of(None, jobs)
                .map_err(|failure| failure.with_detail(hint))?;
        }
        Ok(plan)
    }

    pub async fn make(&self, earlier: &Earlier, terminal: &Terminal) -> Result<PlanFile, Failure> {
        let mut benches = self.splitting.bench.clone();
        benches.sort();
        let (source, (candidates, notes)) = match self.for_bazel()? {
            Some(Targets { patterns, options }) => {
                let chosen = self.choose_targets(&patterns, &options, earlier).await?;
                let options = platform_options(&options);
                (Source::Bazel { patterns, options }, chosen)
            }
            None => {
                let Images {
                    paths,
                    scenario,
                    platform,
                    success_signature,
                    ..
                } = self.images.clone();
                let source = Source::Images {
                    paths,
                    scenarios: scenario,
                    platforms: platform,
                    success_signature,
                };
                (
                    source,
                    self.choose_images(&benches, earlier, terminal).await?,
                )
            }
        };
        let splitting = &self.splitting;
        let capacity = Capacity {
            jobs: match splitting.max_parallelism.zip(splitting.target_time) {
                Some((most, target)) => Jobs::Fewest { most, target },
                None if benches.is_empty() => Jobs::Exactly(splitting.parallelism.unwrap_or(1)),
                None => Jobs::Benches(benches.into_iter().map(|bench| bench.name).collect()),
            },
            cores: splitting.jobs,
            may_split_images: !splitting.no_split,
        };
        let mut plan = draft(&candidates, earlier.timings(), &capacity);
        plan.notes.splice(..0, notes);
        plan.id = self.outputs.id.clone().unwrap_or_else(|| plan.digest());
        (plan.asked, plan.source) = (self.asked()?, source);
        Ok(plan)
    }

    async fn choose_targets(
        &self,
        patterns: &[String],
        options: &[String],
        earlier: &Earlier,
    ) -> Result<Chosen, Failure> {
        let bazel = Bazel {
            program: &self.bazel,
            options,
        };
        let selectors = self.choosing.selectors().await?;
        let expansion = bazel.expand(patterns)?;
        let mut candidates =
            Vec::from_iter(expansion.tests.iter().cloned().map(Candidate::of_label));
        let mut notes = earlier.notes();
        if let Some(selectors) = selectors {
            let matches = match_targets(&selectors, &expansion, &bazel)?;
            notes.extend(selectors.apply(
                matches,
                &mut candidates,
                self.choosing.allow_no_tests,
            )?);
        }
        Ok((candidates, notes))
    }

    async fn choose_images(
        &self,
        benches: &[NamedBench],
        earlier: &Earlier,
        terminal: &Terminal,
    ) -> Result<Chosen, Failure> {
        let filter = self.filtering.parse(None)?;
        let (jobs, _unpacked) = self
            .images
            .jobs(&self.circumstances(), false, terminal)
            .await?;
        let (mut candidates, mut notes) = self
            .choosing
            .among_images(&jobs, filter.as_ref(), earlier, &self.images)
            .await?;
        find_boards(&mut candidates, &jobs, benches).await?;

        let request = Request {
            filter: filter.as_ref(),
            ..Request::default()
        };
        let filtered = plan::plan(jobs, &request);
        filtered
            .jobs
            .into_iter()
            .try_for_each(|job| job.selected.map(drop))?;
        match filtered.nothing_matches {
            Some(failure) if self.choosing.allow_no_tests => notes.push(failure.message),
            Some(failure) => return Err(failure),
            None => notes.extend(
                filtered
                    .unmatched
                    .iter()
                    .map(|pattern| format!("`{pattern}` matches no case")),
            ),
        }
        Ok((candidates, notes))
    }
}
