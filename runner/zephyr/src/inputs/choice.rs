//! `--scenario` and `--platform`.

use std::cell::RefCell;
use std::collections::HashSet;

use ztest_core::id::TestId;
use ztest_core::wildcard::Wildcard;

use crate::platform::same_platform;

#[derive(Default)]
pub struct Choice<'a> {
    pub scenarios: &'a [String],
    pub platforms: &'a [String],
    /// For each scenario, its name and the instance that `name#2` asks for.
    wanted: Vec<(Wildcard, Option<u32>)>,
    /// The values that some image has had.
    matched: RefCell<HashSet<&'a String>>,
}

impl<'a> Choice<'a> {
    pub fn new(scenarios: &'a [String], platforms: &'a [String]) -> Self {
        // twister's -s may have the test's path before the name.
        let parse = |pattern: &String| {
            let id = TestId::new("", pattern.rsplit('/').next().unwrap_or(pattern));
            (Wildcard::new(id.name()), id.instance())
        };
        let wanted = scenarios.iter().map(parse).collect();
        Self {
            scenarios,
            platforms,
            wanted,
            matched: RefCell::default(),
        }
    }

    /// Whether to load an image. All instances of a name are loaded, so that they keep their numbers.
    pub(super) fn includes(&self, platform: &str, scenario: &str) -> bool {
        let id = TestId::new(platform, scenario);
        let platforms = self.platforms.iter();
        let platforms: Vec<_> = platforms
            .filter(|wanted| same_platform(wanted, platform))
            .collect();
        let scenarios = self.scenarios.iter().zip(&self.wanted);
        let scenarios: Vec<_> = scenarios
            .filter(|(_, (name, _))| name.matches(id.name()))
            .map(|(text, _)| text)
            .collect();
        self.matched
            .borrow_mut()
            .extend(platforms.iter().chain(&scenarios));
        (self.platforms.is_empty() || !platforms.is_empty())
            && (self.scenarios.is_empty() || !scenarios.is_empty())
    }

    pub(super) fn includes_instance(&self, id: &TestId) -> bool {
        let mut asked = self
            .wanted
            .iter()
            .filter(|(name, _)| name.matches(id.name()))
            .peekable();
        asked.peek().is_none()
            || asked.any(|(_, instance)| instance.is_none() || *instance == id.instance())
    }

    /// A mistyped value would leave tests out in silence.
    pub(super) fn unmatched(&self) -> Option<&String> {
        self.scenarios
            .iter()
            .chain(self.platforms)
            .find(|value| !self.matched.borrow().contains(value))
    }
}
