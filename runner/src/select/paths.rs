//! Which images a changed file or a directory selects.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use aho_corasick::AhoCorasick;
use ztest_core::catalog::CaseSet;
use ztest_plan::selectors::{Matches, Selectors};
use ztest_plan::{Selection, match_names, without_values};
use ztest_zephyr::file::BUILD_FILE;
use ztest_zephyr::image::{Image, cmake_variable, find_under};
use ztest_zephyr::inputs::INPUT_LIST;

use crate::run::Test;

/// The endings of what a build reads.
const SOURCE_ENDINGS: &str = "c h cc cpp cxx hh hpp inc S s rs ld cmake txt conf defconfig overlay \
                              dts dtsi yml yaml json toml py sh";
const SOURCE_NAMES: [&str; 3] = ["Kconfig", "Makefile", "VERSION"];

/// Between them, these name every source and header that a Ninja build has read.
const DEPENDENCY_FILES: [&str; 2] = ["build.ninja", ".ninja_deps"];

/// Positions of tests, by the directories of their application and their build.
#[derive(Default)]
struct Places {
    /// Each test is listed under its application's directory and its build directory.
    owning: HashMap<PathBuf, Vec<usize>>,
    /// Each test is listed under those two directories, and under every directory above them.
    inside: HashMap<PathBuf, Vec<usize>>,
}

impl Places {
    fn of(tests: &[Test], source_root: Option<&Path>) -> Self {
        let mut places = Self::default();
        for (at, Test { image, .. }) in tests.iter().enumerate() {
            let mut dirs = Vec::new();
            if let Some(build_dir) = &image.build_dir
                && let Ok(Some(application)) = cmake_variable(build_dir, "APPLICATION_SOURCE_DIR")
            {
                dirs.extend(source_root.and_then(|root| find_under(root, &application)));
                dirs.push(application);
            }
            if image.build_status.is_none() {
                dirs.push(image.top_dir());
            }
            for dir in dirs.iter().map(|dir| resolved(dir)) {
                for above in dir.ancestors() {
                    places.inside.entry(above.to_owned()).or_default().push(at);
                }
                places.owning.entry(dir).or_default().push(at);
            }
            let container = resolved(&image.path);
            places.inside.entry(container).or_default().push(at);
        }
        places
    }

    /// The applications and builds that hold `path`, the innermost first.
    fn owners_of<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        path.ancestors()
            .filter(|dir| self.owning.contains_key(*dir))
    }

    fn tests_at(&self, path: &Path) -> Vec<usize> {
        let owning = self.owners_of(path).flat_map(|dir| &self.owning[dir]);
        let inside = self.inside.get(path).into_iter().flatten();
        owning.chain(inside).copied().collect()
    }
}

pub fn match_images<'a>(
    selectors: &'a Selectors,
    selection: &Selection,
    tests: &[Test],
    source_root: Option<&Path>,
) -> Matches<'a> {
    let mut matches = match_names(selectors, selection, |text| Path::new(text).exists());
    let places = std::cell::LazyCell::new(|| Places::of(tests, source_root));
    let first_words = std::cell::LazyCell::new(|| first_words_of_names(selection));
    let (mut selected, mut owned_paths) = (Vec::new(), Vec::new());
    for selector in selectors.iter() {
        let path = Path::new(selector);
        let is_a_name = matches.matched.contains(selector);
        if !path.exists() {
            match guess_about(selector, &first_words) {
                _ if is_a_name => continue,
                Guess::MistypedName => continue,
                Guess::Either => {
                    matches.unclear.push(selector);
                    continue;
                }
                Guess::DeletedFile => {}
            }
        }
        let whole = resolved(path);
        let found = places.tests_at(&whole);
        if found.is_empty() && !may_be_a_source(path) {
            continue;
        }
        if found.is_empty() {
            matches.in_doubt.push(selector);
        } else if !is_prose(path) {
            owned_paths.push(whole);
        }
        matches.matched.insert(selector);
        selected.extend(found);
    }
    if !owned_paths.is_empty() && matches.in_doubt.is_empty() {
        selected.extend(other_users(&owned_paths, &places, tests));
    }
    for at in selected {
        matches.cases.insert(tests[at].id.clone(), CaseSet::All);
    }
    matches
}

