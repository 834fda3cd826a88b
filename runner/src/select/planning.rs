//! From `plan`'s options to its selection, and from that to the plan.

use ztest_core::error::Error;
use ztest_core::text::shell_line;
use ztest_plan::candidate::Candidate;
use ztest_plan::draft::{Capacity, Jobs, draft};
use ztest_plan::file::Source;
use ztest_plan::{PlanFile, Selection};

use super::bazel::{Bazel, is_target_pattern, match_targets, platform_options};
use super::benches::find_boards;
use super::past::PastResults;
use super::{Criteria, Loaded, Prebuilt, exists, load_tests, parse_filter, read_selectors};
use crate::cli::{NamedBench, PlanArgs, TypedOptions};
use crate::run::{NamedBoards, Surroundings};
use crate::terminal::Terminal;

/// These options change nothing in what the plan runs.
const OUTPUT_OPTIONS: [&str; 5] = ["out", "id", "github_output", "buildkite", "bazel"];

/// These options need built images.
const IMAGE_OPTIONS: [&str; 7] = [
    "filter",
    "scenario",
    "platform",
    "source_root",
    "success_signature",
    "changed_since",
    "bench",
];

/// The patterns and the options for Bazel, in a plan of its targets.
struct Targets {
    patterns: Vec<String>,
    options: Vec<String>,
}

pub struct Planner<'a> {
    args: &'a PlanArgs,
    typed: &'a TypedOptions,
    terminal: &'a Terminal,
    /// None if the tests are images.
    targets: Option<Targets>,
}

fn targets_of(args: &PlanArgs, typed: &TypedOptions) -> Result<Option<Targets>, Error> {
    let paths = args.images.paths.iter();
    let (patterns, images): (Vec<_>, Vec<_>) = paths.partition(|path| is_target_pattern(path));
    let Some(pattern) = patterns.first() else {
        if args.bazel_arguments.is_empty() {
            return Ok(None);
        }
        return Err(Error::usage(
            "what follows `--` is for Bazel, but no target pattern comes before it",
        ));
    };
    if let Some(image) = images.first() {
        return Err(Error::usage(format!(
            "{} is a Bazel pattern, and {} is not",
            pattern.display(),
            image.display()
        ))
        .with_hint("make one plan for each"));
    }
    if let Some(option) = typed.words(|id| IMAGE_OPTIONS.contains(&id)).first() {
        return Err(Error::usage(format!(
            "{option} needs built images, and does not apply to Bazel targets"
        ))
        .with_hint("select targets with --select-command, and give Bazel's options after `--`"));
    }
    let is_exclusion = |word: &String| word.starts_with("-//") || word.starts_with("-@");
    let (exclusions, options): (Vec<_>, _) =
        args.bazel_arguments.iter().cloned().partition(is_exclusion);
    let patterns = patterns.iter().map(|path| path.display().to_string());
    Ok(Some(Targets {
        patterns: patterns.chain(exclusions).collect(),
        options,
    }))
}

impl<'a> Planner<'a> {
    pub fn new(
        args: &'a PlanArgs,
        typed: &'a TypedOptions,
        terminal: &'a Terminal,
    ) -> Result<Self, Error> {
        Ok(Self {
            args,
            typed,
            terminal,
            targets: targets_of(args, typed)?,
        })
    }

    /// The command line that asked for the plan, with `options` as its options.
    fn asked(&self, options: Vec<String>) -> String {
        let paths = &self.args.images.paths;
        let mut words: Vec<_> = paths
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        words.extend(options);
        if let Some(Targets { patterns, options }) = &self.targets {
            let for_bazel = [&platform_options(options), &patterns[paths.len()..]].concat();
            if !for_bazel.is_empty() {
                words.push("--".to_owned());
                words.extend(for_bazel);
            }
        }
        shell_line(words)
    }

