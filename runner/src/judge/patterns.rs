//! twister's console harness: the run passes once its lines have matched a list of patterns.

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

    pub fn feed(&mut self, bytes: &[u8]) {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line
                .extend_from_slice(&part[..part.len().min(LINE_LIMIT - self.line.len())]);
            if part.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// twister searches the line with its colour codes in it, and some patterns rely on that.
    pub fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let forms = [
            String::from_utf8_lossy(line.trim_ascii_end()),
            printable(line.trim_ascii_end()),
        ];
        let matches = |index: &usize| {
            forms
                .iter()
                .any(|form| self.patterns.list[*index].is_match(form).unwrap_or(false))
        };
        if !self.patterns.ordered {
            self.outstanding.retain(|index| !matches(index));
        } else if self.outstanding.first().is_some_and(matches) {
            self.outstanding.remove(0);
        }
    }

    /// The first pattern that no line has matched.
    pub fn outstanding(&self) -> Option<&str> {
        self.outstanding
            .first()
            .map(|index| self.patterns.list[*index].as_str())
    }
}
