//! Finds the applications under a source directory.

use std::collections::BTreeMap;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};
use ztest_core::error::Error;
use ztest_zephyr::inputs::{SCENARIO_FILES, is_built};

use crate::cache::canonical;

/// The names of each application's scenario files, by its real path.
pub type Applications = BTreeMap<String, Vec<&'static str>>;

fn scenario_files(dir: &Path) -> Vec<&'static str> {
    let names = SCENARIO_FILES.into_iter();
    names.filter(|name| dir.join(name).is_file()).collect()
}

fn has_scenarios(dir: &Path) -> bool {
    !scenario_files(dir).is_empty()
}

/// Like twister, it follows no link. It does not enter a build directory.
fn dirs_under(root: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let is_source = |entry: &DirEntry| {
        let is_dir = entry.depth() == 0 || entry.file_type().is_dir();
        let is_build = || entry.path().join("CMakeCache.txt").is_file();
        is_dir && entry.file_name() != ".git" && (!is_build() || has_scenarios(entry.path()))
    };
    WalkDir::new(root).into_iter().filter_entry(is_source)
}

/// Whether `path` is a directory with a scenario file in it or below it, and no build.
pub fn is_source_dir(path: &Path) -> bool {
    let is_below = || {
        dirs_under(path)
            .flatten()
            .any(|dir| has_scenarios(dir.path()))
    };
    has_scenarios(path) || path.is_dir() && !is_built(path) && is_below()
}

pub fn applications_under(root: &Path) -> Result<Applications, Error> {
    let unreadable = |error| Error::usage(format!("cannot search {}: {error}", root.display()));
    let mut applications = Applications::new();
    for dir in dirs_under(root) {
        let dir = dir.map_err(|error| unreadable(error.into()))?;
        let names = scenario_files(dir.path());
        if !names.is_empty() {
            applications.insert(canonical(dir.path()).map_err(unreadable)?, names);
        }
    }
    Ok(applications)
}
