//! Matches selectors against the names of tests and cases.

use std::collections::{HashMap, HashSet};

use ztest_core::catalog::{CaseSet, Catalog};
use ztest_core::id::{TestId, TestPattern};

use super::Selection;
use super::patterns::{Patterns, without_values};
use super::selectors::{Matches, Selectors};

/// `ztest-runner list` puts the platform and the scenario before a case, with tabs.
fn place_and_name(selector: &str) -> (Option<&str>, &str) {
    let (place, name) = selector.rsplit_once('\t').unzip();
    (place, name.unwrap_or(selector))
}

/// An index of the selectors, so that matching stays fast with thousands of them.
#[derive(Default)]
struct Index<'a> {
    patterns: Patterns,
    by_pattern: HashMap<usize, Vec<&'a str>>,
    by_text: HashMap<String, Vec<&'a str>>,
    /// Patterns for whole tests. Those without a `*` are found by the names that they match.
    by_test_name: HashMap<String, Vec<(TestPattern, &'a str)>>,
    starred: Vec<(TestPattern, &'a str)>,
}

impl<'a> Index<'a> {
    fn add(&mut self, selector: &'a str, is_path: bool) {
        let name = without_values(place_and_name(selector).1);
        if let Some(at) = self.patterns.add(&name) {
            self.by_pattern.entry(at).or_default().push(selector);
        }
        let pattern = if is_path || name.contains('*') {
            TestPattern::of_path(&name)
        } else {
            TestPattern::new(&name)
        };
        match pattern.plain_names() {
            Some(names) => {
                for plain in names {
                    let patterns = self.by_test_name.entry(plain.to_owned()).or_default();
                    patterns.push((pattern.clone(), selector));
                }
            }
            None => self.starred.push((pattern, selector)),
        }
        self.by_text.entry(name).or_default().push(selector);
    }

    fn naming_whole(&self, test: &TestId) -> impl Iterator<Item = &'a str> {
        let plain = self.by_test_name.get(test.name()).into_iter().flatten();
        let matching = plain
            .chain(&self.starred)
            .filter(|(pattern, _)| pattern.matches(test));
        matching.map(|(_, selector)| *selector)
    }

    fn spelled(&self, text: &str) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        self.by_text.get(text).into_iter().flatten().copied()
    }
}

pub fn match_names<'a>(
    selectors: &'a Selectors,
    selection: &Selection,
    is_path: impl Fn(&str) -> bool,
) -> Matches<'a> {
    let mut index = Index::default();
    for selector in selectors.iter() {
        index.add(selector, selector.contains('/') && is_path(selector));
    }
    let (mut matches, mut names_cases) = (Matches::default(), false);
    for candidate in &selection.candidates {
        let id = &candidate.id;
        let own_place = format!("{}\t{}", id.platform(), id.label());
        let is_for_it = |selector: &&str| {
            let place = place_and_name(selector).0;
            place.is_none_or(|place| place == own_place.trim_start())
        };
        let for_whole_test: HashSet<_> = index.naming_whole(id).filter(is_for_it).collect();
        let mut cases = Catalog::default();
        for name in candidate.names() {
            let patterns = index.patterns.matching(&name);
            let by_pattern = patterns
                .iter()
                .flat_map(|at| &index.by_pattern[at])
                .copied();
            let by_case_alone = index.spelled(name.case).filter(|text| !text.contains('/'));
            for selector in by_pattern.chain(by_case_alone).filter(is_for_it) {
                names_cases |= !for_whole_test.contains(selector);
                matches.matched.insert(selector);
                cases.add_suite(name.suite).insert(name.case.to_owned());
            }
        }
        let cases = if for_whole_test.is_empty() {
            CaseSet::Only(cases.into())
        } else {
            CaseSet::All
        };
        matches.cases.insert(id.clone(), cases);
        matches.matched.extend(for_whole_test);
    }
    let is_unknown_name = |selector: &str| {
        !matches.matched.contains(selector) && !selector.contains('/') && !is_path(selector)
    };
    names_cases |= selectors.iter().any(is_unknown_name);
    // An image that does not list its cases may hold any that was named.
    for candidate in &selection.candidates {
        if names_cases && candidate.has_image() && candidate.names().is_empty() {
            matches.cases.insert(candidate.id.clone(), CaseSet::All);
        }
    }
    matches
}
