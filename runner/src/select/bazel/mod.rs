//! Asks Bazel which tests there are, and which of them selectors ask for.

mod expansion;
mod graph;
mod selection;

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use ztest_core::error::Error;
use ztest_plan::plain_label;

pub use self::expansion::Expansion;
pub use self::selection::match_targets;

/// Bazel prints this at the end of every `test --nobuild`, even a successful one.
const NOT_AN_ERROR: &str = "Unable to run tests";
const PARTLY_ANSWERED: i32 = 3;

pub struct Bazel<'a> {
    pub program: &'a Path,
    /// The options that `bazel test` would be given.
    pub options: &'a [String],
}

/// A path that exists is never taken for a target pattern.
pub fn is_target_pattern(path: &Path) -> bool {
    let text = path.to_string_lossy();
    (text.starts_with("//") || text.starts_with('@') || text.contains(':') || path.ends_with("..."))
        && !path.exists()
}

/// Returns the options that choose the platform. The others may hold secrets, so they are not stored.
pub fn platform_options(options: &[String]) -> Vec<String> {
    let mut found = Vec::new();
    let mut options = options.iter();
    while let Some(option) = options.next() {
        match option.split_once('=') {
            Some(("--platforms" | "--config", _)) => found.push(option.clone()),
            None if option == "--platforms" || option == "--config" => {
                found.extend(options.next().map(|value| format!("{option}={value}")))
            }
            _ => {}
        }
    }
    found
}

pub fn cannot_start(program: &Path, error: io::Error) -> Error {
    Error::usage(format!("cannot run {}: {error}", program.display()))
        .with_hint("--bazel names the program")
}

fn quoted(word: &str) -> String {
    format!("\"{word}\"")
}

/// Leaves out words with a quotation mark, which a query cannot escape.
fn set_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words = words
        .into_iter()
        .filter(|word| !word.contains('"'))
        .map(quoted);
    format!("set({})", Vec::from_iter(words).join(" "))
}

impl Bazel<'_> {
    /// Returns Bazel's standard output. Its standard error is passed on, unless `is_quiet`.
    fn run(
        &self,
        command: &str,
        arguments: &[String],
        is_quiet: bool,
    ) -> Result<(ExitStatus, String), Error> {
        let run = || {
            let output = tempfile::NamedTempFile::new()?;
            let mut child = Command::new(self.program)
                .args([command, "--noshow_progress", "--ui_event_filters=-info"])
                .args(arguments)
                .stdin(Stdio::null())
                .stdout(output.reopen()?)
                .stderr(Stdio::piped())
                .spawn()?;
            for line in BufReader::new(child.stderr.take().expect("it is piped")).split(b'\n') {
                let line = String::from_utf8_lossy(&line?).into_owned();
                if !is_quiet && !line.contains(NOT_AN_ERROR) && !line.trim().is_empty() {
                    let _ = writeln!(io::stderr(), "{line}");
                }
            }
            Ok((
                child.wait()?,
                String::from_utf8_lossy(&std::fs::read(output)?).into_owned(),
            ))
        };
        run().map_err(|error| cannot_start(self.program, error))
    }

    /// Passes the expression in a file, as it may be too long for an argument.
    fn ask(
        &self,
        command: &str,
        expression: &str,
        options: &[String],
        is_quiet: bool,
    ) -> Result<(ExitStatus, String), Error> {
        let write = || {
            let mut file = tempfile::NamedTempFile::new()?;
            file.write_all(expression.as_bytes())?;
            Ok(file)
        };
        let file = write().map_err(|error| cannot_start(self.program, error))?;
        let arguments = [
            options,
            &[format!("--query_file={}", file.path().display())],
        ]
        .concat();
        self.run(command, &arguments, is_quiet)
    }

    /// Returns the labels that the query finds. Words that name no target are ignored.
    fn query(&self, expression: &str) -> Result<Vec<String>, Error> {
        let options = ["--keep_going", "--noimplicit_deps", "--output=label"].map(str::to_owned);
        match self.ask("query", expression, &options, true)? {
            (status, labels) if matches!(status.code(), Some(0 | PARTLY_ANSWERED)) => Ok(labels
                .lines()
                .map(|label| plain_label(label).to_owned())
                .collect()),
            _ => {
                let (status, _) = self.ask("query", expression, &options, false)?;
                Err(Error::usage(format!("`bazel query` failed: {status}")))
            }
        }
    }
}

/// Relative to the workspace: a label's package, and where it would lie as a file. None for a label
/// of another repository.
fn place_of(label: &str) -> Option<(&Path, PathBuf)> {
    let (package, name) = label.strip_prefix("//")?.split_once(':')?;
    Some((Path::new(package), Path::new(package).join(name)))
}
