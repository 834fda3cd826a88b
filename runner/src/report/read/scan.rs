//! Finds the results at the paths on the command line, and tells their kinds apart.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

use super::testlogs::{ResultDir, is_tree};
use super::{twister, unreadable};
use crate::record::{Failure, FailureKind};
use crate::report::files::{CONSOLES, RECORD, is_same_file};
use crate::report::html::holds_copies;
use crate::report::junit::MERGED;
use crate::report::source::Source;

const MAX_DEPTH: usize = 64;
const HEAD_BYTES: u64 = 4096;

#[derive(Default)]
pub struct Found {
    pub(super) streams: Vec<PathBuf>,
    pub(super) records: Vec<PathBuf>,
    pub(super) xml: Vec<PathBuf>,
    pub(super) twister_outs: Vec<PathBuf>,
    pub(super) bazel_results: Vec<ResultDir>,
    /// Directories that may be a `bazel-testlogs`, or a copy of one.
    pub(super) trees: Vec<PathBuf>,
    pub(super) problems: Vec<Failure>,
    pub(super) unreadable: Vec<Failure>,
    /// Results count once, however many of the paths lead to them.
    seen: HashSet<PathBuf>,
    sightings: usize,
}

enum Kind {
    Stream,
    Record,
    Xml,
    /// What `report --xml` wrote.
    MergedXml,
    Other,
}

fn kind_of(path: &Path) -> io::Result<Kind> {
    static STARTS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r#"^\s*\{\s*"(id|children)"\s*:\s*[{\[]"#,
            r#"(?s)^\s*\{.*("runner_version".*"started"|"was_started"|"earlier_failures")"#,
            r"(?s)^(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*<(?:\w+:)?([\w.-]+)[\s/>]",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let head = Source::file(path)?.text(HEAD_BYTES)?;
    let [stream, record, root] = &*STARTS;
    let is_other_xml = root
        .captures(&head)
        .is_some_and(|root| !root[1].starts_with("testsuite"));
    // A file that ends before it shows its kind may be a result that was cut short.
    let is_cut = head.len() < 1024 && !head.trim_end().ends_with('}');
    Ok(match head.trim_start().chars().next() {
        None => return Err(io::Error::other("it is empty")),
        _ if stream.is_match(&head) => Kind::Stream,
        _ if record.is_match(&head) || path.ends_with(RECORD) => Kind::Record,
        Some('<') if head.contains(&format!("<testsuites name=\"{MERGED}\"")) => Kind::MergedXml,
        Some('<') if !is_other_xml => Kind::Xml,
        Some('{') if is_cut => Kind::Record,
        _ => Kind::Other,
    })
}

impl Found {
    /// `own_xml` is where this report's XML goes: the one from last time is no input.
    /// With `may_be_empty`, a directory without results is no problem.
    pub fn at(paths: &[PathBuf], own_xml: Option<&Path>, may_be_empty: bool) -> Self {
        let mut found = Self::default();
        for path in paths {
            let before = (
                found.sightings,
                found.problems.len(),
                found.unreadable.len(),
            );
            if !path.is_dir() {
                found.add_given_file(path);
                continue;
            }
            found.trees.push(path.clone());
            found.walk(path, own_xml);
            if before
                == (
                    found.sightings,
                    found.problems.len(),
                    found.unreadable.len(),
                )
                && !may_be_empty
            {
                let message = format!("there are no test results in {}", path.display());
                let failure = Failure::new(FailureKind::NoTests, message);
                found.problems.push(failure);
            }
        }
        found
    }

    fn is_new(&mut self, path: &Path) -> bool {
        self.sightings += 1;
        self.seen
            .insert(path.canonicalize().unwrap_or(path.to_owned()))
    }

    fn add_given_file(&mut self, path: &Path) {
        match kind_of(path) {
            Ok(Kind::Other) => self.unreadable.push(
                unreadable(path, "it is not Bazel's event JSON, a record or JUnit XML").with_detail(
                    "hint: Bazel writes its events with --build_event_json_file; for twister's results, give the twister-out",
                ),
            ),
            kind => self.add_file(path, kind),
        }
    }

    fn add_file(&mut self, path: &Path, kind: io::Result<Kind>) {
        if matches!(kind, Ok(Kind::Other)) || !self.is_new(path) {
            return;
        }
        match kind {
            Ok(Kind::Stream) => self.streams.push(path.to_owned()),
            Ok(Kind::Record) => self.records.push(path.to_owned()),
            Ok(_) => self.xml.push(path.to_owned()),
            Err(why) => self.unreadable.push(unreadable(path, why)),
        }
    }

    fn walk(&mut self, root: &Path, own_xml: Option<&Path>) {
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name();
        let mut entries = entries.into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    // A link to nowhere matters only if it has a result's name.
                    if may_hold_results(path) || is_tree(path) || !path.is_symlink() {
                        self.unreadable.push(unreadable(path, &error));
                    }
                    continue;
                }
            };
            let path = entry.path();
            if entry.depth() > MAX_DEPTH {
                let why = format!("it is more than {MAX_DEPTH} directories deep");
                return self.unreadable.push(unreadable(path, why));
            } else if entry.file_type().is_dir() {
                if entry.depth() > 0 && is_off_limits(&entry) || !self.add_dir(path, root) {
                    entries.skip_current_dir();
                }
            } else if may_hold_results(path) && !self.is_in_bazel_result(path) {
                match kind_of(path) {
                    Ok(Kind::MergedXml) if own_xml.is_some_and(|own| is_same_file(own, path)) => {}
                    kind => self.add_file(path, kind),
                }
            }
        }
    }

    fn is_in_bazel_result(&self, file: &Path) -> bool {
        let is_seen = |dir: &Path| dir.canonicalize().is_ok_and(|dir| self.seen.contains(&dir));
        file.ends_with("test.xml") && file.parent().is_some_and(is_seen)
    }

    /// Returns whether to look inside it.
    fn add_dir(&mut self, dir: &Path, root: &Path) -> bool {
        if is_tree(dir) {
            self.trees.push(dir.to_owned());
        }
        if let Some(result) = ResultDir::at(dir, root) {
            if self.is_new(dir) {
                self.bazel_results.push(result);
            }
        } else if dir.join(twister::SCENARIOS).is_file() && dir.join("twister.json").is_file() {
            if self.is_new(dir) {
                self.twister_outs.push(dir.to_owned());
            }
            return false;
        } else if dir.join(CONSOLES).is_dir() && !dir.join(RECORD).exists() {
            let message = format!(
                "{} has consoles but no {RECORD}: its run did not finish",
                dir.display()
            );
            let failure = Failure::new(FailureKind::Incomplete, message);
            self.problems.push(failure);
        }
        true
    }
}

fn may_hold_results(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    ["xml", "json", "jsonl", "ndjson"]
        .iter()
        .any(|it| ending == *it)
}

/// Bazel's other links, what belongs to one of its results, and the copies beside a page.
fn is_off_limits(dir: &walkdir::DirEntry) -> bool {
    let name = dir.file_name().to_string_lossy();
    dir.path_is_symlink() && name.starts_with("bazel-") && !is_tree(dir.path())
        || ["test_attempts", "test.outputs"].contains(&&*name)
        || holds_copies(dir.path())
}
