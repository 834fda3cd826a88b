//! Finds the Zephyr and the Python that a source directory is built with.

use std::path::{Path, PathBuf};

use ztest_core::error::Error;

use crate::cache::canonical;
use crate::environment::Environment;

const PACKAGE: &str = "share/zephyr-package/cmake/ZephyrConfig.cmake";

fn is_zephyr(dir: &Path) -> bool {
    dir.join(PACKAGE).is_file()
}

fn west_topdir(inside: &Path) -> Option<&Path> {
    let mut dirs = inside.ancestors();
    dirs.find(|dir| dir.join(".west/config").is_file())
}

/// The value of `base` in the section `[zephyr]` of west's configuration.
fn base_of_workspace(topdir: &Path) -> PathBuf {
    let text = std::fs::read_to_string(topdir.join(".west/config")).unwrap_or_default();
    let lines = text.lines().map(str::trim);
    let section = lines.skip_while(|line| *line != "[zephyr]").skip(1);
    let mut section = section.take_while(|line| !line.starts_with('['));
    let base = section.find_map(|line| line.strip_prefix("base")?.trim().strip_prefix('='));
    topdir.join(base.map_or("zephyr", str::trim))
}

/// `$ZEPHYR_BASE` comes first, then the Zephyr or the west workspace around `source`, and then
/// the one around the working directory.
pub fn find_zephyr(source: &Path, environment: &Environment) -> Result<String, Error> {
    let around = |dir: PathBuf| {
        let own = dir.ancestors().find(|dir| is_zephyr(dir));
        own.map(Path::to_owned)
            .or_else(|| west_topdir(&dir).map(base_of_workspace))
    };
    let named = environment.get("ZEPHYR_BASE").filter(|it| !it.is_empty());
    let mut dirs = [source, Path::new(".")]
        .into_iter()
        .flat_map(Path::canonicalize);
    let hint = "set ZEPHYR_BASE to the `zephyr` directory of your workspace";
    let Some(base) = named.map(PathBuf::from).or_else(|| dirs.find_map(around)) else {
        let text = format!("there is no Zephyr to build {} with", source.display());
        return Err(Error::usage(text).with_hint(hint));
    };
    canonical(&base)
        .ok()
        .filter(|_| is_zephyr(&base))
        .ok_or_else(|| {
            let text = format!("{} is not a Zephyr: it has no {PACKAGE}", base.display());
            Error::usage(text).with_hint(hint)
        })
}

/// That of `$VIRTUAL_ENV`, else of `.venv` in the west workspace, else the one on `PATH`.
pub fn find_python(zephyr: &str, environment: &Environment) -> String {
    let active = environment.get("VIRTUAL_ENV").map(PathBuf::from);
    let beside = west_topdir(zephyr.as_ref()).map(|topdir| topdir.join(".venv"));
    let pythons = active.into_iter().chain(beside);
    let found = pythons
        .map(|dir| dir.join("bin/python3"))
        .find(|it| it.is_file());
    found.map_or("python3".to_owned(), |path| path.display().to_string())
}
