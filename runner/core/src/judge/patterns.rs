//! Matches a console's lines against the console harness's patterns.

use std::borrow::Cow;
use std::sync::Arc;

use fancy_regex::Regex;

use crate::text::printable;

const LINE_LIMIT: usize = 16 * 1024;

#[derive(Debug)]
pub struct Patterns {
    /// Python's syntax, which allows look-around.
    list: Vec<Regex>,
    ordered: bool,
}

impl Patterns {
    pub fn new(texts: &[String], ordered: bool) -> Result<Self, String> {
        let compile = |text: &String| {
            Regex::new(&from_python(text))
                .map_err(|error| format!("the pattern `{text}` is not understood: {error}"))
        };
        Ok(Self {
            list: texts.iter().map(compile).collect::<Result<_, _>>()?,
            ordered,
        })
    }
}

/// Python reads `\<` and `\>` as themselves and `[` inside a set as a bracket, where Rust has word
/// boundaries and nested sets.
fn from_python(pattern: &str) -> String {
    let (mut rust, mut in_set, mut chars) = (String::new(), false, pattern.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some(plain @ ('<' | '>')) => rust.push(plain),
                Some('Z') => rust.push('$'),
                other => rust.extend(std::iter::once('\\').chain(other)),
            },
            '[' | '&' | '~' if in_set => rust.extend(['\\', c]),
            _ => {
                in_set = c == '[' || in_set && c != ']';
                rust.push(c);
            }
        }
    }
    rust
}

/// twister searches a line with its colour codes in it, and some patterns rely on that.
fn forms_of(line: &[u8]) -> [Cow<'_, str>; 2] {
    let line = line.trim_ascii_end();
    [String::from_utf8_lossy(line), printable(line)]
}

fn is_in(pattern: &Regex, forms: &[Cow<str>]) -> bool {
    forms
        .iter()
        .any(|form| pattern.is_match(form).unwrap_or(false))
}

/// Whether more text on a line could undo a match, as it can for `ready$`.
fn looks_past_its_match(pattern: &str) -> bool {
    let pattern = pattern.replace(r"\\", "").replace(r"\$", "");
    ["$", r"\b", r"\B", r"\z", "(?!"]
        .iter()
        .any(|syntax| pattern.contains(syntax))
}

pub struct Matcher {
    patterns: Arc<Patterns>,
    /// Indices into the list.
    outstanding: Vec<usize>,
    line: Vec<u8>,
}

impl Matcher {
    pub fn new(patterns: Arc<Patterns>) -> Self {
        Self {
            outstanding: (0..patterns.list.len()).collect(),
            patterns,
            line: Vec::new(),
        }
    }

    /// Returns whether a pattern has matched.
    pub fn feed(&mut self, bytes: &[u8]) -> bool {
        let before = self.outstanding.len();
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.outstanding.is_empty() {
                break;
            }
            self.line
                .extend_from_slice(&part[..part.len().min(LINE_LIMIT - self.line.len())]);
            if part.ends_with(b"\n") {
                self.end_line();
            }
        }
        self.outstanding.len() < before
    }

    pub fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let forms = forms_of(&line);
        let matches = |index: &usize| is_in(&self.patterns.list[*index], &forms);
        if !self.patterns.ordered {
            self.outstanding.retain(|index| !matches(index));
        } else if self.outstanding.first().is_some_and(matches) {
            self.outstanding.remove(0);
        }
    }

    /// Whether a line that has not ended will match all outstanding patterns, however it goes on.
    pub fn is_sure_to_finish(&self, unfinished: &[u8]) -> bool {
        if unfinished.is_empty() || self.patterns.ordered && self.outstanding.len() > 1 {
            return false;
        }
        let line = [&self.line, unfinished].concat();
        let forms = forms_of(&line[..line.len().min(LINE_LIMIT)]);
        self.outstanding.iter().all(|index| {
            let pattern = &self.patterns.list[*index];
            !looks_past_its_match(pattern.as_str()) && is_in(pattern, &forms)
        })
    }

    /// Whether any pattern of the list matches `line`.
    pub fn asks_for(&self, line: &[u8]) -> bool {
        let forms = forms_of(line);
        self.patterns
            .list
            .iter()
            .any(|pattern| is_in(pattern, &forms))
    }

    /// The first pattern that no line has matched.
    pub fn outstanding(&self) -> Option<&str> {
        self.outstanding
            .first()
            .map(|index| self.patterns.list[*index].as_str())
    }
}
