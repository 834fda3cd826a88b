//! Selectors: where they come from, and what is said about those that match nothing.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use tokio::process::Command;

use super::candidate::{Candidate, Wanted};
use crate::os::in_thread;
use crate::record::{Failure, FailureKind};
use crate::text::{counted, printable, shortened};
use crate::withheld;

const MAX_BYTES: u64 = 16 << 20;
const SHOWN: usize = 50;
/// Each takes a pass over all names.
const SHOWN_WITH_NEAREST: usize = 5;

/// Sorted, so that their order changes nothing.
#[derive(Default)]
pub struct Selectors(BTreeSet<String>);

/// What selectors ask of the candidates.
pub struct Matches<'a> {
    /// For each candidate.
    pub wanted: Vec<Wanted>,
    pub unmatched: Vec<&'a str>,
    /// Selectors that may concern any test.
    pub in_doubt: Vec<&'a str>,
}

fn read_text(from: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(from)
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)?;
    match bytes.len() as u64 <= MAX_BYTES {
        true => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        false => Err(io::Error::other(
            "it is larger than 16 MiB, the limit for selectors",
        )),
    }
}

impl Selectors {
    pub fn add_lines(&mut self, text: &str) {
        // git quotes a path with unusual characters, or with -z ends each in a NUL.
        let lines = text.split(['\n', '\r', '\0']);
        let lines = lines.map(|line| line.trim().trim_matches('"'));
        let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
        self.0.extend(lines.map(str::to_owned));
    }

    pub async fn add_file(&mut self, path: &Path) -> Result<(), Failure> {
        let text = match path == "-" {
            true => in_thread(|| read_text(io::stdin())).await,
            // Were the command behind a pipe to fail, nothing would be selected.
            false if path.exists() && !path.is_file() => Err(io::Error::other(
                "it is not a regular file\nhint: for a command's output, use --select-command",
            )),
            false => File::open(path).and_then(read_text),
        };
        self.add_lines(&text.map_err(|error| {
            Failure::usage(format!(
                "cannot read the selectors in {}: {error}",
                path.display()
            ))
        })?);
        Ok(())
    }

    pub fn add_variable(&mut self, name: &str) -> Result<(), Failure> {
        let value = std::env::var_os(name).ok_or(Failure::usage(format!(
            "the variable `{name}` is not set\nhint: --select-env takes a variable's name; one that is set and empty selects nothing"
        )))?;
        self.add_lines(&value.to_string_lossy());
        Ok(())
    }

    pub async fn add_command(&mut self, command: &str) -> Result<(), Failure> {
        withheld::command(command);
        let run = async {
            // An unset "$VARIABLE" would otherwise succeed, and select nothing.
            if command.trim().is_empty() {
                return Err(io::Error::other("it is empty"));
            }
            let (ours, theirs) = io::pipe()?;
            let mut child = Command::new("sh")
                .args(["-ec", command])
                .stdout(theirs)
                .kill_on_drop(true)
                .spawn()?;
            let text = in_thread(|| read_text(ours)).await?;
            match (child.wait().await?, text) {
                (status, text) if status.success() => Ok(text),
                (status, _) => Err(io::Error::other(status.to_string())),
            }
        };
        self.add_lines(&run.await.map_err(|error| {
            Failure::usage(format!("the select command `{command}` failed: {error}"))
        })?);
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Narrows the candidates, and returns what is to be said about it.
    pub fn apply(
        &self,
        matches: Matches,
        candidates: &mut [Candidate],
        allow_no_tests: bool,
    ) -> Result<Vec<String>, Failure> {
        let Matches {
            wanted,
            unmatched,
            in_doubt,
        } = matches;
        let mut notes = Vec::new();
        if self.0.is_empty() {
            notes.push("there is no selector, so no test is chosen".to_owned());
        } else if unmatched.len() == self.0.len() && !allow_no_tests {
            return Err(no_match(&unmatched, candidates));
        } else if !unmatched.is_empty() {
            let count = counted(unmatched.len(), "selector");
            notes.push(format!("{count} matched no test: {}", listed(&unmatched)));
        }
        if in_doubt.is_empty() {
            for (candidate, wanted) in candidates.iter_mut().zip(wanted) {
                candidate.narrow(wanted);
            }
        } else {
            let paths = listed(&in_doubt);
            notes.push(format!(
                "every test is selected, as any may depend on {paths}"
            ));
        }
        Ok(notes)
    }
}

fn quoted(selector: &str) -> String {
    format!("`{}`", shortened(&printable(selector.as_bytes()), 200))
}

fn listed(selectors: &[&str]) -> String {
    let shown = Vec::from_iter(selectors.iter().take(SHOWN).map(|text| quoted(text)));
    match selectors.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn no_match(unmatched: &[&str], candidates: &[Candidate]) -> Failure {
    let mut names = BTreeSet::new();
    for candidate in candidates {
        names.insert(candidate.name.clone());
        for (suite, case) in candidate.cases.iter().flat_map(|cases| cases.iter()) {
            names.extend([suite.to_owned(), format!("{suite}.{case}")]);
        }
    }
    let mut failure = Failure::new(FailureKind::NoTests, "no selector matches a test");
    let (first, others) = unmatched.split_at(unmatched.len().min(SHOWN_WITH_NEAREST));
    for selector in first {
        if Path::new(selector).exists() {
            failure = failure.with_detail(format!("no test depends on {}", quoted(selector)));
            continue;
        }
        let start = &selector[..selector.floor_char_boundary(200)];
        let distance = |name| (strsim::osa_distance(start, name), name);
        let mut nearest = Vec::from_iter(names.iter().map(String::as_str).map(distance));
        nearest.sort_unstable();
        let nearest = Vec::from_iter(nearest.iter().take(3).map(|(_, name)| *name));
        failure = failure.with_detail(format!(
            "{}; nearest: {}",
            quoted(selector),
            nearest.join(", ")
        ));
    }
    if !others.is_empty() {
        failure = failure.with_detail(format!("nor {}", listed(others)));
    }
    failure.with_detail("hint: with --allow-no-tests, that is an empty plan and no error")
}

/// Absolute, with the links in its directories followed. It need not exist.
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

/// No build reads these unless it says so.
pub fn is_prose(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["md", "rst", "adoc"].iter().any(|prose| ending == *prose))
}
