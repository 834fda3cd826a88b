//! What the tests depend on, for the platform in use.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use ztest_core::error::Error;
use ztest_plan::plain_label;

use super::{Bazel, place_of, set_of};

/// A target in several configurations is one node, which can only select more.
#[derive(Default)]
pub struct Graph {
    labels: IndexSet<String>,
    dependents: HashMap<usize, Vec<usize>>,
    /// The paths in both maps are relative to the workspace.
    files: HashMap<PathBuf, usize>,
    packages: HashMap<PathBuf, Vec<usize>>,
}

impl Graph {
    pub fn of(tests: &BTreeSet<String>, bazel: &Bazel) -> Result<Self, Error> {
        // These are spelled out, because a .bazelrc may have changed their defaults.
        let ours = [
            "--output=graph",
            "--nograph:factored",
            "--graph:node_limit=-1",
            "--implicit_deps",
            "--tool_deps",
            "--nokeep_going",
        ];
        let options = [bazel.options, &ours.map(str::to_owned)].concat();
        let expression = format!("deps({})", set_of(tests.iter().map(String::as_str)));
        let (status, dot) = bazel.ask("cquery", &expression, &options, false)?;
        let graph = Self::parse(&dot);
        match status.success() && tests.iter().all(|test| graph.node(test).is_some()) {
            true => Ok(graph),
            false => Err(Error::usage(format!(
                "`bazel cquery` did not give the tests' dependencies: {status}"
            ))),
        }
    }

    /// Lines are `"label (configuration)"`, or two of those with `->` between.
    fn parse(dot: &str) -> Self {
        let mut graph = Self::default();
        for line in dot.lines().filter_map(|line| line.trim().strip_prefix('"')) {
            let mut nodes = line.split("\" -> \"").filter_map(|node| {
                let label = plain_label(node.rsplit_once(" (")?.0);
                Some(graph.labels.insert_full(label.to_owned()).0)
            });
            if let (Some(dependent), Some(dependency)) = (nodes.next(), nodes.next()) {
                graph
                    .dependents
                    .entry(dependency)
                    .or_default()
                    .push(dependent);
            }
        }
        for (node, label) in graph.labels.iter().enumerate() {
            if let Some((package, file)) = place_of(label) {
                graph.files.insert(file, node);
                graph
                    .packages
                    .entry(package.to_owned())
                    .or_default()
                    .push(node);
            }
        }
        graph
    }

    pub fn node(&self, label: &str) -> Option<usize> {
        self.labels.get_index_of(label)
    }

    pub fn file(&self, path: &Path) -> Option<usize> {
        self.files.get(path).copied()
    }

    pub fn files_under(&self, dir: &Path) -> impl Iterator<Item = (&Path, usize)> {
        let inside = self
            .files
            .iter()
            .filter(move |(path, _)| path.starts_with(dir));
        inside.map(|(path, node)| (path.as_path(), *node))
    }

    pub fn package(&self, dir: &Path) -> &[usize] {
        self.packages.get(dir).map_or(&[], Vec::as_slice)
    }

    /// Returns the labels of these nodes and of everything that depends on them.
    pub fn reach(&self, mut unvisited: Vec<usize>) -> Vec<&str> {
        let (mut is_seen, mut labels) = (vec![false; self.labels.len()], Vec::new());
        while let Some(node) = unvisited.pop() {
            if !std::mem::replace(&mut is_seen[node], true) {
                labels.push(self.labels[node].as_str());
                unvisited.extend(self.dependents.get(&node).into_iter().flatten());
            }
        }
        labels
    }
}
