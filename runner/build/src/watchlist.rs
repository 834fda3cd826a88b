//! The paths that a run's builds have read, for `--watch`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::files::{Depth, Files, Input};
use crate::places::Places;
use crate::scenarios::{Built, find::Applications, find::applications_under};
use crate::work::Work;

#[derive(Default)]
pub struct Watchlist {
    inputs: FxHashMap<(String, bool), Input>,
    /// The directories in which edits are likeliest.
    pub(crate) applications: BTreeSet<String>,
    /// The source directories, with the applications that were found in each.
    pub(crate) searches: Vec<(PathBuf, Applications)>,
    files: Files,
}

impl Watchlist {
    pub(crate) fn add<'a>(&mut self, inputs: impl IntoIterator<Item = &'a Input>) {
        for input in inputs {
            let key = (input.path.clone(), input.state.depth() == Depth::Kind);
            self.inputs.entry(key).or_insert_with(|| input.clone());
        }
    }

    pub(crate) fn add_inputs_of(&mut self, work: &Work) {
        let trail = work.trail.lock().unwrap();
        self.add(
            trail
                .inputs()
                .filter(|it| !work.places.is_in_work(&it.path)),
        );
    }

    pub fn add_build(&mut self, built: &Built) {
        self.add(&built.inputs);
    }

    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    /// Returns a path that has changed. Unless `is_thorough`, it looks only in the applications.
    pub fn changed(&self, is_thorough: bool) -> Option<String> {
        let is_in_application = |path: &str| {
            let mut parents = path.match_indices('/').map(|(at, _)| &path[..at]);
            parents.any(|dir| self.applications.contains(dir))
        };
        let inputs = self.inputs.values();
        let mut inputs = inputs.filter(|input| is_thorough || is_in_application(&input.path));
        if let Some(input) = inputs.find(|it| !self.files.holds_now(it, &Places::default())) {
            return Some(input.path.clone());
        }
        let differs =
            |(dir, found): &&(PathBuf, _)| applications_under(dir).is_ok_and(|now| now != *found);
        let (dir, _) = self.searches.iter().filter(|_| is_thorough).find(differs)?;
        Some(dir.display().to_string())
    }
}
