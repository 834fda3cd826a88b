//! Which Bazel tests selectors ask for: by label, or by depending on a file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ztest_core::catalog::CaseSet;
use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::wildcard::Wildcard;
use ztest_plan::plain_label;
use ztest_plan::selectors::{Matches, Selectors};

use super::graph::Graph;
use super::{Bazel, Expansion, is_target_pattern, place_of, quoted, set_of};
use crate::select::paths::{is_prose, resolved};

const BUILD_FILES: [&str; 2] = ["BUILD", "BUILD.bazel"];
/// An image depends on a digest of these trees, and the graph does not show their files.
const SIGNS_OF_ZEPHYR: [&str; 3] = ["zephyr/module.yml", "zephyr/module.yaml", "Kconfig.zephyr"];
/// The graph knows the files of another repository by other labels.
const SIGNS_OF_A_REPOSITORY: [&str; 4] =
    ["MODULE.bazel", "REPO.bazel", "WORKSPACE", "WORKSPACE.bazel"];

/// What a change to a path may affect.
enum Effect {
    /// It affects what depends on these nodes. The list is never empty.
    Nodes(Vec<usize>),
    Nothing,
    Anything,
    /// It affects nothing if it is a source of some other rule. Otherwise a repository rule may read
    /// it.
    Unknown(PathBuf),
}

pub fn match_targets<'a>(
    selectors: &'a Selectors,
    expansion: &Expansion,
    bazel: &Bazel,
) -> Result<Matches<'a>, Error> {
    let (mut chosen, mut others) = (HashSet::new(), Vec::new());
    let labels = Vec::from_iter(
        selectors
            .iter()
            .filter(|text| expansion.named(text).is_none() && is_label(text)),
    );
    let suites = match labels.is_empty() {
        true => Vec::new(),
        false => bazel.query(&format!("kind(test_suite, {})", set_of(labels)))?,
    };
    for selector in selectors.iter() {
        let mut tests = match expansion.named(selector) {
            Some(tests) => tests,
            None if is_label(selector) && needs_expanding(selector, &suites) => {
                bazel.query(&format!("tests({})", quoted(selector)))?
            }
            None => Vec::new(),
        };
        tests.retain(|test| expansion.tests.contains(test));
        if tests.is_empty() || Path::new(selector).exists() {
            others.push((selector, !tests.is_empty()));
        }
        chosen.extend(tests);
    }

    let mut matched: HashSet<_> = selectors.iter().collect();
    let mut in_doubt = Vec::new();
    if !others.is_empty() {
        let graph = Graph::of(&expansion.tests, bazel)?;
        let (mut changed, mut unknown) = (Vec::new(), Vec::new());
        for (selector, has_matched) in others {
            match effect_of(selector, expansion, &graph) {
                Effect::Nodes(nodes) => changed.extend(nodes),
                Effect::Nothing if has_matched => {}
                Effect::Nothing => {
                    matched.remove(selector);
                }
                Effect::Anything => in_doubt.push(selector),
                Effect::Unknown(file) => unknown.push((selector, file)),
            }
        }
        let sources = sources_of_rules(unknown.iter().map(|(selector, _)| *selector), bazel)?;
        for (selector, file) in unknown {
            if sources.contains(&file) {
                matched.remove(selector);
            } else {
                in_doubt.push(selector);
            }
        }
        chosen.extend(graph.reach(changed).into_iter().map(str::to_owned));
    }
    let whole = |label: &String| (TestId::new("", label), CaseSet::All);
    Ok(Matches {
        unclear: Vec::new(),
        cases: chosen.iter().map(whole).collect(),
        matched,
        in_doubt,
    })
}

fn is_label(selector: &str) -> bool {
    // `suite::case` is not a label.
    is_target_pattern(Path::new(selector)) && !selector.contains("::") && !selector.contains('"')
}

/// `//a/b` is short for `//a/b:b`.
fn in_full(label: &str) -> String {
    let label = plain_label(label);
    match label.rsplit('/').next().filter(|_| !label.contains(':')) {
        Some(name) => format!("{label}:{name}"),
        None => label.to_owned(),
    }
}

fn needs_expanding(pattern: &str, suites: &[String]) -> bool {
    !plain_label(pattern).starts_with("//")
        || ["...", ":all", ":*", ":all-targets"]
            .iter()
            .any(|ending| pattern.ends_with(ending))
        || suites.contains(&in_full(pattern))
}

impl Expansion {
    /// The tests that a selector names, if that is known without asking Bazel.
    fn named(&self, selector: &str) -> Option<Vec<String>> {
        if is_label(selector) {
            let label = in_full(selector);
            if let Some(tests) = self.suites.get(&label) {
                return Some(tests.clone());
            } else if self.tests.contains(&label) {
                return Some(vec![label]);
            }
        }
        // A name without its package, or with stars.
        let is_name =
            !selector.contains('/') || selector.contains('*') && !selector.ends_with(":*");
        let wildcard = is_name.then(|| Wildcard::new(selector))?;
        let fits = |label: &&String| {
            wildcard.matches(label)
                || label
                    .rsplit(':')
                    .next()
                    .is_some_and(|name| wildcard.matches(name))
        };
        let of_suites = self
            .suites
            .iter()
            .filter(|(suite, _)| fits(suite))
            .flat_map(|(_, tests)| tests);
        let tests = Vec::from_iter(self.tests.iter().filter(fits).chain(of_suites).cloned());
        (!tests.is_empty()).then_some(tests)
    }
}

