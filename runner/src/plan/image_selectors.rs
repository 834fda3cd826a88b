//! Which images and cases selectors ask for.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::candidate::Wanted;
use super::patterns::{Patterns, without_values};
use super::selectors::{Matches, Selectors, is_prose, resolved};
use super::{Job, Wildcard};
use crate::catalog::Catalog;
use crate::image::{cmake_variable, find_under};
use crate::record::Status;

/// The jobs that a path stands for.
#[derive(Default)]
struct Places {
    /// Under each application's and each build's directory.
    owning: HashMap<PathBuf, Vec<usize>>,
    /// Under each of those, and every directory above.
    inside: HashMap<PathBuf, Vec<usize>>,
}

impl Places {
    fn of(jobs: &[Job], source_root: Option<&Path>) -> Self {
        let mut places = Self::default();
        for (at, Job { image, .. }) in jobs.iter().enumerate() {
            let built_from = (image.build_dir.as_ref())
                .and_then(|dir| cmake_variable(dir, "APPLICATION_SOURCE_DIR").ok()?);
            let moved = |dir: &PathBuf| find_under(source_root?, dir);
            let sources = built_from
                .iter()
                .filter_map(moved)
                .chain(built_from.clone());
            let build = image.foregone.is_none().then(|| image.top_dir());
            for dir in sources.chain(build).map(|dir| resolved(&dir)) {
                places.owning.entry(dir.clone()).or_default().push(at);
                for above in dir.ancestors() {
                    places.inside.entry(above.to_owned()).or_default().push(at);
                }
            }
            places
                .inside
                .entry(resolved(&image.path))
                .or_default()
                .push(at);
        }
        places
    }

    fn jobs_at(&self, path: &Path) -> Vec<usize> {
        let owners = path.ancestors().filter_map(|dir| self.owning.get(dir));
        owners
            .chain(self.inside.get(path))
            .flatten()
            .copied()
            .collect()
    }
}

/// The endings of what a build reads.
const SOURCE_ENDINGS: &str = "c h cc cpp cxx hh hpp inc S s rs ld cmake txt conf defconfig overlay \
                              dts dtsi yml yaml json toml py sh";
const SOURCE_NAMES: [&str; 3] = ["Kconfig", "Makefile", "VERSION"];

/// For what does not exist: whether it is written as a file is, so that a mistyped test is not
/// taken for a deleted file.
fn is_written_as_a_path(selector: &str) -> bool {
    // A case's parameters and a board's name may hold a slash too.
    let is_a_name = without_values(selector) != selector || selector.contains(['\t', '*', ':']);
    let (stem, ending) = selector.split_once('.').unwrap_or((selector, ""));
    !is_a_name
        && (selector.contains('/')
            || stem.is_empty()
            || SOURCE_NAMES.contains(&stem)
            || SOURCE_ENDINGS.split(' ').any(|known| known == ending))
}

/// A file, a submodule, or either that was deleted.
fn may_be_a_source(path: &Path) -> bool {
    !is_prose(path) && (!path.is_dir() || path.join(".git").exists())
}

/// `ztest-runner list` puts the board and the scenario first, with tabs.
fn place_and_name(selector: &str) -> (Option<&str>, &str) {
    let (place, name) = selector.rsplit_once('\t').unzip();
    (place, name.unwrap_or(selector))
}

pub fn match_images<'a>(
    selectors: &'a Selectors,
    jobs: &[Job],
    source_root: Option<&Path>,
) -> Matches<'a> {
    let (mut wanted, mut matched, names_cases) = by_name(selectors, jobs);
    let mut in_doubt = Vec::new();
    let places = std::cell::LazyCell::new(|| Places::of(jobs, source_root));
    for selector in selectors.iter() {
        let path = Path::new(selector);
        if !path.exists() && (matched.contains(selector) || !is_written_as_a_path(selector)) {
            continue;
        }
        let found = places.jobs_at(&resolved(path));
        if found.is_empty() && !may_be_a_source(path) {
            continue;
        }
        in_doubt.extend(found.is_empty().then_some(selector));
        matched.insert(selector);
        found.into_iter().for_each(|at| wanted[at] = Wanted::All);
    }
    for (Job { image, .. }, wanted) in jobs.iter().zip(&mut wanted) {
        // Either may hold what was asked for.
        let may_hold_it = match &image.foregone {
            Some(status) => matches!(status, Status::Failed(_)) && !matched.is_empty(),
            None => image.cases.is_none() && !image.is_one_case() && names_cases,
        };
        if may_hold_it {
            *wanted = Wanted::All;
        }
    }
    Matches {
        wanted,
        unmatched: selectors
            .iter()
            .filter(|text| !matched.contains(text))
            .collect(),
        in_doubt,
    }
}

/// Also gives the selectors that matched, and whether one did so as a suite or a case.
fn by_name<'a>(selectors: &'a Selectors, jobs: &[Job]) -> (Vec<Wanted>, HashSet<&'a str>, bool) {
    let mut patterns = Patterns::default();
    let mut by_pattern: HashMap<usize, Vec<&str>> = HashMap::new();
    let mut by_text: HashMap<String, Vec<&str>> = HashMap::new();
    let mut starred = Vec::new();
    for selector in selectors.iter() {
        let name = without_values(place_and_name(selector).1);
        if let Some(at) = patterns.add(&name) {
            by_pattern.entry(at).or_default().push(selector);
        }
        starred.extend(name.contains('*').then(|| (Wildcard::new(&name), selector)));
        // twister may write the test's path before the scenario.
        let last_part = name
            .rsplit_once('/')
            .filter(|_| !Path::new(selector).exists());
        let texts = last_part.map(|(_, last)| last.to_owned()).into_iter();
        for text in texts.chain([name]) {
            by_text.entry(text).or_default().push(selector);
        }
    }

    let (mut wanted, mut matched, mut names_cases) = (Vec::new(), HashSet::new(), false);
    for job in jobs {
        let (image, scenario) = (&job.image, job.image.scenario_name());
        let own_place = format!("{}\t{}", image.board(), image.scenario);
        let is_for_it = |selector: &&str| {
            (place_and_name(selector).0).is_none_or(|place| place == own_place.trim_start())
        };
        let written = |text: &str| by_text.get(text).into_iter().flatten().copied();
        let by_star = starred.iter().filter(|(stars, _)| stars.matches(scenario));
        let whole: HashSet<_> = (written(&image.scenario).chain(written(scenario)))
            .chain(by_star.map(|(_, selector)| *selector))
            .filter(is_for_it)
            .collect();
        let mut cases = Catalog::default();
        for name in job.names() {
            let found = patterns.matching(&name);
            let found = found.iter().flat_map(|at| &by_pattern[at]).copied();
            let alone = written(name.case).filter(|selector| !selector.contains('/'));
            for selector in found.chain(alone).filter(is_for_it) {
                names_cases |= !whole.contains(selector);
                matched.insert(selector);
                cases.add_suite(name.suite).insert(name.case.to_owned());
            }
        }
        let is_whole = !whole.is_empty() || image.cases.is_none() && !cases.is_empty();
        wanted.push(if is_whole {
            Wanted::All
        } else {
            Wanted::of_cases(cases)
        });
        matched.extend(whole);
    }
    (wanted, matched, names_cases)
}
