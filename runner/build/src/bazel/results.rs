//! Copies what running or flashing needs out of a build, into a small build directory.

use std::fs;
use std::io;
use std::path::Path;

use regex::Regex;
use ztest_zephyr::image::Config;

use super::{Action, copy_file};

/// The runner looks for a path that has gone by its ending, inside the build directory.
const REMOVED: &str = "/removed-build-directory";

struct Results<'a> {
    build: &'a str,
    root: &'a str,
    kept: String,
}

pub fn keep(action: &Action, build: &str, root: &str) -> io::Result<()> {
    let kept = action.build_directory.display().to_string();
    let results = Results { build, root, kept };
    results.keep_text(
        "zephyr/.config",
        &fs::read_to_string(format!("{build}/zephyr/.config"))?,
    )?;
    let mut config = Config::default();
    config.add_build(build.as_ref()).map_err(io::Error::other)?;

    // An application may rename its image, but the runner looks for the usual name.
    let image = format!("{build}/zephyr/{}", config.output_name());
    let is_native = Path::new(&format!("{image}.exe")).is_file();
    let extension = if is_native { "exe" } else { "elf" };
    let linked = format!("{image}.{extension}");
    fs::copy(&linked, &action.executable)?;
    copy_file(
        &linked,
        &format!("{}/zephyr/zephyr.{extension}", results.kept),
    )?;
    if is_native {
        return Ok(());
    }
    for extension in ["hex", "bin", "uf2", "signed.hex", "signed.bin"] {
        results.keep_file(&format!("{image}.{extension}"))?;
    }
    if let Ok(runners) = fs::read_to_string(format!("{build}/zephyr/runners.yaml")) {
        results.keep_for_flashers(&runners)?;
    }
    if config.has("QEMU_TARGET") {
        results.keep_file(&linked)?;
        // The runner reads QEMU's command line from this one rule.
        let rule = Regex::new(r"(?m)^build zephyr/CMakeFiles/run_qemu[ :].*\n.*\n").unwrap();
        let rules = fs::read_to_string(format!("{build}/build.ninja"))?;
        results.keep_text(
            "build.ninja",
            rule.find(&rules).map_or("", |it| it.as_str()),
        )?;
    }
    Ok(())
}

impl Results<'_> {
    /// Keeps a file of the build or of the inputs, at the same relative path.
    fn keep_file(&self, path: &str) -> io::Result<()> {
        let mut relative = [self.build, self.root]
            .into_iter()
            .flat_map(|dir| path.strip_prefix(dir));
        match relative.next() {
            Some(rest) if Path::new(path).is_file() => copy_file(path, &(self.kept.clone() + rest)),
            _ => Ok(()),
        }
    }

    /// The work directory's name would make each build differ from the last.
    fn keep_text(&self, name: &str, text: &str) -> io::Result<()> {
        let text = text
            .replace(&format!("{}/", self.root), "")
            .replace(self.build, REMOVED);
        let work = self.build.trim_end_matches("/build");
        fs::create_dir_all(format!("{}/zephyr", self.kept))?;
        fs::write(format!("{}/{name}", self.kept), text.replace(work, REMOVED))
    }

    /// Keeps the images, the files in the flashers' arguments, such as an ESP32's bootloader, and
    /// the board's `support`.
    fn keep_for_flashers(&self, runners: &str) -> io::Result<()> {
        for (key, value) in runners
            .lines()
            .filter_map(|line| line.trim().split_once(": "))
        {
            let support = format!("{value}/support");
            if key.ends_with("_file") && !value.starts_with('/') {
                self.keep_file(&format!("{}/zephyr/{value}", self.build))?;
            } else if key == "board_dir" && Path::new(&support).is_dir() {
                let board = value.rsplit('/').next().unwrap_or_default();
                copy_file(&support, &format!("{}/{board}/support", self.kept))?;
            }
        }
        let [build, root] = [self.build, self.root].map(regex::escape);
        let path = Regex::new(&format!(r#"({build}|{root})/[^\]\s"']*"#)).unwrap();
        path.find_iter(runners)
            .try_for_each(|it| self.keep_file(it.as_str()))?;
        self.keep_text("zephyr/runners.yaml", runners)
    }
}
