//! The identities of a test and of the entries in its result.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::wildcard::Wildcard;

/// A scenario or a Bazel target, on a platform. It is made once, when the test is loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TestId {
    platform: String,
    name: String,
    /// Tells apart two builds of one scenario for one platform. It counts from 1.
    instance: Option<u32>,
}

impl TestId {
    /// `label` is `name`, or `name#2` for the second instance.
    /// `platform` is empty if it is unknown.
    pub fn new(platform: &str, label: &str) -> Self {
        let numbered = label.rsplit_once('#').and_then(|(name, digits)| {
            let instance: u32 = digits.parse().ok()?;
            (instance.to_string() == digits).then_some((name, instance))
        });
        let (name, instance) = numbered.unzip();
        Self {
            platform: platform.to_owned(),
            name: name.unwrap_or(label).to_owned(),
            instance,
        }
    }

    pub fn with_instance(self, instance: Option<u32>) -> Self {
        Self { instance, ..self }
    }

    pub fn platform(&self) -> &str {
        &self.platform
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn instance(&self) -> Option<u32> {
        self.instance
    }

    /// The name with its instance, which [`TestId::new`] reads back.
    pub fn label(&self) -> Cow<'_, str> {
        match self.instance {
            Some(instance) => format!("{}#{instance}", self.name).into(),
            None => self.name.as_str().into(),
        }
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        match self.platform.as_str() {
            "" => write!(to, "{}", self.label()),
            platform => write!(to, "{} on {platform}", self.label()),
        }
    }
}

/// twister may write the test's path before a scenario, as in `tests/kernel/common/kernel.common`.
pub fn without_test_path(scenario: &str) -> &str {
    scenario.rsplit_once('/').map_or(scenario, |(_, name)| name)
}

/// How a user names tests, with `--scenario` or a selector: `name`, `name#2`, or twister's
/// `path/name`. `*` stands for any text.
#[derive(Clone)]
pub struct TestPattern {
    /// A test may itself be named by a path, so the whole text counts as well as its last part.
    names: [Wildcard; 2],
    instance: Option<u32>,
}

impl TestPattern {
    pub fn new(text: &str) -> Self {
        let id = TestId::new("", text);
        Self {
            names: [id.name(), without_test_path(id.name())].map(Wildcard::new),
            instance: id.instance,
        }
    }

    /// For a text that is a file's path, whose last part is not a scenario.
    pub fn of_path(text: &str) -> Self {
        let Self {
            names: [whole, _],
            instance,
        } = Self::new(text);
        Self {
            names: [whole.clone(), whole],
            instance,
        }
    }

    /// The names that it matches, if it has no `*`.
    pub fn plain_names(&self) -> Option<[&str; 2]> {
        Some([self.names[0].as_plain()?, self.names[1].as_plain()?])
    }

    pub fn matches_name_of(&self, id: &TestId) -> bool {
        self.names.iter().any(|name| name.matches(id.name()))
    }

    pub fn matches(&self, id: &TestId) -> bool {
        self.matches_name_of(id) && (self.instance.is_none() || self.instance == id.instance)
    }
}

/// What an entry in a test's result is about. Reports put subjects other than cases in parentheses,
/// so that they cannot clash with the name of a C function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Subject {
    Case(String),
    /// A suite's setup, or all of its cases where the image does not name them.
    Suite,
    /// A phase in which ztest gave up outside any case.
    Hook(Hook),
    /// The test as a whole.
    Run,
    /// The console log file, when it could not be written.
    ConsoleLog,
    /// A result that should be there, and is missing or cannot be read.
    NoResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Hook {
    Setup,
    Before,
    Test,
    After,
    Teardown,
    Framework,
}

const NOT_CASES: [(Subject, &str); 10] = [
    (Subject::Suite, "(suite)"),
    (Subject::Hook(Hook::Setup), "(setup)"),
    (Subject::Hook(Hook::Before), "(before)"),
    (Subject::Hook(Hook::Test), "(test)"),
    (Subject::Hook(Hook::After), "(after)"),
    (Subject::Hook(Hook::Teardown), "(teardown)"),
    (Subject::Hook(Hook::Framework), "(framework)"),
    (Subject::Run, "(run)"),
    (Subject::ConsoleLog, "(console log)"),
    (Subject::NoResult, "(no result)"),
];

impl Subject {
    /// `phase` is the name that ztest prints, such as `teardown`.
    pub fn of_phase(phase: &str) -> Self {
        match Self::from(format!("({phase})")) {
            hook @ Self::Hook(_) => hook,
            _ => Self::Hook(Hook::Framework),
        }
    }

    pub fn is_case(&self) -> bool {
        matches!(self, Self::Case(_))
    }
}

/// A subject dereferences to the name that reports show.
impl Deref for Subject {
    type Target = str;

    fn deref(&self) -> &str {
        if let Self::Case(name) = self {
            return name;
        }
        let known = NOT_CASES.into_iter().find(|(subject, _)| subject == self);
        known.expect("the table names every other subject").1
    }
}

impl From<String> for Subject {
    fn from(name: String) -> Self {
        let known = NOT_CASES.into_iter().find(|(_, text)| *text == name);
        known.map_or(Self::Case(name), |(subject, _)| subject)
    }
}

impl From<&str> for Subject {
    fn from(name: &str) -> Self {
        name.to_owned().into()
    }
}

impl From<Subject> for String {
    fn from(subject: Subject) -> Self {
        match subject {
            Subject::Case(name) => name,
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str(self)
    }
}

/// Identifies an entry within one test's result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CaseId {
    pub suite: String,
    pub subject: Subject,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_reads_back_as_it_was_written() {
        for label in ["a.b", "a.b#2", "a#02", "a#", "dir#1/fw", "a#1#2"] {
            assert_eq!(TestId::new("p", label).label(), label);
        }
        let second = TestId::new("p", "a.b#2");
        assert_eq!((second.name(), second.instance()), ("a.b", Some(2)));
    }

    #[test]
    fn only_our_own_names_in_parentheses_are_not_cases() {
        for (subject, name) in NOT_CASES {
            assert_eq!((Subject::from(name), &*subject), (subject.clone(), name));
        }
        assert!(Subject::from("(a foreign tool's case)").is_case());
    }
}
