//! Copies finished builds out of the cache, into a directory that is laid out like a twister-out.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};
use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_zephyr::inputs::twister_json::TWISTER_JSON;
use ztest_zephyr::platform::with_underscores;

use super::{Built, Outcome, Scenario};
use crate::cache::write_whole;

/// Marks a directory as ours. It lists the directories in it that the next export may remove.
const MARKER: &str = ".ztest-runner-build";
/// These name the build directory, and are read when an image is run or flashed.
const WITH_PATHS: [&str; 4] = [
    "CMakeCache.txt",
    "build.ninja",
    "domains.yaml",
    "runners.yaml",
];

pub struct Export {
    out: PathBuf,
    instances: Vec<Value>,
}

/// What only the build itself needs.
fn is_intermediate(entry: &DirEntry) -> bool {
    let extension = entry.path().extension().unwrap_or_default();
    entry.path_is_symlink() || ["obj", "o", "a", "d"].iter().any(|it| extension == *it)
}

fn copy_build(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        if entry.file_type().is_dir() || is_intermediate(&entry) {
            continue;
        }
        let copy = to.join(entry.path().strip_prefix(from).expect("it is under there"));
        fs::create_dir_all(copy.parent().expect("it is under `to`"))?;
        if WITH_PATHS.iter().any(|name| entry.file_name() == *name) {
            let text = fs::read_to_string(entry.path())?;
            fs::write(
                copy,
                text.replace(&*from.to_string_lossy(), &to.to_string_lossy()),
            )?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

impl Export {
    /// Removes the builds of an earlier export from `out`. Refuses any other directory that is not empty.
    pub fn begin(out: &Path) -> Result<Self, Error> {
        let is_ours = out.join(MARKER).exists();
        if !is_ours && fs::read_dir(out).is_ok_and(|mut entries| entries.next().is_some()) {
            let text = format!(
                "{} is not empty, and `build` did not make it",
                out.display()
            );
            return Err(Error::usage(text).with_hint("give --out a new directory"));
        }
        let prepare = || {
            fs::create_dir_all(out)?;
            // Without the list, nothing can run the builds that are about to go.
            let _ = fs::remove_file(out.join(TWISTER_JSON));
            let listed = fs::read_to_string(out.join(MARKER)).unwrap_or_default();
            let is_inside = |dir: &&str| {
                let mut parts = Path::new(dir).components();
                !dir.is_empty() && parts.all(|part| matches!(part, Component::Normal(_)))
            };
            for dir in listed.lines().filter(is_inside) {
                let _ = fs::remove_dir_all(out.join(dir));
            }
            fs::write(out.join(MARKER), "")?;
            out.canonicalize()
        };
        let out = prepare().map_err(|error| unwritable(out, error))?;
        let instances = Vec::new();
        Ok(Self { out, instances })
    }

    pub fn add_left_out(&mut self, id: &TestId, reason: &str) {
        let (name, platform) = (id.name(), id.platform());
        let instance =
            json!({"name": name, "platform": platform, "status": "filtered", "reason": reason});
        self.instances.push(instance);
    }

    pub fn add(&mut self, scenario: &Scenario, built: &Built) -> Result<(), Error> {
        let (status, reason) = match &built.outcome {
            Outcome::Image => ("not run", "Test was built only"),
            Outcome::LeftOut(reason) => ("filtered", &**reason),
            Outcome::Overflow(reason) => ("skipped", &**reason),
            Outcome::Failed(_) | Outcome::Cancelled => ("error", "Build failure"),
        };
        // A scenario with `integration_toolchains` is built several times for a platform.
        let is_alike =
            |it: &&Value| it["name"] == scenario.name && it["platform"] == scenario.platform;
        let variant = format!(
            "build_{}",
            self.instances.iter().filter(is_alike).count() + 1
        );
        self.instances.push(json!({
            "name": scenario.name,
            "platform": scenario.platform,
            "path": scenario.application,
            "toolchain": variant,
            "status": status,
            "reason": reason,
        }));
        let Some(from) = built.build_dir().filter(|_| status != "filtered") else {
            return Ok(());
        };
        let platform = with_underscores(&scenario.platform);
        let relative = format!("{platform}/{variant}/{}", scenario.name);
        let to = self.out.join(&relative);
        let copy = || {
            let mut marker = fs::File::options()
                .append(true)
                .open(self.out.join(MARKER))?;
            io::Write::write_all(&mut marker, format!("{relative}\n").as_bytes())?;
            copy_build(&from, &to)
        };
        copy().map_err(|error| unwritable(&to, error))
    }

    pub fn finish(self) -> Result<(), Error> {
        let (path, list) = (
            self.out.join(TWISTER_JSON),
            json!({"testsuites": self.instances}),
        );
        let write = || {
            write_whole(&path, format!("{list:#}\n").as_bytes())?;
            fs::set_permissions(&path, self.out.join(MARKER).metadata()?.permissions())
        };
        write().map_err(|error| unwritable(&path, error))
    }
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    Error::usage(format!("cannot write {}: {error}", path.display()))
}
