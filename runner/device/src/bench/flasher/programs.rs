//! Finds flashers, also when Bazel has replaced `PATH` and `HOME`.

use std::env;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use crate::os::home_dir;

/// The usual install directories. Relative ones are under the user's home.
const USUAL_DIRS: [&str; 9] = [
    ".local/bin",
    ".cargo/bin",
    ".nrfutil/bin",
    "zephyrproject/.venv/bin",
    "STMicroelectronics/STM32Cube/STM32CubeProgrammer/bin",
    "/usr/local/STMicroelectronics/STM32Cube/STM32CubeProgrammer/bin",
    "/opt/SEGGER/JLink",
    "/opt/nrf-command-line-tools/bin",
    "/usr/local/bin",
];

/// The names of a flasher's program, the best first. probe-rs is built in, and has none.
pub fn programs_of(runner: &str) -> Vec<PathBuf> {
    let (variable, names): (_, &[_]) = match runner {
        "probe-rs" => ("", &[]),
        "openocd" => ("ZEPHYR_OPENOCD_PATH", &["openocd"]),
        "jlink" => ("ZEPHYR_JLINK_PATH", &["JLinkExe"]),
        "pyocd" => ("", &["pyocd"]),
        "nrfjprog" => ("", &["nrfjprog"]),
        "nrfutil" => ("", &["nrfutil"]),
        "esp32" => ("", &["esptool", "esptool.py"]),
        "stm32cubeprogrammer" => ("", &["STM32_Programmer_CLI"]),
        _ => ("", &["west"]),
    };
    let stated = (!variable.is_empty())
        .then(|| env::var_os(variable))
        .flatten()
        .map(PathBuf::from);
    let stated = stated.map(|path| {
        if path.is_dir() {
            path.join(names[0])
        } else {
            path
        }
    });
    stated
        .into_iter()
        .chain(names.iter().map(PathBuf::from))
        .collect()
}

/// The program that west calls for a flasher that we do not drive ourselves, if we know it.
pub fn programs_behind_west(runner: &str) -> Vec<PathBuf> {
    match runner {
        "linkserver" => vec!["LinkServer".into()],
        _ => Vec::new(),
    }
}

/// `name` is a path, or a name to look for.
pub fn find_program(name: &Path, first_dirs: &[PathBuf]) -> Option<PathBuf> {
    let runnable = |path: PathBuf| {
        (path.is_file() && access(&path, AccessFlags::X_OK).is_ok())
            .then(|| std::path::absolute(path).ok())
            .flatten()
    };
    if name.components().count() > 1 {
        return runnable(name.to_owned());
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let home = home_dir().unwrap_or_default();
    let on_path = env::split_paths(&path).filter(|dir| dir.is_absolute());
    let mut dirs = first_dirs
        .iter()
        .cloned()
        .chain(on_path)
        .chain(USUAL_DIRS.map(|dir| home.join(dir)));
    dirs.find_map(|dir| runnable(dir.join(name)))
}
