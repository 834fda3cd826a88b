//! Finds a build's scenario in its source tree, which is the only place that holds its settings.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use ztest_core::error::Error;

use super::alt_config::AltConfig;
use super::west_build;
use crate::file::ReadError;
use crate::image::{Image, Settings, Words, cmake_variable, find_under};
use crate::yaml;

pub const SCENARIO_FILES: [&str; 3] = ["tests.yaml", "testcase.yaml", "sample.yaml"];

#[derive(Deserialize)]
struct File<T> {
    common: Option<T>,
    tests: Option<BTreeMap<String, Option<T>>>,
}

#[derive(Clone, Default, Deserialize)]
struct Tags {
    tags: Option<Words>,
}

#[derive(Default)]
struct Application {
    common: Settings,
    scenarios: BTreeMap<String, Settings>,
}

pub struct Finder<'a> {
    source_root: Option<&'a Path>,
    applications: HashMap<PathBuf, Application>,
}

impl Application {
    fn read(dir: &Path) -> Result<Self, Error> {
        let mut application = Self::default();
        for path in SCENARIO_FILES
            .map(|name| dir.join(name))
            .into_iter()
            .filter(|path| path.is_file())
        {
            let text = yaml::text_of(&path)?;
            if text.trim().is_empty() {
                let path = path.display();
                return Err(Error::usage(format!("{path} is empty"))
                    .with_hint("restore it, or remove it to run with default settings"));
            }
            let file: File<Settings> = yaml::parse(&text, &path)?;
            application.common = file.common.unwrap_or_default();
            let with_common = |(name, own): (String, Option<Settings>)| {
                (
                    name,
                    own.unwrap_or_default().over(application.common.clone()),
                )
            };
            let mut scenarios: BTreeMap<_, _> =
                file.tests.into_iter().flatten().map(with_common).collect();
            // Before Zephyr 3.4 it was a tag.
            if text.contains("ignore_faults") {
                let File::<Tags> { common, tests } = yaml::parse(&text, &path)?;
                for (name, own) in tests.into_iter().flatten() {
                    let has_tag = common
                        .iter()
                        .chain(&own)
                        .filter_map(|entry| entry.tags.as_ref())
                        .flat_map(Words::iter)
                        .any(|tag| tag == "ignore_faults");
                    scenarios.entry(name).and_modify(|settings| {
                        settings.ignore_faults = settings.ignore_faults.or(has_tag.then_some(true))
                    });
                }
            }
            application.scenarios.extend(scenarios);
        }
        Ok(application)
    }
}

impl<'a> Finder<'a> {
    pub fn new(source_root: Option<&'a Path>) -> Self {
        Self {
            source_root,
            applications: HashMap::new(),
        }
    }

    /// `--source-root` comes first, and may be the application itself or any directory above it.
    fn application_dir(&self, built_from: &Path) -> Option<PathBuf> {
        let has_file = |dir: &PathBuf| SCENARIO_FILES.iter().any(|name| dir.join(name).is_file());
        let is_in_place = has_file(&built_from.to_owned());
        let under_root = self.source_root.into_iter().flat_map(|root| {
            SCENARIO_FILES
                .iter()
                .filter_map(|name| find_under(root, &built_from.join(name)))
                // A root that only has such a file may be another application.
                .filter(move |file| {
                    !is_in_place
                        || file.parent() != Some(root)
                        || root
                            .canonicalize()
                            .is_ok_and(|root| root.file_name() == built_from.file_name())
                })
        });
        let deepest = under_root
            .max_by_key(|file| file.components().count())
            .map(|file| file.with_file_name(""));
        // twister's --prep-artifacts-for-testing makes the path relative to Zephyr.
        let in_zephyr =
            std::env::var_os("ZEPHYR_BASE").map(|base| Path::new(&base).join(built_from));
        deepest.or_else(|| {
            [built_from.to_owned()]
                .into_iter()
                .chain(in_zephyr)
                .find(has_file)
        })
    }

    fn application(&mut self, dir: PathBuf) -> Result<&Application, Error> {
        Ok(match self.applications.entry(dir) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let application = Application::read(place.key())?;
                place.insert(application)
            }
        })
    }

    /// For a build of twister's, whose scenario is known. `test_path` is its place in the source tree.
    pub fn settings_of(
        &mut self,
        image: &Image,
        test_path: &Path,
        alt_config: &AltConfig,
        twister_out: &Path,
    ) -> Result<Settings, Error> {
        let built_from = source_dir(image)?.unwrap_or(test_path.to_owned());
        let missing_in = |dir: &Path| {
            Error::usage(format!("the settings of scenario {} are not in a testcase.yaml, sample.yaml or tests.yaml in {}", image.scenario, dir.display())).with_hint("give the source tree with --source-root, or run a bundle, which holds them")
        };
        let own = (self.application_dir(&built_from)).ok_or_else(|| missing_in(&built_from))?;
        let replaces_own = |dir: &PathBuf| {
            let in_both = |name: &&str| own.join(name).is_file() && dir.join(name).is_file();
            SCENARIO_FILES.iter().any(in_both)
        };
        let alternatives = alt_config.dirs_for(&own, twister_out, self.source_root)?;
        let dir = alternatives
            .into_iter()
            .find(replaces_own)
            .unwrap_or(own.clone());
        let scenarios = &self.application(dir.clone())?.scenarios;
        let settings = scenarios
            .get(&image.scenario)
            .ok_or_else(|| missing_in(&dir))?;
        settings.clone().with_shell_commands(&own)
    }

    /// For a build directory on its own, which may be west's. `named` are the values of `--scenario`.
    /// Returns a note if the settings are not certain.
    pub fn apply_to(
        &mut self,
        image: &mut Image,
        named: &[String],
    ) -> Result<Option<String>, Error> {
        let Some(built_from) = source_dir(image)? else {
            return Ok(None);
        };
        if image.is_twisters() {
            let settings =
                self.settings_of(image, &built_from, &AltConfig::default(), &image.path)?;
            image.set_settings(settings);
            return Ok(None);
        }
        let path = image.path.display();
        let Some(dir) = self.application_dir(&built_from) else {
            return Ok((!built_from.exists()).then(|| format!("the sources of {path} are not at {}, so it runs with default settings; --source-root finds them", built_from.display())));
        };
        let application = self.application(dir.clone())?;
        let known = named
            .iter()
            .chain([&image.scenario])
            .find_map(|name| application.scenarios.get_key_value(name));
        if let Some((name, settings)) = known {
            image.scenario.clone_from(name);
            image.set_settings(settings.clone().with_shell_commands(&dir)?);
            return Ok(None);
        }
        let mut scenarios = BTreeMap::new();
        for (name, settings) in &application.scenarios {
            scenarios.insert(name.clone(), settings.clone().with_shell_commands(&dir)?);
        }
        Ok(west_build::settle(image, &scenarios, &application.common))
    }
}

fn source_dir(image: &Image) -> Result<Option<PathBuf>, ReadError> {
    let in_cache = |dir: &PathBuf| cmake_variable(dir, "APPLICATION_SOURCE_DIR");
    image.build_dir.as_ref().map_or(Ok(None), in_cache)
}
