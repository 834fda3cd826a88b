//! Finds the results at the paths on the command line, and tells their kinds apart.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;
use ztest_core::error::{Error, ErrorKind};
use ztest_core::record::{CONSOLES, RECORD};
use ztest_zephyr::inputs::is_build_dir;
use ztest_zephyr::inputs::twister_json::TWISTER_JSON;

use super::testlogs::{ResultDir, is_tree};
use super::unreadable;
use crate::files::is_same_file;
use crate::html::holds_copies;
use crate::junit::MERGED;
use crate::source::Source;

const MAX_DEPTH: usize = 64;
const HEAD_BYTES: u64 = 4096;

#[derive(Default)]
pub struct Found {
    pub(super) streams: Vec<PathBuf>,
    pub(super) records: Vec<PathBuf>,
    pub(super) xml: Vec<PathBuf>,
    pub(super) twister_jsons: Vec<PathBuf>,
    pub(super) bazel_results: Vec<ResultDir>,
    /// Directories that may be a `bazel-testlogs`, or a copy of one.
    pub(super) trees: Vec<PathBuf>,
    pub(super) errors: Vec<Error>,
    /// The given directories that hold no result.
    empty_dirs: Vec<PathBuf>,
    pub(super) unreadable: Vec<Error>,
    /// Results count once, however many of the paths lead to them.
    seen: HashSet<PathBuf>,
    sightings: usize,
}

enum Kind {
    Stream,
    Record,
    Xml,
    Twister,
    /// What `report --xml` wrote.
    MergedXml,
    Other,
}

fn kind_of(path: &Path) -> io::Result<Kind> {
    static STARTS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r#"^\s*\{\s*"(environment|testsuites)"\s*:\s*(\[|\{\s*"(os|zephyr_version|options)")"#,
            r#"^\s*\{\s*"(id|children)"\s*:\s*[{\[]"#,
            r#"(?s)^\s*\{.*("runner_version".*"started"|"was_started"|"earlier_failures")"#,
            r"(?s)^(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*<(?:\w+:)?([\w.-]+)[\s/>]",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let head = Source::file(path)?.text(HEAD_BYTES)?;
    let [twister, stream, record, root] = &*STARTS;
    let is_other_xml = root
        .captures(&head)
        .is_some_and(|root| !root[1].starts_with("testsuite"));
    // A file that ends before it shows its kind may be a result that was cut short.
    let is_cut = head.len() < 1024 && !head.trim_end().ends_with('}');
    Ok(match head.trim_start().chars().next() {
        None => return Err(io::Error::other("it is empty")),
        _ if path.ends_with(TWISTER_JSON) || twister.is_match(&head) => Kind::Twister,
        _ if stream.is_match(&head) => Kind::Stream,
        _ if record.is_match(&head) || path.ends_with(RECORD) => Kind::Record,
        Some('<') if head.contains(&format!("<testsuites name=\"{MERGED}\"")) => Kind::MergedXml,
        Some('<') if !is_other_xml => Kind::Xml,
        Some('{') if is_cut => Kind::Record,
        Some('<') => Kind::Other,
        // Skipping a damaged file could hide a failure.
        _ if head.contains('\0') => return Err(io::Error::other("it holds NUL bytes")),
        _ if path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("xml")) =>
        {
            return Err(io::Error::other("it does not begin as XML does"));
        }
        _ => Kind::Other,
    })
}

impl Found {
    pub fn at(paths: &[PathBuf]) -> Self {
        Self::sparing(paths, None)
    }

    /// `own_xml` is where this report's XML goes. The file from last time is no input.
    pub fn sparing(paths: &[PathBuf], own_xml: Option<&Path>) -> Self {
        let mut found = Self::default();
        for path in paths {
            if !path.is_dir() {
                found.add_given_file(path);
                continue;
            }
            let count =
                |found: &Self| found.sightings + found.errors.len() + found.unreadable.len();
            let before = count(&found);
            found.trees.push(path.clone());
            found.walk(path, own_xml);
            if count(&found) == before {
                found.empty_dirs.push(path.clone());
            }
        }
        found
    }

    /// Makes it an error that a given directory holds no result.
    pub fn require_results(&mut self) {
        for dir in &self.empty_dirs {
            let message = format!("there are no test results in {}", dir.display());
            self.errors.push(Error::new(ErrorKind::NoTests, message));
        }
    }

    fn is_new(&mut self, path: &Path) -> bool {
        self.sightings += 1;
        self.seen
            .insert(path.canonicalize().unwrap_or(path.to_owned()))
    }

    fn add_given_file(&mut self, path: &Path) {
        match kind_of(path) {
            Ok(Kind::Other) => self.unreadable.push(
                unreadable(
                    path,
                    "it is not Bazel's event JSON, a record, twister.json or JUnit XML",
                )
                .with_hint("Bazel writes its events with --build_event_json_file"),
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
            Ok(Kind::Twister) => self.twister_jsons.push(path.to_owned()),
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
            } else if may_hold_results(path)
                && !self.is_in_bazel_result(path)
                && !repeats_twister_json(path)
            {
                match kind_of(path) {
                    // testplan.json has the same form, and no results.
                    Ok(Kind::Twister) if !path.ends_with(TWISTER_JSON) => {}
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
        } else if is_build_dir(dir)
            && dir
                .ancestors()
                .skip(1)
                .any(|out| out.join(TWISTER_JSON).is_file())
        {
            // What pytest left in one of twister's builds is in twister.json too.
            return false;
        } else if dir.join(CONSOLES).is_dir() && !dir.join(RECORD).exists() {
            let message = format!(
                "{} has consoles but no {RECORD}: its run did not finish",
                dir.display()
            );
            let error = Error::new(ErrorKind::Incomplete, message);
            self.errors.push(error);
        }
        true
    }
}

/// twister.json is the authority for the XML that twister writes beside it.
fn repeats_twister_json(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    [
        "twister.xml",
        "twister_report.xml",
        "twister_suite_report.xml",
    ]
    .iter()
    .any(|own| name == *own)
        && path.with_file_name(TWISTER_JSON).is_file()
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
