//! Sets of cases, by suite and name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Suites and their cases, sorted by name. A suite may have no case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Catalog {
    suites: BTreeMap<String, BTreeSet<String>>,
}

impl Catalog {
    pub fn add_suite(&mut self, suite: &str) -> &mut BTreeSet<String> {
        self.suites.entry(suite.to_owned()).or_default()
    }

    pub fn remove(&mut self, suite: &str, case: &str) {
        if let Some(cases) = self.suites.get_mut(suite) {
            cases.remove(case);
        }
    }

    pub fn has_suite(&self, suite: &str) -> bool {
        self.suites.contains_key(suite)
    }

    pub fn contains(&self, suite: &str, case: &str) -> bool {
        self.suites
            .get(suite)
            .is_some_and(|cases| cases.contains(case))
    }

    pub fn count_in(&self, suite: &str) -> usize {
        self.suites.get(suite).map_or(0, BTreeSet::len)
    }

    pub fn cases_in(&self, suite: &str) -> impl Iterator<Item = &str> {
        self.suites
            .get(suite)
            .into_iter()
            .flatten()
            .map(String::as_str)
    }

    pub fn suites(&self) -> impl Iterator<Item = &str> {
        self.suites.keys().map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.suites()
            .flat_map(|suite| self.cases_in(suite).map(move |case| (suite, case)))
    }

    pub fn len(&self) -> usize {
        self.suites.values().map(BTreeSet::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Catalog {
    fn from_iter<T: IntoIterator<Item = (&'a str, &'a str)>>(cases: T) -> Self {
        let mut catalog = Self::default();
        for (suite, case) in cases {
            catalog.add_suite(suite).insert(case.to_owned());
        }
        catalog
    }
}

/// Some or all of a test's cases. `All` also works for a test that does not list its cases.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum CaseSet {
    #[default]
    All,
    Only(Arc<Catalog>),
}

impl CaseSet {
    pub fn none() -> Self {
        Self::Only(Arc::default())
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Only(cases) if cases.is_empty())
    }

    pub fn contains(&self, suite: &str, case: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(cases) => cases.contains(suite, case),
        }
    }

    /// Lists the cases, given the test's catalog `all`. Returns None if they are not known.
    pub fn listed<'a>(&'a self, all: Option<&'a Catalog>) -> Option<&'a Catalog> {
        match self {
            Self::All => all,
            Self::Only(cases) => Some(cases),
        }
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for CaseSet {
    fn from_iter<T: IntoIterator<Item = (&'a str, &'a str)>>(cases: T) -> Self {
        Self::Only(Arc::new(cases.into_iter().collect()))
    }
}

/// Returns `test_x` for `test_x[values/3]`.
/// An image lists a parameterised case only under that name.
pub fn parent_name(case: &str) -> &str {
    case.split_once('[').map_or(case, |(parent, _)| parent)
}