/// Files that say how everything is built.
fn is_configuration(name: &str) -> bool {
    ["WORKSPACE", ".bazel", "MODULE.bazel", "REPO.bazel"]
        .iter()
        .any(|start| name.starts_with(start))
        || [".bzl", "bazelrc", "MODULE.bazel"]
            .iter()
            .any(|ending| name.ends_with(ending))
}

fn effect_of(selector: &str, expansion: &Expansion, graph: &Graph) -> Effect {
    let or_else = |nodes: Vec<usize>, otherwise| {
        if nodes.is_empty() {
            otherwise
        } else {
            Effect::Nodes(nodes)
        }
    };
    if is_label(selector) {
        return or_else(
            Vec::from_iter(graph.node(&in_full(selector))),
            Effect::Nothing,
        );
    }
    let (whole, workspace) = (resolved(Path::new(selector)), &expansion.workspace);
    let name = whole.file_name().unwrap_or_default().to_string_lossy();
    let (exists, is_build_file) = (
        whole.symlink_metadata().is_ok(),
        BUILD_FILES.contains(&&*name),
    );
    if is_configuration(&name) {
        return Effect::Anything;
    }
    if !exists
        && !is_build_file
        && (!selector.contains(['/', '.']) || selector.contains(['*', ':']))
    {
        return Effect::Nothing;
    }
    let Ok(path) = whole.strip_prefix(workspace) else {
        return if is_prose(&whole) {
            Effect::Nothing
        } else {
            Effect::Anything
        };
    };
    // A whole directory can be a source, too.
    let mut nodes = Vec::from_iter(path.ancestors().filter_map(|path| graph.file(path)));
    if is_prose(path) {
        return or_else(nodes, Effect::Nothing);
    }
    let holds = |dir: &Path, names: &[&str]| {
        names
            .iter()
            .any(|name| workspace.join(dir).join(name).exists())
    };
    let is_hidden = |dir: &Path| {
        holds(dir, &SIGNS_OF_ZEPHYR) || dir != "" && holds(dir, &SIGNS_OF_A_REPOSITORY)
    };
    if path.ancestors().any(is_hidden) || path != "" && holds(path, &[".git"]) {
        return Effect::Anything;
    }
    let is_package = |dir: &&Path| {
        BUILD_FILES
            .iter()
            .any(|name| workspace.join(dir).join(name).is_file())
    };
    let dir = path.parent().unwrap_or(path);
    if whole.is_dir() {
        nodes.extend(graph.files_under(path).map(|(_, node)| node));
        or_else(nodes, Effect::Anything)
    } else if is_build_file {
        // A package that no test depends on may still hold a suite, or may have held a toolchain.
        if graph.package(dir).is_empty() {
            return Effect::Anything;
        }
        // A new package takes files from the globs of the one around it.
        let around = dir.ancestors().skip(1).find(is_package);
        nodes.extend(
            [dir]
                .into_iter()
                .chain(around)
                .flat_map(|dir| graph.package(dir)),
        );
        let suites = expansion
            .suites
            .iter()
            .filter(|(suite, _)| place_of(suite).is_some_and(|(package, _)| package == dir));
        nodes.extend(
            suites
                .flat_map(|(_, tests)| tests)
                .filter_map(|test| graph.node(test)),
        );
        Effect::Nodes(nodes)
    } else if exists {
        or_else(nodes, Effect::Unknown(path.to_owned()))
    } else {
        // It was deleted. Beside the tests' own files, it can have been in a glob of their package.
        let is_beside = graph
            .files_under(dir)
            .any(|(file, _)| file.parent() == Some(dir));
        let package = dir
            .ancestors()
            .find(is_package)
            .filter(|_| is_beside && dir != "");
        nodes.extend(
            package
                .into_iter()
                .flat_map(|package| graph.package(package)),
        );
        or_else(nodes, Effect::Anything)
    }
}

/// Those of `files` that a rule of their package takes, relative to the workspace.
fn sources_of_rules<'a>(
    files: impl ExactSizeIterator<Item = &'a str>,
    bazel: &Bazel,
) -> Result<HashSet<PathBuf>, Error> {
    if files.len() == 0 {
        return Ok(HashSet::new());
    }
    let labels = bazel.query(&format!(
        "let files = {} in let rules = same_pkg_direct_rdeps($files) in deps($rules except kind(filegroup, $rules), 1) intersect $files",
        set_of(files.map(|file| file.trim_start_matches("./")))
    ))?;
    Ok(labels
        .iter()
        .filter_map(|label| Some(place_of(label)?.1))
        .collect())
}
