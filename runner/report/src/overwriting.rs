//! Which files an output may replace.
//!
//! What a run will read is known only once it has read it: a build's files, scenarios, the default
//! hardware map. So, beyond the inputs that are named, an output spares any file of another kind.

use std::fs;
use std::path::{Path, PathBuf};

use ztest_zephyr::inputs::bundle::is_bundle;

use super::files::{FileError, is_same_file};
use super::source::Source;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Xml,
    Page,
    Markdown,
    Record,
    Plan,
    Bundle,
    GithubOutput,
}

impl Kind {
    pub fn option(self) -> &'static str {
        match self {
            Self::Xml => "--xml",
            Self::Page => "--html",
            Self::Markdown => "--markdown",
            Self::Record | Self::Plan | Self::Bundle => "--out",
            Self::GithubOutput => "--github-output",
        }
    }

    fn ending(self) -> Option<&'static str> {
        match self {
            Self::Xml => Some("xml"),
            Self::Page => Some("html"),
            Self::Plan => Some("json"),
            Self::Bundle => Some("zip"),
            Self::Markdown | Self::Record | Self::GithubOutput => None,
        }
    }

    fn is_content_of(self, path: &Path) -> bool {
        let Ok(head) = Source::file(path).and_then(|file| file.text(1024)) else {
            return false;
        };
        let head = head.trim_start().to_lowercase();
        let first_line = head.lines().next().unwrap_or("");
        match self {
            _ if head.is_empty() => true,
            Self::Xml => head.starts_with('<') && head.contains("<testsuite"),
            Self::Page => head.starts_with("<!doctype html"),
            Self::Plan => head.starts_with('{') && head.contains("\"asked\""),
            Self::Bundle => is_bundle(path),
            Self::GithubOutput => first_line.split_once(['=', '<']).is_some_and(|(name, _)| {
                name.chars()
                    .all(|c| c.is_alphanumeric() || "_-. ".contains(c))
            }),
            // We choose a record's name, and `report` can name all that it reads.
            Self::Record | Self::Markdown => true,
        }
    }

    /// `path` is where the output is to go.
    pub fn check_may_replace(self, path: &Path, inputs: &[PathBuf]) -> Result<(), FileError> {
        let (Ok(existing), Ok(real)) = (fs::metadata(path), path.canonicalize()) else {
            return Ok(());
        };
        let is_input = |path: &Path| inputs.iter().any(|input| is_same_file(input, path));
        if is_input(path) {
            return Err(FileError::IsInput(path.to_owned()));
        }
        if !existing.is_file() || self.is_content_of(path) {
            return Ok(());
        }
        let has_ending = |ending| real.extension().is_some_and(|own| own == ending);
        match real.ancestors().skip(1).any(is_input) {
            true => Err(FileError::IsInput(path.to_owned())),
            false if self.ending().is_some_and(has_ending) => Ok(()),
            false => Err(FileError::IsOfAnotherKind(path.to_owned(), self.option())),
        }
    }
}
