//! A test that could be run, whether an image or a Bazel target, and which of its cases are chosen.

use std::sync::Arc;

use ztest_core::catalog::{CaseSet, Catalog};
use ztest_core::error::Error;
use ztest_core::id::TestId;

use super::patterns::CaseName;

#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub id: TestId,
    pub venue: Venue,
    pub build: Build,
    /// None if there is no image, or if this command does not need fingerprints.
    pub fingerprint: Option<String>,
    /// None where its cases are not known before it runs.
    pub known: Option<Arc<Catalog>>,
    /// The image is not ztest, so it is one case, named after it.
    pub is_one_case: bool,
    /// Whether single cases can be run.
    pub can_select: bool,
    /// The cases that the selection has kept so far.
    pub chosen: CaseSet,
    /// Set if it cannot run the cases that were asked for.
    pub refusal: Option<Error>,
    /// In a plan for benches: for each bench, the boards that could run it.
    pub boards: Vec<Vec<String>>,
}

/// Where a test runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Venue {
    #[default]
    Host,
    Qemu,
    Board,
    /// Bazel decides.
    Bazel,
    /// It is only reported, as a failed build is, or an image for a simulator that we do not drive.
    Nowhere,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Build {
    #[default]
    Image,
    /// A script. Its fingerprint would say nothing about the program that it starts.
    Script,
    /// The scenario asks for a build and no run.
    BuildOnly,
    /// twister left it out, for example because it overflows the flash.
    Skipped,
    Failed,
}

impl Candidate {
    pub fn of_label(label: &str) -> Self {
        Self {
            id: TestId::new("", label),
            venue: Venue::Bazel,
            ..Self::default()
        }
    }

    pub fn is_chosen(&self) -> bool {
        !self.chosen.is_empty()
    }

    pub fn has_image(&self) -> bool {
        !matches!(self.build, Build::Skipped | Build::Failed)
    }

    pub fn case_count(&self) -> usize {
        self.known.as_ref().map_or(0, |cases| cases.len())
    }

    /// The names by which filters and selectors can ask for its cases.
    pub fn names(&self) -> Vec<CaseName<'_>> {
        let scenario = self.id.name();
        let name = |(suite, case)| CaseName {
            scenario,
            suite,
            case,
        };
        match &self.known {
            Some(cases) => cases.iter().map(name).collect(),
            None if self.is_one_case => vec![name(("", scenario))],
            None => Vec::new(),
        }
    }

    /// Keeps the chosen cases that are also in `cases`. An image that can only run whole is kept
    /// whole, unless `cases` is empty.
    pub fn narrow(&mut self, cases: &CaseSet) {
        match (cases, &self.known) {
            _ if cases.is_empty() => self.chosen = CaseSet::none(),
            (CaseSet::Only(_), Some(known)) if self.can_select => {
                let is_kept = |&(suite, case): &(&str, &str)| {
                    self.chosen.contains(suite, case) && cases.contains(suite, case)
                };
                let kept: Catalog = known.iter().filter(is_kept).collect();
                if kept.len() < known.len() {
                    self.chosen = CaseSet::Only(Arc::new(kept));
                }
            }
            _ => {}
        }
    }
}
