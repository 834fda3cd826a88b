//! Loads tests and takes them through the selection, for `run`, `list` and `plan`.

pub mod bazel;
pub mod benches;
pub mod ci;
pub mod past;
mod paths;
pub mod planning;
pub mod share;
mod sources;

use std::path::Path;

use tempfile::TempDir;
use ztest_build::scenarios::is_source_dir;
use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_plan::{Filter, PlanFile, Selection};
use ztest_zephyr::image::Image;
use ztest_zephyr::inputs::{self, Choice, FailedBuilds, Inputs};

use self::past::PastResults;
use self::sources::read_selectors;
use crate::cli::{ImageArgs, SelectorArgs};
use crate::run::{Surroundings, Test};
use crate::terminal::Terminal;

/// Tests with all of their cases.
#[derive(Default)]
pub struct Loaded {
    pub tests: Vec<Test>,
    /// Where bundles are unpacked. The tests need these directories.
    pub unpacked: Vec<TempDir>,
}

/// What `run` has built before it loads its tests.
#[derive(Default)]
pub struct Prebuilt {
    /// The images of source directories, which take the place of the paths.
    pub images: Option<Vec<(TestId, Image)>>,
    pub failed: FailedBuilds,
}

pub fn load_images(
    args: &ImageArgs,
    failed: &FailedBuilds,
    terminal: &Terminal,
) -> Result<Inputs, Error> {
    if args.paths.is_empty() {
        return Err(Error::usage("no PATH was given").with_hint(
            "give a source or build directory, a twister-out, a bundle or a test executable",
        ));
    }
    for path in &args.paths {
        if path.to_string_lossy().starts_with("//") && !path.exists() {
            return Err(Error::usage(format!(
                "{} is a Bazel target, not an image",
                path.display()
            ))
            .with_hint("use `bazel test`, or `ztest-runner plan` and then `run --plan`"));
        }
        if is_source_dir(path) {
            return Err(
                Error::usage(format!("{} is a source directory", path.display()))
                    .with_hint("build it with `ztest-runner build --out DIR`, and give DIR here"),
            );
        }
    }
    let choice = Choice::new(&args.scenario, &args.platform);
    let mut inputs = inputs::load(&args.paths, &choice, args.source_root.as_deref(), failed)?;
    if let Some(text) = &args.success_signature {
        for (_, image) in &mut inputs.images {
            image.set_settings(image.settings.clone().with_signature(text));
        }
    }
    inputs.notes.iter().for_each(|note| terminal.note(note));
    Ok(inputs)
}

/// Under Bazel, a single image is named after the target, whose `label` is given.
pub async fn load_tests(
    args: &ImageArgs,
    prebuilt: Prebuilt,
    label: Option<&str>,
    around: &Surroundings<'_>,
    terminal: &Terminal,
) -> Result<Loaded, Error> {
    let mut inputs = match prebuilt.images {
        Some(images) => Inputs {
            images,
            ..Inputs::default()
        },
        None => load_images(args, &prebuilt.failed, terminal)?,
    };
    if let ([(id, _)], Some(label)) = (&mut inputs.images[..], label) {
        *id = TestId::new(id.platform(), label);
    }
    let mut tests = Vec::new();
    for (id, image) in inputs.images {
        tests.push(Test::new(id, image, around).await);
    }
    Ok(Loaded {
        tests,
        unpacked: inputs.unpacked,
    })
}

impl Loaded {
    /// A selection in which everything is still chosen.
    pub fn selection(&self, needs_fingerprints: bool) -> Result<Selection, Error> {
        let candidates = self
            .tests
            .iter()
            .map(|test| test.candidate(needs_fingerprints));
        Ok(Selection::of(candidates.collect::<Result<_, _>>()?))
    }
}

/// The options by which a user chooses among images.
pub struct Criteria<'a> {
    pub filter: Option<&'a Filter>,
    /// A filter that matches nothing is a note, and no error.
    pub filter_may_miss: bool,
    pub selectors: &'a SelectorArgs,
    pub past: &'a PastResults,
    pub source_root: Option<&'a Path>,
}

impl Criteria<'_> {
    /// Narrows `selection`, which was made of `tests`. Returns the notes on the filter.
    pub async fn apply(
        &self,
        selection: &mut Selection,
        tests: &[Test],
    ) -> Result<Vec<String>, Error> {
        let args = self.selectors;
        let filter_notes = match self.filter.map(|filter| selection.filter(filter)) {
            Some(Err(error)) if self.filter_may_miss => vec![error.message],
            Some(notes) => notes?,
            None => Vec::new(),
        };
        selection.notes.extend(self.past.notes.iter().cloned());
        if let Some(selectors) = read_selectors(args).await? {
            let matches = paths::match_images(&selectors, selection, tests, self.source_root);
            selection.choose(&selectors, &matches, args.allow_no_tests, exists)?;
        }
        if !args.changed_since.is_empty() {
            selection.drop_unchanged(&self.past.passes.timed);
        }
        Ok(filter_notes)
    }
}

fn exists(selector: &str) -> bool {
    Path::new(selector).exists()
}

/// The values of `--filter` add up. Without any, Bazel's `--test_filter` counts.
pub fn parse_filter(values: &[String], bazels: Option<&str>) -> Result<Option<Filter>, Error> {
    let joined = values.join(",");
    let text = if values.is_empty() {
        bazels
    } else {
        Some(joined.as_str())
    };
    text.map(str::parse).transpose().map_err(Error::usage)
}

pub fn read_plan(path: &Path) -> Result<PlanFile, Error> {
    let plan: PlanFile = ztest_zephyr::json::read_versioned(path, ztest_plan::file::PLAN_VERSION)?;
    match plan.damage() {
        Some(damage) => Err(Error::usage(format!(
            "the plan {} is damaged: {damage}",
            path.display()
        ))
        .with_hint("make it again with `ztest-runner plan`")),
        None => Ok(plan),
    }
}
