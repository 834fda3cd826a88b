//! Applies selectors, and reports those that match nothing.

use std::collections::{BTreeSet, HashMap, HashSet};

use ztest_core::catalog::CaseSet;
use ztest_core::error::{Error, ErrorKind};
use ztest_core::id::TestId;
use ztest_core::text::{counted, printable, shortened};

use super::Selection;
use super::candidate::{Build, Candidate};

const SHOWN: usize = 50;
/// Finding the nearest names takes a pass over all of them, so only a few selectors get that.
const SHOWN_WITH_NEAREST: usize = 5;

/// They are sorted, so that their order changes nothing.
pub struct Selectors(BTreeSet<String>);

/// What selectors ask of the candidates.
#[derive(Default)]
pub struct Matches<'a> {
    /// A test that is absent is not selected.
    pub cases: HashMap<TestId, CaseSet>,
    pub matched: HashSet<&'a str>,
    /// Paths that any test may depend on. They select every test.
    pub in_doubt: Vec<&'a str>,
    /// Selectors that match no test, but may be deleted files. They select every test too, unless
    /// no selector matched and that is an error.
    pub unclear: Vec<&'a str>,
}

impl<'a> FromIterator<&'a str> for Selectors {
    fn from_iter<T: IntoIterator<Item = &'a str>>(texts: T) -> Self {
        Self(texts.into_iter().map(str::to_owned).collect())
    }
}

impl Selectors {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

impl Selection {
    /// Keeps what the selectors match. Fails if none matches, unless `allow_no_tests` is set. The
    /// error suggests similar names, except for selectors that `is_path` accepts.
    pub fn choose(
        &mut self,
        selectors: &Selectors,
        matches: &Matches,
        allow_no_tests: bool,
        is_path: impl Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let unmatched: Vec<_> = selectors
            .iter()
            .filter(|selector| !matches.matched.contains(selector))
            .collect();
        if selectors.0.is_empty() {
            self.notes
                .push("there is no selector, so no test is chosen".to_owned());
        } else if matches.matched.is_empty() && !allow_no_tests {
            return Err(no_match(&unmatched, &self.candidates, is_path));
        } else if !unmatched.is_empty() {
            let count = counted(unmatched.len(), "selector");
            self.notes
                .push(format!("{count} matched no test: {}", listed(&unmatched)));
        }
        let in_doubt = [&matches.in_doubt[..], &matches.unclear].concat();
        if !in_doubt.is_empty() {
            let paths = listed(&in_doubt);
            self.notes.push(format!(
                "every test is selected, as any may depend on {paths}"
            ));
            return Ok(());
        }
        for candidate in &mut self.candidates {
            // A failed build may have held whatever was asked for.
            if candidate.build != Build::Failed || matches.matched.is_empty() {
                let cases = matches.cases.get(&candidate.id);
                candidate.narrow(cases.unwrap_or(&CaseSet::none()));
            }
        }
        Ok(())
    }
}

fn quoted(selector: &str) -> String {
    format!("`{}`", shortened(&printable(selector.as_bytes()), 200))
}

fn listed(selectors: &[&str]) -> String {
    let shown = Vec::from_iter(selectors.iter().take(SHOWN).map(|text| quoted(text)));
    match selectors.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn no_match(unmatched: &[&str], candidates: &[Candidate], is_path: impl Fn(&str) -> bool) -> Error {
    let mut names = BTreeSet::new();
    for candidate in candidates {
        names.insert(candidate.id.label().into_owned());
        for (suite, case) in candidate.known.iter().flat_map(|cases| cases.iter()) {
            names.extend([suite.to_owned(), format!("{suite}.{case}")]);
        }
    }
    let mut error = Error::new(ErrorKind::NoTests, "no selector matches a test");
    let (first, others) = unmatched.split_at(unmatched.len().min(SHOWN_WITH_NEAREST));
    for selector in first {
        if is_path(selector) {
            error = error.with_detail(format!("no test depends on {}", quoted(selector)));
            continue;
        }
        let start = &selector[..selector.floor_char_boundary(200)];
        let distance = |name| (strsim::osa_distance(start, name), name);
        let mut nearest = Vec::from_iter(names.iter().map(String::as_str).map(distance));
        nearest.sort_unstable();
        let nearest = Vec::from_iter(nearest.iter().take(3).map(|(_, name)| *name));
        error = error.with_detail(format!(
            "{}; nearest: {}",
            quoted(selector),
            nearest.join(", ")
        ));
    }
    if !others.is_empty() {
        error = error.with_detail(format!("nor {}", listed(others)));
    }
    error.with_hint("with --allow-no-tests, that is an empty plan and no error")
}
