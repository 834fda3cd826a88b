//! Finds the test that a result belongs to, however its file spells the name.

use std::collections::HashMap;

use ztest_core::catalog::parent_name;
use ztest_core::id::{Subject, TestId};
use ztest_core::text::dotted;

/// A result's name, as a file gives it. JUnit's `classname` joins platform, test and suite, so any
/// one of those fields may hold the joined name.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResultName<'a> {
    pub platform: &'a str,
    /// The scenario, or the Bazel label.
    pub test: &'a str,
    pub suite: &'a str,
    pub case: &'a str,
}

pub struct TestIndex {
    by_dotted_name: HashMap<String, usize>,
}

/// Bazel writes a label of the main repository in three ways.
pub fn plain_label(label: &str) -> &str {
    Some(label.trim_start_matches('@'))
        .filter(|plain| plain.starts_with("//"))
        .unwrap_or(label)
}

impl TestIndex {
    pub fn new<'a>(tests: impl IntoIterator<Item = &'a TestId>) -> Self {
        let names = tests
            .into_iter()
            .map(|id| dotted(&[id.platform(), &id.label()]));
        Self {
            by_dotted_name: names.zip(0..).collect(),
        }
    }

    /// Also tries the label alone, since a Bazel target's results name a platform
    /// and its plan does not.
    fn get(&self, name: &str) -> Option<usize> {
        let label = || {
            let repository = name.find(".@").map(|dot| dot + 1);
            let start = repository
                .or(name.starts_with('@').then_some(0))
                .or(name.find("//"))?;
            self.by_dotted_name.get(plain_label(&name[start..]))
        };
        self.by_dotted_name.get(name).or_else(label).copied()
    }

    /// The test's position, the suite, and the case without its parameters.
    pub fn find<'a>(&self, name: &ResultName<'a>) -> Option<(usize, &'a str, &'a str)> {
        let case = parent_name(name.case);
        if !name.test.is_empty()
            && let Some(test) = self.get(&dotted(&[name.platform, name.test]))
        {
            return Some((test, name.suite, case));
        }
        let class = dotted(&[name.platform, name.test, name.suite]);
        let last_part = [name.suite, name.test]
            .into_iter()
            .find(|part| !part.is_empty())?;
        // A suite is a C name, so it holds no dot.
        let suite = last_part.rsplit('.').next()?;
        let with_suite = || {
            let test = class.strip_suffix(suite)?.strip_suffix('.')?;
            Some((self.get(test)?, suite, case))
        };
        // Only an entry that stands for a whole image has no suite.
        let is_whole = !Subject::from(case).is_case() || class.ends_with(name.case);
        let whole = || Some((self.get(&class)?, "", case));
        match is_whole {
            true => whole().or_else(with_suite),
            false => with_suite().or_else(whole),
        }
    }
}
