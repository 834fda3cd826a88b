//! `--filter`: which cases were asked for.

use std::collections::HashSet;
use std::str::FromStr;

use super::patterns::{CaseName, Patterns, without_values};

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
    included: Patterns,
    excluded: Patterns,
}

impl FromStr for Filter {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Self, FilterError> {
        let mut filter = Self {
            text: text.to_owned(),
            included: Patterns::default(),
            excluded: Patterns::default(),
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
            list.add(pattern)
                .ok_or(FilterError::Malformed(part.to_owned()))?;
        }
        if filter.included.is_empty() && filter.excluded.is_empty() {
            Err(FilterError::Empty)
        } else {
            Ok(filter)
        }
    }
}

impl Filter {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, name: &CaseName) -> bool {
        let any = |patterns: &Patterns| !patterns.matching(name).is_empty();
        (self.included.is_empty() || any(&self.included)) && !any(&self.excluded)
    }

    /// Returns the including patterns that match none of `cases`.
    pub fn unmatched(&self, cases: &[CaseName]) -> Vec<&str> {
        let matching = cases.iter().flat_map(|name| self.included.matching(name));
        let matched: HashSet<_> = matching.collect();
        let texts = self.included.texts().enumerate();
        texts
            .filter_map(|(at, text)| (!matched.contains(&at)).then_some(text))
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
        let chosen = cases.iter().filter(|(suite, case)| {
            filter.matches(&CaseName {
                scenario: "lib.sums",
                suite,
                case,
            })
        });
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
    fn twisters_identifiers_of_every_age_are_taken() {
        assert_eq!(chosen("lib.sums.crc.ab"), "crc.test_ab");
        assert_eq!(chosen("lib.sums.a"), "crc.test_a crc16.test_a");
        assert_eq!(chosen("ring.b"), "ring.test_b");
        assert_eq!(chosen("lib.sums,-crc*"), "ring.test_b");
        assert_eq!(chosen("lib.other.a"), "");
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
        for bad in ["crc.", "::a", "a:b", "a b", "a..b", "a.b[", "-"] {
            assert_eq!(
                bad.parse::<Filter>().unwrap_err(),
                FilterError::Malformed(bad.to_owned())
            );
        }
        assert_eq!(" , ".parse::<Filter>().unwrap_err(), FilterError::Empty);
    }
}
