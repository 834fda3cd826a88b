//! The ways to name cases, for filters and selectors alike.

use indexmap::IndexSet;
use ztest_core::wildcard::Wildcard;

#[derive(Clone, Copy)]
pub struct CaseName<'a> {
    pub scenario: &'a str,
    pub suite: &'a str,
    pub case: &'a str,
}

/// A set of patterns. Those without a star are found by hash, so thousands of them stay fast.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    texts: IndexSet<String>,
    starred: Vec<(usize, Starred)>,
}

#[derive(Clone, Debug)]
enum Starred {
    /// `suite::case`
    Exact(Wildcard, Wildcard),
    Suite(Wildcard),
    /// `suite.case`, or `scenario.*`.
    Dotted(Wildcard),
}

impl CaseName<'_> {
    /// Calls `each` with every exact name that selects this case.
    /// twister's identifiers omit `test_`.
    pub fn spellings(&self, mut each: impl FnMut(&str)) {
        let (scenario, suite, mut text) = (self.scenario, self.suite, String::new());
        let mut spell = |parts: &[&str]| {
            text.clear();
            text.extend(parts.iter().copied());
            each(&text);
        };
        spell(&[scenario]);
        spell(&[suite]);
        spell(&[suite, "::", self.case]);
        for case in self
            .case
            .strip_prefix("test_")
            .into_iter()
            .chain([self.case])
        {
            spell(&[suite, ".", case]);
            spell(&[scenario, ".", case]);
            spell(&[scenario, ".", suite, ".", case]);
        }
    }
}

impl Patterns {
    /// Adds a pattern and returns its index, or None if it is not a valid pattern.
    pub fn add(&mut self, text: &str) -> Option<usize> {
        let name = |text: &str| {
            let is_allowed = |c: char| c.is_alphanumeric() || "_-$*.+".contains(c);
            (text.split('.').all(|part| !part.is_empty()) && text.chars().all(is_allowed))
                .then(|| Wildcard::new(text))
        };
        let form = match text.split_once("::") {
            Some((suite, case)) => Starred::Exact(name(suite)?, name(case)?),
            None if text.contains('.') => Starred::Dotted(name(text)?),
            None => Starred::Suite(name(text)?),
        };
        let (at, is_new) = self.texts.insert_full(text.to_owned());
        self.starred
            .extend((is_new && text.contains('*')).then_some((at, form)));
        Some(at)
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(String::as_str)
    }

    /// The indices of the patterns that match `name`.
    pub fn matching(&self, name: &CaseName) -> Vec<usize> {
        let mut found = Vec::new();
        if self.texts.len() > self.starred.len() {
            name.spellings(|text| found.extend(self.texts.get_index_of(text)));
        }
        let matches = |(at, form): &&(usize, Starred)| match form {
            Starred::Exact(suites, cases) => suites.matches(name.suite) && cases.matches(name.case),
            Starred::Suite(suites) => suites.matches(name.suite),
            // Of twister's forms only `scenario.*` may have a star.
            // Other stars would match too many scenarios.
            Starred::Dotted(dotted) => {
                dotted.matches(&format!("{}.{}", name.suite, name.case))
                    || self.texts[*at].strip_suffix(".*") == Some(name.scenario)
            }
        };
        found.extend(self.starred.iter().filter(matches).map(|(at, _)| *at));
        found
    }
}

/// Removes each `[value]` from `text`. A parameterised case is chosen by its plain name.
pub fn without_values(text: &str) -> String {
    let mut parts = text.split('[');
    let first = parts.next().unwrap_or("").to_owned();
    parts.fold(first, |kept, part| match part.rsplit_once(']') {
        Some((_, after)) => kept + after,
        None => kept + "[" + part,
    })
}
