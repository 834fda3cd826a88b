//! Matches a console's lines against the console harness's patterns.

use std::borrow::Cow;
use std::sync::Arc;

use fancy_regex::Regex;

use super::console::Goal;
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
        Ok(Self {
            list: texts
                .iter()
                .map(|text| compile(text))
                .collect::<Result<_, _>>()?,
            ordered,
        })
    }
}

pub fn compile(pattern: &str) -> Result<Regex, String> {
    Regex::new(&from_python(pattern))
        .map_err(|error| format!("the pattern `{pattern}` is not understood: {error}"))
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
pub fn forms_of(line: &[u8]) -> [Cow<'_, str>; 2] {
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

/// Joins pieces of output into lines. A line loses what is past the limit.
#[derive(Default)]
pub struct LineBuffer(Vec<u8>);

impl LineBuffer {
    /// Takes bytes up to the next line end. Without one, it keeps them for the next call.
    pub fn next_line(&mut self, bytes: &mut &[u8]) -> Option<Vec<u8>> {
        let end = memchr::memchr(b'\n', bytes).map(|at| at + 1);
        let (part, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
        *bytes = rest;
        let room = LINE_LIMIT - self.0.len();
        self.0.extend_from_slice(&part[..part.len().min(room)]);
        end.map(|_| std::mem::take(&mut self.0))
    }

    pub fn followed_by(&self, more: &[u8]) -> Vec<u8> {
        let room = LINE_LIMIT - self.0.len();
        [&self.0, &more[..more.len().min(room)]].concat()
    }
}

pub struct Matcher {
    patterns: Arc<Patterns>,
    /// The positions of the patterns that no line has matched.
    outstanding: Vec<usize>,
    line: LineBuffer,
    /// The line that has not ended yet matches all patterns that are left.
    prompt_matches: bool,
}

impl Matcher {
    pub fn new(patterns: Arc<Patterns>) -> Self {
        Self {
            outstanding: (0..patterns.list.len()).collect(),
            patterns,
            line: LineBuffer::default(),
            prompt_matches: false,
        }
    }

    fn read_line(&mut self, line: &[u8]) {
        let forms = forms_of(line);
        let matches = |index: &usize| is_in(&self.patterns.list[*index], &forms);
        if !self.patterns.ordered {
            self.outstanding.retain(|index| !matches(index));
        } else if self.outstanding.first().is_some_and(matches) {
            self.outstanding.remove(0);
        }
    }

    /// Whether a line that has not ended will match all outstanding patterns, however it goes on.
    fn is_sure_to_finish(&self, unfinished: &[u8]) -> bool {
        if unfinished.is_empty() || self.patterns.ordered && self.outstanding.len() > 1 {
            return false;
        }
        let line = self.line.followed_by(unfinished);
        let forms = forms_of(&line);
        self.outstanding.iter().all(|index| {
            let pattern = &self.patterns.list[*index];
            !looks_past_its_match(pattern.as_str()) && is_in(pattern, &forms)
        })
    }
}

impl Goal for Matcher {
    fn feed(&mut self, mut bytes: &[u8]) -> bool {
        let before = self.outstanding.len();
        while !self.outstanding.is_empty()
            && let Some(line) = self.line.next_line(&mut bytes)
        {
            self.read_line(&line);
        }
        self.outstanding.len() < before
    }

    fn preview(&mut self, unfinished_line: &[u8]) {
        self.prompt_matches = self.is_sure_to_finish(unfinished_line);
    }

    fn end(&mut self) {
        self.read_line(&self.line.followed_by(b""));
    }

    fn is_reached(&self) -> bool {
        self.outstanding.is_empty() || self.prompt_matches
    }

    fn what_is_missing(&self) -> Option<String> {
        let pattern = &self.patterns.list[*self.outstanding.first()?];
        Some(format!("with no line matching `{pattern}`"))
    }

    fn asks_for(&self, line: &[u8]) -> bool {
        let forms = forms_of(line);
        let mut patterns = self.patterns.list.iter();
        patterns.any(|pattern| is_in(pattern, &forms))
    }
}
