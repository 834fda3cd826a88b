//! A `bazel-testlogs` tree: its layout, and its results where there is no event stream.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::bazel_result::{self, BazelTestInfo};
use crate::model::{Attempt, BazelStatus, Position, Report};
use crate::outcome::no_result;
use crate::source::Source;

/// How many shards and runs a target was given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layout {
    pub shards: u32,
    pub runs: u32,
}

impl Layout {
    /// With several shards or runs, each has its own directory inside the target's.
    fn has_parts(self) -> bool {
        self.shards > 1 || self.runs > 1
    }
}

/// Where the attempts at one shard of one run are.
pub struct ResultDir {
    pub dir: PathBuf,
    label: String,
    layout: Layout,
    position: Position,
}

pub fn is_tree(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default();
    name == "bazel-testlogs" || name == "testlogs"
}

/// A result's files are this with `.log`, `.xml` and `.outputs` added.
fn stem(attempt: Option<u32>) -> String {
    attempt.map_or("test".to_owned(), |number| {
        format!("test_attempts/attempt_{number}")
    })
}

/// The stem of a result, relative to the tree.
pub fn relative_stem(label: &str, layout: Layout, at: Position, is_last: bool) -> PathBuf {
    let (repository, rest) = label.split_once("//").unwrap_or(("", label));
    let repository = match repository.trim_start_matches('@') {
        "" => String::new(),
        name => format!("external/{name}"),
    };
    let parts = [
        ("shard", at.shard, layout.shards),
        ("run", at.run, layout.runs),
    ];
    let parts = parts.iter().filter(|(.., count)| *count > 1);
    let part = Vec::from_iter(parts.map(|(word, n, count)| format!("{word}_{n}_of_{count}")));
    let stem = stem((!is_last).then_some(at.attempt));
    let path = [repository, rest.replace(':', "/"), part.join("_"), stem].join("/");
    PathBuf::from_iter(path.split('/').filter(|name| !["", ".."].contains(name)))
}

/// The tree in which `stem` is `relative_stem`.
pub fn tree_of<'a>(stem: &'a Path, relative_stem: &Path) -> Option<&'a Path> {
    let tree = stem.ancestors().nth(relative_stem.iter().count());
    tree.filter(|_| stem.ends_with(relative_stem))
}

impl ResultDir {
    /// `trees` are canonical. A copy of a tree may have any name, so the label is asked first.
    pub fn is_in_one_of(&self, trees: &HashSet<PathBuf>) -> bool {
        let Ok(stem) = std::path::absolute(self.dir.join(stem(None))) else {
            return false;
        };
        let relative = relative_stem(&self.label, self.layout, self.position, true);
        let tree = tree_of(&stem, &relative).or_else(|| stem.ancestors().find(|dir| is_tree(dir)));
        tree.is_some_and(|tree| tree.canonicalize().is_ok_and(|tree| trees.contains(&tree)))
    }

    /// `root` is where the search began.
    pub fn at(dir: &Path, root: &Path) -> Option<Self> {
        let log = Source::file(&dir.join("test.log"));
        if log.is_err() && !dir.join("test.xml").exists() && !dir.join("test_attempts").exists() {
            return None;
        }
        let name = dir.file_name().unwrap_or_default().to_string_lossy();
        let (layout, position) = numbers_in(&name);
        let is_part = layout.has_parts();
        let target_dir = dir.parent().filter(|_| is_part).unwrap_or(dir);
        let label = log.ok().and_then(|log| label_in(&log)).or_else(|| {
            let tree = target_dir.ancestors().find(|dir| is_tree(dir));
            let is_bazels = is_part || dir.join("test.cache_status").exists();
            let inside = target_dir.strip_prefix(tree.or(is_bazels.then_some(root))?);
            let inside = inside.ok().filter(|inside| *inside != "");
            let package = inside.and_then(Path::parent).unwrap_or("".as_ref());
            let name = target_dir.file_name().unwrap_or_default();
            Some(format!("//{}:{}", package.display(), name.display()))
        })?;
        Some(Self {
            dir: dir.to_owned(),
            label,
            layout,
            position,
        })
    }