/// The tests that use files of another application, as a unit test compiles the code that it tests.
fn other_users(paths: &[PathBuf], places: &Places, tests: &[Test]) -> Vec<usize> {
    let (mut endings, mut nested) = (Vec::new(), HashSet::<usize>::new());
    for path in paths {
        let Some(owner) = places.owners_of(path).next() else {
            continue;
        };
        nested.extend(&places.inside[owner]);
        // A build may spell the path as a relative one, or have been made in another place.
        let above = owner.parent().unwrap_or(owner);
        let ending = path.strip_prefix(above).unwrap_or(path);
        let slash = if path.is_dir() { "/" } else { "" };
        endings.push(format!("/{}{slash}", ending.display()));
    }
    let Ok(endings) = AhoCorasick::new(&endings) else {
        return (0..tests.len()).collect();
    };
    // Where the build does not say what it read, a test inside the application is taken to use it.
    let is_user =
        |at: &usize| has_read(&tests[*at].image, &endings).unwrap_or_else(|| nested.contains(at));
    (0..tests.len()).filter(is_user).collect()
}

/// Returns None if the build has no list of the files that it read.
fn has_read(image: &Image, paths: &AhoCorasick) -> Option<bool> {
    let dir = image.build_dir.as_ref()?;
    if let Ok(list) = BUILD_FILE.read(&dir.join(INPUT_LIST)) {
        return Some(paths.is_match(&list));
    }
    let lists = DEPENDENCY_FILES.map(|name| BUILD_FILE.read(&dir.join(name)).ok());
    if lists.iter().flatten().any(|list| paths.is_match(list)) {
        return Some(true);
    }
    lists.iter().all(Option::is_some).then_some(false)
}

fn first_words_of_names(selection: &Selection) -> HashSet<&str> {
    let mut words = HashSet::new();
    for candidate in &selection.candidates {
        words.extend(candidate.id.name().split('.').next());
        words.extend(candidate.known.iter().flat_map(|cases| cases.suites()));
    }
    words
}

/// What a selector is, if it neither exists nor names a test.
enum Guess {
    /// Such as `crc.test_emty`, where there is a suite `crc`.
    MistypedName,
    /// Such as `prj.debug.conf`.
    DeletedFile,
    /// Such as `kernel.fifo` or `signing.pem`.
    Either,
}

fn guess_about(selector: &str, first_words: &HashSet<&str>) -> Guess {
    // A case's parameters and a platform's name may hold a slash too.
    if without_values(selector) != selector || selector.contains(['\t', '*', ':']) {
        return Guess::MistypedName;
    }
    let first = selector.split('.').next().unwrap_or(selector);
    let is_source_ending = |ending| SOURCE_ENDINGS.split(' ').any(|known| known == ending);
    match selector.rsplit_once('.') {
        _ if selector.contains('/') || selector.starts_with('.') => Guess::DeletedFile,
        _ if SOURCE_NAMES.contains(&first) => Guess::DeletedFile,
        Some((_, ending)) if is_source_ending(ending) => Guess::DeletedFile,
        Some(_) if !first_words.contains(first) && !is_prose(selector.as_ref()) => Guess::Either,
        _ => Guess::MistypedName,
    }
}

/// True for a file or a submodule, deleted or not, unless it is prose.
fn may_be_a_source(path: &Path) -> bool {
    !is_prose(path) && (!path.is_dir() || path.join(".git").exists())
}

/// Makes a path absolute and follows the links in its directories. It need not exist.
pub fn resolved(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    let absolute = std::path::absolute(path).unwrap_or(path.to_owned());
    let mut parts = absolute.components().peekable();
    while let Some(part) = parts.next() {
        match part {
            Component::ParentDir => drop(whole.pop()),
            part => whole.push(part),
        }
        if (parts.peek().is_some() || whole.is_dir()) && whole.is_symlink() {
            whole = whole.canonicalize().unwrap_or(whole);
        }
    }
    whole
}

/// A build does not read documentation unless it says so.
pub fn is_prose(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["md", "rst", "adoc"].iter().any(|prose| ending == *prose))
}
