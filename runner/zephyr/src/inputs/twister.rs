//! A twister-out: its list of scenarios, and the build directory of each.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ztest_core::error::Error;
use ztest_core::record::{Failure, FailureKind, Status};
use ztest_core::text::printable;

use super::Choice;
use super::build_log::{build_failure, errors_in};
use super::scenarios::Finder;
use super::twister_json::{Instance, TWISTER_JSON, TwisterJson};
use crate::file::BUILD_FILE;
use crate::image::{Image, ImageError, Settings, cmake_variable};
use crate::platform::with_underscores;

/// twister.json also says how each build went.
const LISTS: [&str; 2] = [TWISTER_JSON, "testplan.json"];
const MAX_DEPTH: usize = 24;
/// A directory that has any of these files is a build directory.
const SIGNS_OF_A_BUILD: [&str; 5] = [
    "zephyr/.config",
    "CMakeCache.txt",
    "domains.yaml",
    "build.log",
    "testbinary",
];

pub fn is_build_dir(dir: &Path) -> bool {
    SIGNS_OF_A_BUILD.iter().any(|sign| dir.join(sign).is_file())
}

pub fn list_in(dir: &Path) -> Option<PathBuf> {
    LISTS
        .iter()
        .map(|name| dir.join(name))
        .find(|list| list.is_file())
}

pub fn load(list: &Path, choice: &Choice, finder: &mut Finder) -> Result<Vec<Image>, Error> {
    let out = list.parent().unwrap_or(Path::new("."));
    let parsed = TwisterJson::read(list)?;
    let mut builds_by_platform = HashMap::new();
    let mut images = Vec::new();
    for instance in parsed.unfiltered() {
        let scenario = instance.scenario();
        if !choice.includes(&instance.platform, scenario) {
            continue;
        }
        let platform_dir = instance.platform_dir(out);
        let builds = builds_by_platform
            .entry(&instance.platform)
            .or_insert_with(|| builds_under(&platform_dir));
        let dir = builds
            .get(OsStr::new(scenario))
            .into_iter()
            .flatten()
            .max_by_key(|dir| instance.likeness(dir));

        let loaded = match dir
            .filter(|_| instance.build_problem().is_none())
            .map(|dir| Image::load(dir))
        {
            None | Some(Err(ImageError::NoImage { .. } | ImageError::Unreadable { .. })) => None,
            Some(loaded) => Some(loaded?),
        };
        let mut image = loaded.unwrap_or_else(|| {
            Image::unbuilt(
                &instance.platform,
                scenario,
                instance.status_without_image(dir),
            )
        });
        if image.build_status.is_none() {
            parsed.apply(instance, &mut image, out, finder)?;
        } else {
            if let Some(arch) = &instance.arch {
                image.config.set("ARCH", arch);
            }
            // A failed build is reported even where its sources are gone.
            if let Ok(settings) = parsed.settings_of(instance, &image, out, finder)
                && settings.build == Some(false)
            {
                image.set_settings(settings);
            }
        }
        image.place_in(out, &instance.platform);
        images.push(image);
    }
    Ok(images)
}

/// Applies the settings of the twister-out that holds this build directory. Returns false if none
/// holds it.
pub fn adopt(image: &mut Image, finder: &mut Finder) -> Result<bool, Error> {
    let Some(build_dir) = &image.build_dir else {
        return Ok(false);
    };
    // Some of twister's options remove run_id.txt, or never write it.
    if !image.is_twisters() && cmake_variable(build_dir, "TC_RUNID")?.is_none() {
        return Ok(false);
    }
    let dir = image.top_dir().canonicalize().unwrap_or_default();
    let Some((out, list)) = dir.ancestors().find_map(|out| Some((out, list_in(out)?))) else {
        return Ok(false);
    };
    let list = TwisterJson::read(&list)?;
    let is_this_build = |instance: &&Instance| {
        dir.file_name() == Some(instance.scenario().as_ref())
            && dir.starts_with(instance.platform_dir(out))
    };
    let alike = list.testsuites.iter().filter(is_this_build);
    let Some(instance) = alike.max_by_key(|instance| instance.likeness(&dir)) else {
        return Ok(false);
    };
    list.apply(instance, image, out, finder)?;
    Ok(true)
}

