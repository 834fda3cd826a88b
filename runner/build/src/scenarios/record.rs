//! Remembers each scenario's whole build, so that one that nothing has reached takes no step at all.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ztest_core::record::Failure;
use ztest_zephyr::inputs::build_log::failure_of_command;
use ztest_zephyr::inputs::{INPUT_LIST, SCENARIO_FILES};

use super::run_build::Stages;
use super::{Plan, Recipe, Scenario, Sources};
use crate::cache::{Entry, Lease};
use crate::digest::Digest;
use crate::environment;
use crate::files::{Depth, Input};
use crate::places::Places;
use crate::work::{Stopped, Work};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Image,
    LeftOut(String),
    /// The image does not fit, which is a skip.
    Overflow(String),
    Failed(Failure),
    Cancelled,
}

#[derive(Debug)]
pub struct Built {
    pub outcome: Outcome,
    /// False if an earlier build was still right.
    pub is_new: bool,
    /// Why the cache could not keep it.
    pub why_not_reusable: Option<String>,
    pub(crate) inputs: Vec<Input>,
    lease: Option<Lease>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    work: String,
    /// False for a build that is kept only until the next one, for its log or its run.
    can_be_reused: bool,
    outcome: Outcome,
}

impl Built {
    fn without_work(outcome: Outcome) -> Self {
        Self {
            outcome,
            is_new: false,
            why_not_reusable: None,
            inputs: Vec::new(),
            lease: None,
        }
    }

    pub fn failed(reason: &str) -> Self {
        Self::without_work(Outcome::Failed(failure_of_command(reason)))
    }

    pub fn cancelled() -> Self {
        Self::without_work(Outcome::Cancelled)
    }

    /// It lasts for as long as `self` does.
    pub fn build_dir(&self) -> Option<PathBuf> {
        let lease = self.lease.as_ref()?;
        Some(Path::new(&lease.dir).join("build"))
    }
}

impl Sources {
    /// `on_start` is called unless an earlier build is still right.
    pub fn build(&self, scenario: &Scenario, on_start: impl FnOnce()) -> Built {
        let recipe = match &scenario.plan {
            Plan::Build(recipe) => recipe,
            Plan::LeftOut(reason) => return Built::without_work(Outcome::LeftOut(reason.clone())),
            Plan::Error(reason) => return Built::failed(reason),
        };
        let builder = &self.builder;
        if builder.is_cancelled() {
            return Built::cancelled();
        }
        let variables: Vec<_> = environment::for_key(&builder.environment).collect();
        let version = env!("CARGO_PKG_VERSION");
        let key = Digest::of_value(&(version, scenario, variables, &builder.python));
        let mut earlier = Vec::new();
        for (entry, stored) in builder.cache.entries(key, &mut Vec::new()) {
            let file = stored.path().to_owned();
            let record = stored
                .result()
                .and_then(|it| serde_json::from_slice(&it).ok());
            let Some(record): Option<Record> = record else {
                continue;
            };
            let lease = builder.cache.lease(&record.work);
            let holds = |input| builder.files.holds(input, &Places::default());
            if record.can_be_reused && lease.is_some() && entry.inputs.iter().all(holds) {
                return Built {
                    inputs: entry.inputs,
                    lease,
                    ..Built::without_work(record.outcome)
                };
            }
            earlier.push((file, record.work));
        }
        on_start();
        let built = self.build_anew(scenario, recipe, key);
        for (file, work) in earlier {
            let _ = fs::remove_file(file);
            builder.cache.discard(work.as_ref());
        }
        built.unwrap_or_else(|error| match builder.is_cancelled() {
            true => Built::cancelled(),
            false => Built::failed(&format!("error: {error}")),
        })
    }

    fn build_anew(&self, scenario: &Scenario, recipe: &Recipe, key: Digest) -> io::Result<Built> {
        let builder = &self.builder;
        let mut work = Work::new(builder)?;
        work.application.clone_from(&scenario.application);
        // They also say how the test is judged, so a change to them is a reason to run it again.
        let settings = SCENARIO_FILES.map(|name| format!("{}/{name}", scenario.application));
        let settings = settings.map(|path| builder.files.input(&path, &work.places));
        let stages = Stages {
            sources: self,
            scenario,
            recipe,
        };
        let log = format!("{}/build.log", work.build_dir);
        let outcome = match stages.run(&work) {
            Ok(outcome) => outcome,
            Err(Stopped::Failed(printed)) if !builder.is_cancelled() => {
                let failure = failure_of_command(&printed);
                Outcome::Failed(match builder.cache.is_on() {
                    true => failure.with_detail(format!("see {log}")),
                    false => failure,
                })
            }
            Err(stopped) => {
                work.discard();
                return Err(match stopped {
                    Stopped::Io(error) => error,
                    Stopped::Failed(_) => io::ErrorKind::Interrupted.into(),
                });
            }
        };
        let trail = std::mem::take(work.trail.get_mut().unwrap());
        fs::write(log, &trail.log)?;
        let outside = trail
            .inputs()
            .filter(|it| !work.places.is_in_work(&it.path));
        let mut entry = Entry::default();
        entry.inputs.extend(outside.cloned());
        // `--watch` must not take a build that could not be watched for one with few inputs.
        match entry
            .inputs
            .iter()
            .any(|it| it.state.depth() != Depth::Kind)
        {
            true => entry.inputs.extend(settings),
            false => entry.inputs.clear(),
        }
        let paths = entry.inputs.iter().flat_map(|input| [&*input.path, "\n"]);
        fs::write(
            format!("{}/{INPUT_LIST}", work.build_dir),
            paths.collect::<String>(),
        )?;
        let read = entry.inputs.len();
        if builder.cache.is_on() {
            // An image that has been damaged since is built again.
            let images = images_in(work.build_dir.as_ref());
            entry
                .inputs
                .extend(images.map(|path| builder.files.input(&path, &Places::default())));
            let record = Record {
                work: work.lease.dir.clone(),
                can_be_reused: trail.why_not_reusable.is_none()
                    && !matches!(outcome, Outcome::Failed(_)),
                outcome: outcome.clone(),
            };
            work.note_stored(
                builder
                    .cache
                    .store(key, &entry, &serde_json::to_vec(&record)?)?,
            );
            work.settle_size();
            builder.cache.keep(&work.lease)?;
            builder.cache.remove_abandoned_work();
        }
        entry.inputs.truncate(read);
        Ok(Built {
            outcome,
            is_new: true,
            why_not_reusable: trail.why_not_reusable,
            inputs: entry.inputs,
            lease: Some(work.lease),
        })
    }
}

/// The images and configurations of a build, and of those directly inside it, as sysbuild's are.
fn images_in(build_dir: &Path) -> impl Iterator<Item = String> {
    let files = walkdir::WalkDir::new(build_dir)
        .max_depth(3)
        .into_iter()
        .flatten();
    let paths = files.map(|file| file.path().display().to_string());
    let endings = [".exe", ".elf", ".hex", ".bin", "/.config", "/testbinary"];
    paths.filter(move |path| endings.iter().any(|ending| path.ends_with(ending)))
}
