//! What earlier runs left: anything that `report` reads, and twister.json.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::twister_json;
use crate::record::{Failure, ImageResult};
use crate::report::read::Found;

#[derive(Default)]
pub struct History {
    /// With each image's wall time.
    pub timed: Vec<ImageResult>,
    /// From JUnit XML, which has the times of the cases alone.
    pub summed: Vec<ImageResult>,
    /// Those that were read.
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

impl History {
    /// A path with nothing in it is no error, as a pipeline's first run has no history.
    pub fn read(paths: &[PathBuf]) -> Result<Self, Failure> {
        let mut history = Self::default();
        for path in paths.iter().collect::<BTreeSet<_>>() {
            let known = history.timed.len() + history.summed.len();
            match path.join("twister.json") {
                file if file.is_file() => history.add_twisters(&file)?,
                _ if path.exists() => history.add(path)?,
                _ => {}
            }
            if history.timed.len() + history.summed.len() == known {
                history
                    .notes
                    .push(format!("found no earlier results at {}", path.display()));
            }
        }
        Ok(history)
    }

    fn add_twisters(&mut self, file: &Path) -> Result<(), Failure> {
        self.timed.extend(twister_json::read(file)?);
        self.files.push(file.to_owned());
        Ok(())
    }

    fn add(&mut self, path: &Path) -> Result<(), Failure> {
        let (report, unreadable) = Found::at(&[path.to_owned()], None, true).read_what_can_be();
        for unreadable in unreadable {
            match path.is_dir() {
                true => self.notes.push(unreadable.message),
                false if path.ends_with("twister.json") => return self.add_twisters(path),
                false => return self.add_twisters(path).map_err(|_| unreadable),
            }
        }
        self.files.extend(report.inputs().cloned());
        let files: HashSet<_> = report.lists.iter().map(PathBuf::as_path).collect();
        for target in report.targets() {
            // XML that names no test is named after its file, and then only its classes can tell.
            let name = Some(&target.name).filter(|name| !files.contains(Path::new(name)));
            for attempt in &target.attempts {
                let is_timed_by_bazel = attempt
                    .bazel
                    .as_ref()
                    .is_some_and(|bazel| bazel.is_cached.is_some());
                let is_timed = is_timed_by_bazel || !attempt.image.path.is_empty();
                if is_timed {
                    &mut self.timed
                } else {
                    &mut self.summed
                }
                .push(ImageResult {
                    scenario: name.cloned().unwrap_or_default(),
                    duration: attempt.duration,
                    ..attempt.image.clone()
                });
            }
        }
        Ok(())
    }
}