    fn attempts(&self) -> Vec<Attempt> {
        let stem = |attempt| self.dir.join(stem(attempt));
        let exists = |number: &u32| {
            let has = |ending| stem(Some(*number)).with_extension(ending).exists();
            has("log") || has("xml")
        };
        let earlier = (1..).take_while(exists).map(Some);
        let mut attempts = Vec::new();
        for (number, earlier) in (1..).zip(earlier.chain([None])) {
            let info = BazelTestInfo {
                // Bazel tries again only after a failure.
                status: earlier.map_or_else(|| self.last_status(), |_| BazelStatus::Failed),
                ..BazelTestInfo::default()
            };
            let mut attempt = bazel_result::read(&self.label, Some(&stem(earlier)), &info);
            attempt.position = Position {
                attempt: number,
                ..self.position
            };
            attempts.push(attempt);
        }
        attempts
    }

    /// A test can write XML without a failure, and still fail by its exit code. That is only in
    /// `test.cache_status`, a protocol buffer whose third field is the status.
    fn last_status(&self) -> BazelStatus {
        let file = Source::file(&self.dir.join("test.cache_status"));
        match file.and_then(|file| file.head(6)).as_deref() {
            Ok([0x08, _, 0x10, 1, 0x18, _]) => BazelStatus::Passed,
            Ok([0x08, _, 0x10, 0, 0x18, 3]) => BazelStatus::Timeout,
            Ok([0x08, _, 0x10, 0, 0x18, _]) => BazelStatus::Failed,
            _ => BazelStatus::Absent,
        }
    }
}

fn numbers_in(name: &str) -> (Layout, Position) {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        let of = "_([1-9][0-9]{0,8})_of_([1-9][0-9]{0,8})";
        Regex::new(&format!("^(?:shard{of})?_?(?:run{of})?$")).expect("a valid pattern")
    });
    let found = PART.captures(name);
    let number = |group| found.as_ref()?.get(group)?.as_str().parse().ok();
    let [shard, shards, run, runs] = [1, 2, 3, 4].map(|group| number(group).unwrap_or(1));
    let attempt = 1;
    (
        Layout { shards, runs },
        Position {
            shard,
            run,
            attempt,
        },
    )
}

fn label_in(log: &Source) -> Option<String> {
    let head = log.text(1024).ok()?;
    let label = head.lines().nth(1)?.strip_prefix("Executing tests from ")?;
    Some(label.to_owned())
}

pub fn add(report: &mut Report, dirs: &[ResultDir]) {
    let mut invocations = BTreeMap::<_, Vec<&ResultDir>>::new();
    for result in dirs {
        let place = result.dir.parent().filter(|_| result.layout.has_parts());
        let key = (&result.label, place.unwrap_or(&result.dir), result.layout);
        invocations.entry(key).or_default().push(result);
    }
    for ((label, _, layout), dirs) in invocations {
        let mut attempts = Vec::from_iter(dirs.iter().flat_map(|dir| dir.attempts()));
        attempts.sort_by_key(|attempt| attempt.position);
        bazel_result::mark_passed_on_retry(&mut attempts, false);
        let expected = u64::from(layout.shards) * u64::from(layout.runs);
        if (dirs.len() as u64) < expected {
            let why = format!(
                "only {} of its {expected} shards and runs are there",
                dirs.len()
            );
            let mut attempt = Attempt::of_entry(no_result(why));
            attempt.position = first_gap(&attempts, layout).unwrap_or_default();
            attempts.push(attempt);
        }
        report.add_invocation(label, attempts, Vec::new());
    }
    if !dirs.is_empty() {
        let note = "without Bazel's event stream, results of earlier commands count too, and targets that failed to build are not seen; give the file of --build_event_json_file";
        report.notes.push(note.to_owned());
    }
}

fn first_gap(sorted: &[Attempt], layout: Layout) -> Option<Position> {
    let attempt = 1;
    let of_shard = |shard| {
        (1..=layout.runs).map(move |run| Position {
            shard,
            run,
            attempt,
        })
    };
    let is_absent = |at: &Position| sorted.binary_search_by_key(at, |it| it.position).is_err();
    (1..=layout.shards).flat_map(of_shard).find(is_absent)
}
