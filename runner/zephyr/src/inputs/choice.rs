//! `--scenario` and `--platform`.

use std::cell::RefCell;
use std::collections::HashSet;

use ztest_core::id::{TestId, TestPattern};

use crate::platform::same_platform;

#[derive(Default)]
pub struct Choice<'a> {
    pub scenarios: &'a [String],
    pub platforms: &'a [String],
    /// One for each of `scenarios`.
    wanted: Vec<TestPattern>,
    /// The values that have matched an image so far.
    matched: RefCell<HashSet<&'a String>>,
}

impl<'a> Choice<'a> {
    pub fn new(scenarios: &'a [String], platforms: &'a [String]) -> Self {
        let wanted = scenarios
            .iter()
            .map(|text| TestPattern::new(text))
            .collect();
        Self {
            scenarios,
            platforms,
            wanted,
            matched: RefCell::default(),
        }
    }

    /// Whether to load an image. All instances of a name are loaded, so that they keep their numbers.
    pub fn includes(&self, platform: &str, scenario: &str) -> bool {
        let id = TestId::new(platform, scenario);
        let platforms = self.platforms.iter();
        let platforms: Vec<_> = platforms
            .filter(|wanted| same_platform(wanted, platform))
            .collect();
        let scenarios = self.scenarios.iter().zip(&self.wanted);
        let scenarios: Vec<_> = scenarios
            .filter(|(_, wanted)| wanted.matches_name_of(&id))
            .map(|(text, _)| text)
            .collect();
        self.matched
            .borrow_mut()
            .extend(platforms.iter().chain(&scenarios));
        (self.platforms.is_empty() || !platforms.is_empty())
            && (self.scenarios.is_empty() || !scenarios.is_empty())
    }

    pub fn includes_instance(&self, id: &TestId) -> bool {
        let mut asked = self
            .wanted
            .iter()
            .filter(|wanted| wanted.matches_name_of(id))
            .peekable();
        asked.peek().is_none() || asked.any(|wanted| wanted.matches(id))
    }

    /// Returns a value that matched no image. If it is mistyped, tests would be left out in silence.
    pub fn unmatched(&self) -> Option<&String> {
        self.scenarios
            .iter()
            .chain(self.platforms)
            .find(|value| !self.matched.borrow().contains(value))
    }
}
