//! Removes the text that some simulators add to every line, such as Simics's literal `\r\n`.

use std::sync::LazyLock;

use regex::Regex;

use super::marker;

const MAX_SUFFIX: usize = 80;

/// A banner and a rule have a known end, so whatever follows them is a suffix.
static KNOWN_END: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\*\*\* Booting .*? \*{3,}|={67})([^=*].*)$").expect("a valid pattern")
});

pub enum LineSuffix {
    /// No marker has been seen yet. The last line may turn out to be one that has a suffix.
    Unknown {
        last_line: String,
    },
    Absent,
    /// Matches the suffix with any digits, since it may hold a timestamp.
    Present(Regex),
}

impl Default for LineSuffix {
    fn default() -> Self {
        Self::Unknown {
            last_line: String::new(),
        }
    }
}

impl LineSuffix {
    /// Looks for a suffix on `line`.
    /// If it finds one, returns the previous line, which must be reread.
    pub fn learn(&mut self, line: &str) -> Option<String> {
        let Self::Unknown { last_line } = self else {
            return None;
        };
        if let Some(parsed) = marker::parse(line) {
            // Evidence may end in any text, so it cannot show that there is no suffix.
            if !matches!(parsed.marker, marker::Marker::Evidence(_)) {
                *self = Self::Absent;
            }
            return None;
        }
        let previous = std::mem::replace(last_line, line.to_owned());
        let suffix = KNOWN_END.captures(line.trim_end())?.get(1)?.as_str();
        if suffix.len() > MAX_SUFFIX {
            return None;
        }
        *self = Self::Present(pattern_for(suffix));
        Some(previous)
    }

    pub fn strip<'a>(&self, line: &'a str) -> &'a str {
        match self {
            Self::Present(suffix) => suffix.find(line).map_or(line, |at| &line[..at.start()]),
            _ => line,
        }
    }
}

fn pattern_for(suffix: &str) -> Regex {
    let mut pieces = Vec::new();
    for c in suffix.chars() {
        pieces.push(match c {
            '0'..='9' => r"\d+".to_owned(),
            ' ' | '\t' => r"\s+".to_owned(),
            _ => regex::escape(c.encode_utf8(&mut [0; 4])),
        });
    }
    pieces.dedup_by(|a, b| a == b && (a == r"\d+" || a == r"\s+"));
    Regex::new(&format!(r"{}\s*$", pieces.concat())).expect("every piece is escaped")
}
