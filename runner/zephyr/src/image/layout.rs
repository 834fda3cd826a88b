//! Where a build directory keeps its image and its CMake variables.

use std::fs;
use std::path::{Path, PathBuf};

use super::paths::absolute;
use super::{Config, ImageError};
use crate::file::{BUILD_FILE, ReadError, if_present};

/// The kinds of file that a build's image may be. The first that exists counts.
const EXTENSIONS: [&str; 6] = ["exe", "elf", "signed.hex", "signed.bin", "hex", "bin"];

pub struct Location {
    pub file: PathBuf,
    pub build_dir: Option<PathBuf>,
    /// Empty without a build directory.
    pub config: Config,
}

pub fn locate(path: &Path) -> Result<Location, ImageError> {
    let metadata = fs::metadata(path).map_err(|source| ImageError::Unreadable {
        path: path.to_owned(),
        source,
    })?;
    if metadata.is_dir() {
        return in_build(path);
    }
    if !metadata.is_file() {
        return Err(ImageError::NotAProgram(path.to_owned()));
    }
    let whole = absolute(path);
    if let Some(build_dir) = whole.ancestors().nth(2)
        && whole.parent() == Some(&build_dir.join("zephyr"))
    {
        let mut config = Config::default();
        config.add_build(build_dir)?;
        let mut linked = ["exe", "elf"]
            .into_iter()
            .flat_map(|kind| outputs(build_dir, &config, kind));
        if linked.any(|file| file == whole) {
            // Let the build choose the file.
            // native_sim's zephyr.elf cannot run, but its zephyr.exe can.
            return in_build(build_dir);
        }
    }
    Ok(Location {
        file: path.to_owned(),
        build_dir: None,
        config: Config::default(),
    })
}

/// Also tries `zephyr`, because our Bazel rules give a renamed image that name again.
fn outputs(build_dir: &Path, config: &Config, extension: &str) -> [PathBuf; 2] {
    [config.output_name(), "zephyr"]
        .map(|name| build_dir.join(format!("zephyr/{name}.{extension}")))
}

fn in_build(build_dir: &Path) -> Result<Location, ImageError> {
    let mut config = Config::default();
    config.add_build(build_dir)?;
    let file = EXTENSIONS
        .iter()
        .flat_map(|extension| outputs(build_dir, &config, extension))
        .chain([build_dir.join("testbinary")])
        .find(|file| file.is_file())
        .ok_or_else(|| ImageError::NoImage {
            dir: build_dir.to_owned(),
            name: config.output_name().to_owned(),
        })?;
    Ok(Location {
        file,
        build_dir: Some(build_dir.to_owned()),
        config,
    })
}

/// A variable of a build's CMakeCache.txt.
pub fn cmake_variable(build_dir: &Path, name: &str) -> Result<Option<PathBuf>, ReadError> {
    let cache = if_present(BUILD_FILE.read(&build_dir.join("CMakeCache.txt")))?;
    Ok(cache.and_then(|cache| {
        let entry = &cache[memchr::memmem::find(&cache, format!("\n{name}:").as_bytes())? + 1..];
        let line = String::from_utf8_lossy(entry.split(|&byte| byte == b'\n').next()?);
        Some(line.trim_end().split_once('=')?.1.into())
    }))
}
