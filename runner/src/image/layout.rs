//! Where a build directory keeps its image and its CMake variables.

use std::fs;
use std::path::{Path, PathBuf};

use super::ImageError;
use super::paths::absolute;
use crate::file::{BUILD_FILE, ReadError, if_present};

/// Where a build directory has its image. The first that exists counts.
const BUILD_OUTPUTS: [&str; 7] = [
    "zephyr/zephyr.exe",
    "testbinary",
    "zephyr/zephyr.elf",
    "zephyr/zephyr.signed.hex",
    "zephyr/zephyr.signed.bin",
    "zephyr/zephyr.hex",
    "zephyr/zephyr.bin",
];

/// The image's file and, if it is part of one, its build directory.
pub fn locate(path: &Path) -> Result<(PathBuf, Option<PathBuf>), ImageError> {
    let metadata = fs::metadata(path).map_err(|source| ImageError::Unreadable {
        path: path.to_owned(),
        source,
    })?;
    let image_in = |dir: &Path| {
        BUILD_OUTPUTS
            .iter()
            .map(|name| dir.join(name))
            .find(|file| file.is_file())
    };
    if metadata.is_dir() {
        return Ok((
            image_in(path).ok_or(ImageError::NoImage(path.to_owned()))?,
            Some(path.to_owned()),
        ));
    }
    if !metadata.is_file() {
        return Err(ImageError::NotAProgram(path.to_owned()));
    }
    let whole = absolute(path);
    let is_build_output =
        whole.ends_with("zephyr/zephyr.exe") || whole.ends_with("zephyr/zephyr.elf");
    let build_dir = whole.ancestors().nth(2).filter(|_| is_build_output);
    // native_sim's zephyr.elf is only an input of the last link.
    Ok((
        build_dir.and_then(image_in).unwrap_or(path.to_owned()),
        build_dir.map(Path::to_owned),
    ))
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
