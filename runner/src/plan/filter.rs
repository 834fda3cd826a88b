//! `--filter`: which cases were asked for.

use std::str::FromStr;

use regex::Regex;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FilterError {
    #[error("the filter is empty; give `suite`, `suite.case` or `suite::case`")]
    Empty,
    #[error(
        "`{0}` is not `suite`, `suite.case` or `suite::case`; `*` matches anything, commas separate patterns and `-` excludes"
    )]
    Malformed(String),
}

#[derive(Clone, Debug)]
pub struct Filter {
    text: String,
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    suite: Name,
    case: Name,
}

#[derive(Clone, Debug)]
enum Name {
    Exact(String),
    Wildcard(Regex),
}

impl Name {
    fn parse(text: &str) -> Option<Self> {
        let is_allowed = |c: char| c.is_alphanumeric() || "_-$*".contains(c);
        if text.is_empty() || !text.chars().all(is_allowed) {
            return None;
        }
        if !text.contains('*') {
            return Some(Self::Exact(text.to_owned()));
        }
        Regex::new(&format!("^{}$", regex::escape(text).replace(r"\*", ".*")))
            .ok()
            .map(Self::Wildcard)
    }

    fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(exact) => exact == name,
            Self::Wildcard(wildcard) => wildcard.is_match(name),
        }
    }
}

impl Pattern {
    fn parse(text: &str) -> Option<Self> {
        let (suite, case) = text
            .split_once("::")
            .or(text.split_once('.'))
            .unwrap_or((text, "*"));
        Some(Self {
            text: text.to_owned(),
            suite: Name::parse(suite)?,
            case: Name::parse(case)?,
        })
    }

    fn matches(&self, suite: &str, case: &str) -> bool {
        self.suite.matches(suite) && self.case.matches(case)
    }
}

impl FromStr for Filter {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Self, FilterError> {
        let mut filter = Self {
            text: text.to_owned(),
            included: Vec::new(),
            excluded: Vec::new(),
        };
        for part in without_values(text)
            .split([',', '\n'])
            .map(str::trim)
            .filter(|part| !part.is_empty())
        {
            let (list, pattern) = match part.strip_prefix('-') {
                Some(pattern) => (&mut filter.excluded, pattern),
                None => (&mut filter.included, part),
            };
            list.push(Pattern::parse(pattern).ok_or(FilterError::Malformed(part.to_owned()))?);
        }
        if filter.included.is_empty() && filter.excluded.is_empty() {
            Err(FilterError::Empty)
        } else {
            Ok(filter)
        }
    }
}

/// A parameterised case is chosen through its parent, and its `[value]` may hold any text.
fn without_values(text: &str) -> String {
    let mut parts = text.split('[');
    let first = parts.next().unwrap_or("").to_owned();
    parts.fold(first, |kept, part| match part.rsplit_once(']') {
        Some((_, after)) => kept + after,
        None => kept + "[" + part,
    })
}

impl Filter {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, suite: &str, case: &str) -> bool {
        let any =
            |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(suite, case));
        (self.included.is_empty() || any(&self.included)) && !any(&self.excluded)
    }

    /// The patterns that ask for none of `cases`.
    pub fn unmatched(&self, cases: &[(&str, &str)]) -> Vec<&str> {
        let is_unmatched = |pattern: &&Pattern| {
            !cases
                .iter()
                .any(|(suite, case)| pattern.matches(suite, case))
        };
        self.included
            .iter()
            .filter(is_unmatched)
            .map(|pattern| pattern.text.as_str())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(filter: &str) -> String {
        let filter: Filter = filter.parse().unwrap();
        let cases = [
            ("crc", "test_a"),
            ("crc", "test_ab"),
            ("crc16", "test_a"),
            ("ring", "test_b"),
        ];
        let chosen = cases
            .iter()
            .filter(|(suite, case)| filter.matches(suite, case));
        chosen
            .map(|(suite, case)| format!("{suite}.{case}"))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn names_match_whole() {
        assert_eq!(chosen("crc"), "crc.test_a crc.test_ab");
        assert_eq!(chosen("crc.test_a"), "crc.test_a");
        assert_eq!(chosen("crc::test_a"), "crc.test_a");
        assert_eq!(chosen("test_a"), "");
    }

    #[test]
    fn stars_commas_and_exclusions_combine() {
        assert_eq!(chosen("*.test_a"), "crc.test_a crc16.test_a");
        assert_eq!(chosen(" crc16 , ring,\r\n"), "crc16.test_a ring.test_b");
        assert_eq!(chosen("-crc*"), "ring.test_b");
        assert_eq!(chosen("-*.*b,crc"), "crc.test_a");
    }

    #[test]
    fn a_parameterised_name_chooses_its_parent() {
        assert_eq!(
            chosen("crc.test_a[sizes/1, 2.5],ring"),
            "crc.test_a ring.test_b"
        );
    }

    #[test]
    fn what_cannot_be_a_name_is_refused() {
        for bad in ["crc.", "::a", "a:b", "a b", "a.b.c", "a.b[", "-"] {
            assert_eq!(
                bad.parse::<Filter>().unwrap_err(),
                FilterError::Malformed(bad.to_owned())
            );
        }
        assert_eq!(" , ".parse::<Filter>().unwrap_err(), FilterError::Empty);
    }
}