impl TwisterJson {
    fn settings_of(
        &self,
        instance: &Instance,
        image: &Image,
        out: &Path,
        finder: &mut Finder,
    ) -> Result<Settings, Error> {
        let options = &self.environment.options;
        let mut settings =
            finder.settings_of(image, &instance.test_path(), &options.alt_config, out)?;
        if options.enable_asan && !options.enable_lsan {
            settings.ignore_leaks = Some(true);
        }
        Ok(settings)
    }

    fn apply(
        &self,
        instance: &Instance,
        image: &mut Image,
        out: &Path,
        finder: &mut Finder,
    ) -> Result<(), Error> {
        image.set_settings(self.settings_of(instance, image, out, finder)?);
        if instance.run_id.is_some() {
            image.run_id.clone_from(&instance.run_id);
        }
        Ok(())
    }
}

/// The layout between the platform and the scenario has changed with twister's version and options,
/// so the directories are found, by their last name, and not worked out.
fn builds_under(platform_dir: &Path) -> HashMap<OsString, Vec<PathBuf>> {
    let mut builds: HashMap<_, Vec<_>> = HashMap::new();
    let mut unvisited = VecDeque::from([(platform_dir.to_owned(), 0)]);
    let mut entered = HashSet::new();
    // Links may lead in circles.
    let mut is_new = |dir: &Path| {
        fs::metadata(dir).is_ok_and(|found| entered.insert((found.dev(), found.ino())))
    };
    while let Some((dir, depth)) = unvisited.pop_front() {
        if is_build_dir(&dir) {
            let name = dir.file_name().unwrap_or_default().to_owned();
            builds.entry(name).or_default().push(dir);
        } else if depth < MAX_DEPTH && is_new(&dir) {
            let entries = fs::read_dir(dir).into_iter().flatten().flatten();
            let dirs = entries
                .map(|entry| entry.path())
                .filter(|path| path.is_dir());
            unvisited.extend(dirs.map(|dir| (dir, depth + 1)));
        }
    }
    builds
}

impl Instance {
    fn platform_dir(&self, out: &Path) -> PathBuf {
        out.join(with_underscores(&self.platform))
    }

    fn test_path(&self) -> PathBuf {
        let in_name = || Path::new(&self.name).with_file_name("");
        self.path.clone().unwrap_or_else(in_name)
    }

    /// Scores how well `dir` fits this instance, to choose among builds of one scenario name.
    fn likeness(&self, dir: &Path) -> (bool, usize) {
        let has_toolchain = self
            .toolchain
            .as_ref()
            .is_some_and(|toolchain| dir.iter().any(|part| *part == *toolchain.replace('/', "_")));
        (
            has_toolchain,
            dir.iter()
                .rev()
                .skip(1)
                .zip(self.test_path().iter().rev())
                .take_while(|(a, b)| a == b)
                .count(),
        )
    }

    fn status_without_image(&self, dir: Option<&PathBuf>) -> Status {
        if self.status.as_deref() == Some("skipped") {
            return Status::Skipped {
                reason: format!(
                    "not built: {}",
                    self.reason.as_deref().unwrap_or("twister skipped it")
                ),
            };
        }
        let log_path = dir
            .map(|dir| dir.join("build.log"))
            .filter(|log| log.is_file());
        let log = log_path
            .iter()
            .flat_map(|path| BUILD_FILE.read(path))
            .next();
        let log = printable(log.as_deref().unwrap_or_default());
        let mut failure = match self.build_problem() {
            None if errors_in(&log).is_none() => Failure::new(
                FailureKind::Build,
                "twister lists this scenario, but it has no image",
            )
            .with_hint(
                "its build may have been stopped, or cleaned away by --runtime-artifact-cleanup",
            ),
            reason => build_failure(&log, reason.unwrap_or("")),
        };
        if let Some(path) = log_path {
            failure = failure.with_detail(format!("see {}", path.display()));
        }
        Status::Failed(failure)
    }
}
