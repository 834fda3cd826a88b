//! `--scenario` and `--platform`.

use std::cell::RefCell;
use std::collections::HashSet;

use crate::bench::board::same_platform;
use crate::image::without_number;
use crate::plan::Wildcard;

#[derive(Default)]
pub struct Choice<'a> {
    pub scenarios: &'a [String],
    pub platforms: &'a [String],
    wildcards: Vec<Wildcard>,
    /// The values that some image has had.
    matched: RefCell<HashSet<&'a String>>,
}

impl<'a> Choice<'a> {
    pub fn new(scenarios: &'a [String], platforms: &'a [String]) -> Self {
        // twister's -s may have the test's path before the name.
        let wildcards = scenarios
            .iter()
            .map(|pattern| Wildcard::new(pattern.rsplit('/').next().unwrap_or(pattern)))
            .collect();
        Self {
            scenarios,
            platforms,
            wildcards,
            matched: RefCell::default(),
        }
    }

    pub(super) fn includes(&self, platform: &str, scenario: &str) -> bool {
        let platforms = Vec::from_iter(
            self.platforms
                .iter()
                .filter(|wanted| same_platform(wanted, platform)),
        );
        let has_name = |wanted: &Wildcard| {
            wanted.matches(scenario) || wanted.matches(without_number(scenario))
        };
        let scenarios = self.scenarios.iter().zip(&self.wildcards);
        let scenarios =
            Vec::from_iter(scenarios.filter_map(|(text, wanted)| has_name(wanted).then_some(text)));
        self.matched
            .borrow_mut()
            .extend(platforms.iter().chain(&scenarios));
        (self.platforms.is_empty() || !platforms.is_empty())
            && (self.scenarios.is_empty() || !scenarios.is_empty())
    }

    /// A mistyped value would leave tests out in silence.
    pub(super) fn unmatched(&self) -> Option<&String> {
        self.scenarios
            .iter()
            .chain(self.platforms)
            .find(|value| !self.matched.borrow().contains(value))
    }
}
