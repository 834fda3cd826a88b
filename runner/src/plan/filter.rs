//! `--filter`: which cases were asked for.

use std::str::FromStr;

use super::Wildcard;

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

#[derive(Clone, Copy)]
pub struct CaseName<'a> {
    pub scenario: &'a str,
    pub suite: &'a str,
    pub case: &'a str,
}

#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    /// `suite::case`
    Exact(Wildcard, Wildcard),
    /// A suite, or a scenario without a dot.
    Word(Wildcard),
    /// `suite.case`, a scenario, or one of twister's identifiers, which lack the `test_`.
    Dotted(Wildcard),
}

impl Pattern {
    fn parse(text: &str) -> Option<Self> {
        let name = |text: &str| {
            let is_allowed = |c: char| c.is_alphanumeric() || "_-$*.+".contains(c);
            (text.split('.').all(|part| !part.is_empty()) && text.chars().all(is_allowed))
                .then(|| Wildcard::new(text))
        };
        let form = match text.split_once("::") {
            Some((suite, case)) => Form::Exact(name(suite)?, name(case)?),
            None if text.contains('.') => Form::Dotted(name(text)?),
            None => Form::Word(name(text)?),
        };
        Some(Self {
            text: text.to_owned(),
            form,
        })
    }

    fn matches(&self, name: &CaseName) -> bool {
        let CaseName {
            scenario,
            suite,
            case,
        } = *name;
        match &self.form {
            Form::Exact(suites, cases) => suites.matches(suite) && cases.matches(case),
            Form::Word(word) => word.matches(suite) || self.text == scenario,
            // A star could match any scenario's name, so only whole names are taken for twister's.
            Form::Dotted(dotted) if self.text.contains('*') => {
                dotted.matches(&format!("{suite}.{case}"))
                    || self.text.strip_suffix(".*") == Some(scenario)
            }
            Form::Dotted(_) => {
                let after = |text: &'_ str, part: &str| {
                    Some(text.strip_prefix(part)?.strip_prefix('.')?.to_owned())
                };
                let is_case = |text: Option<String>| {
                    text.is_some_and(|text| {
                        text == case || case.strip_prefix("test_") == Some(&text)
                    })
                };
                let in_scenario = after(&self.text, scenario);
                self.text == scenario
                    || is_case(after(&self.text, suite))
                    || is_case(in_scenario.as_ref().and_then(|rest| after(rest, suite)))
                    || is_case(in_scenario)
            }
        }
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

    pub fn matches(&self, name: &CaseName) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(name));
        (self.included.is_empty() || any(&self.included)) && !any(&self.excluded)
    }

    /// The patterns that ask for none of `cases`.
    pub fn unmatched(&self, cases: &[CaseName]) -> Vec<&str> {
        let is_unmatched = |pattern: &&Pattern| !cases.iter().any(|name| pattern.matches(name));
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