    /// An identifier that is used again for other work would leave that work unplanned.
    pub async fn check_is_same_work(&self, plan: &PlanFile) -> Result<(), Error> {
        let hint = "give each run of a pipeline its own --id";
        // Earlier releases stored select commands in full.
        let spellings = [
            self.typed.published_words(shapes_the_plan),
            self.typed.words(shapes_the_plan),
        ];
        if !spellings
            .map(|options| self.asked(options))
            .contains(&plan.asked)
        {
            return Err(Error::usage(format!(
                "plan {} was made with other options: {}",
                plan.id, plan.asked
            ))
            .with_hint(hint));
        }
        if self.targets.is_none() {
            let mut selection = self.load().await?.selection(true)?;
            let followed = selection.follow(plan, None);
            followed.map_err(|error| error.with_hint(hint))?;
        }
        Ok(())
    }

    pub async fn make(&self, past: &PastResults) -> Result<PlanFile, Error> {
        let (images, splitting) = (&self.args.images, &self.args.splitting);
        let mut benches = splitting.bench.clone();
        benches.sort();
        let (source, selection) = match &self.targets {
            Some(targets) => {
                let source = Source::Bazel {
                    patterns: targets.patterns.clone(),
                    options: platform_options(&targets.options),
                };
                (source, self.choose_targets(targets, past).await?)
            }
            None => {
                let source = Source::Images {
                    paths: images.paths.clone(),
                    scenarios: images.scenario.clone(),
                    platforms: images.platform.clone(),
                    success_signature: images.success_signature.clone(),
                };
                (source, self.choose_images(&benches, past).await?)
            }
        };
        let capacity = Capacity {
            jobs: match splitting.max_parallelism.zip(splitting.target_time) {
                Some((most, target)) => Jobs::Fewest { most, target },
                None if benches.is_empty() => Jobs::Exactly(splitting.parallelism.unwrap_or(1)),
                None => Jobs::Benches(benches.into_iter().map(|bench| bench.name).collect()),
            },
            cores: splitting.jobs,
            may_split_images: !splitting.no_split,
        };
        let mut plan = draft(&selection.candidates, past.timings(), &capacity);
        plan.notes = selection.notes;
        plan.id = self
            .args
            .outputs
            .id
            .clone()
            .unwrap_or_else(|| plan.digest());
        plan.asked = self.asked(self.typed.published_words(shapes_the_plan));
        plan.source = source;
        Ok(plan)
    }

    async fn choose_targets(
        &self,
        targets: &Targets,
        past: &PastResults,
    ) -> Result<Selection, Error> {
        let bazel = Bazel {
            program: &self.args.bazel,
            options: &targets.options,
        };
        let selectors = read_selectors(&self.args.selectors).await?;
        let expansion = bazel.expand(&targets.patterns)?;
        let labels = expansion.tests.iter();
        let mut selection = Selection::of(labels.map(|label| Candidate::of_label(label)).collect());
        selection.notes.extend(past.notes.iter().cloned());
        if let Some(selectors) = selectors {
            let matches = match_targets(&selectors, &expansion, &bazel)?;
            selection.choose(
                &selectors,
                &matches,
                self.args.selectors.allow_no_tests,
                exists,
            )?;
        }
        Ok(selection)
    }

    async fn load(&self) -> Result<Loaded, Error> {
        let mut around = Surroundings::default();
        if !self.args.splitting.bench.is_empty() {
            around.named_boards = NamedBoards::Required;
        }
        load_tests(
            &self.args.images,
            Prebuilt::default(),
            None,
            &around,
            self.terminal,
        )
        .await
    }

    async fn choose_images(
        &self,
        benches: &[NamedBench],
        past: &PastResults,
    ) -> Result<Selection, Error> {
        let filter = parse_filter(&self.args.filtering.filter, None)?;
        let loaded = self.load().await?;
        let mut selection = loaded.selection(true)?;
        let criteria = Criteria {
            filter: filter.as_ref(),
            filter_may_miss: self.args.selectors.allow_no_tests,
            selectors: &self.args.selectors,
            past,
            source_root: self.args.images.source_root.as_deref(),
        };
        let filter_notes = criteria.apply(&mut selection, &loaded.tests).await?;
        selection.notes.extend(filter_notes);
        if let Some(refusal) = selection.chosen().find_map(|test| test.refusal.clone()) {
            return Err(refusal);
        }
        find_boards(&mut selection, &loaded.tests, benches).await?;
        Ok(selection)
    }
}

fn shapes_the_plan(option: &str) -> bool {
    !OUTPUT_OPTIONS.contains(&option)
}
