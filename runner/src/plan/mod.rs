//! Which cases of which images this run covers.

mod filter;
mod shard;

use std::sync::Arc;

pub use self::filter::Filter;
pub use self::shard::Shard;
use crate::catalog::Catalog;
use crate::image::Image;
use crate::record::{Failure, FailureKind};

/// An image, and what its target can do with it.
pub struct Candidate {
    pub image: Image,
    pub needs_board: bool,
    /// Whether single cases can be run.
    pub can_select: bool,
}

pub struct Job {
    pub image: Image,
    pub needs_board: bool,
    pub can_select: bool,
    /// None for all of an image whose cases are unknown; an error for what cannot be done.
    pub selected: Result<Option<Arc<Catalog>>, Failure>,
}

pub struct Plan {
    pub jobs: Vec<Job>,
    /// Patterns of the filter that match no case in any shard.
    pub unmatched: Vec<String>,
    /// Set when the filter leaves nothing in any shard.
    pub nothing_matches: Option<Failure>,
}

impl Candidate {
    /// What sharding counts: its cases, or the image as one.
    fn units(&self) -> usize {
        self.image
            .cases
            .as_ref()
            .filter(|_| self.can_select)
            .map_or(1, |cases| cases.len())
    }

    /// An image that is not ztest is one case, named after it.
    fn names(&self) -> Vec<(&str, &str)> {
        match &self.image.cases {
            Some(cases) => cases.iter().collect(),
            None if self.image.config.lacks_ztest() => {
                vec![(&self.image.scenario, &self.image.scenario)]
            }
            None => Vec::new(),
        }
    }

    /// None when this run has nothing to do with the image.
    fn select(
        &self,
        filter: Option<&Filter>,
        in_shard: impl Fn(usize) -> bool,
    ) -> Option<Result<Option<Arc<Catalog>>, Failure>> {
        let image = &self.image;
        let is_split = image.cases.is_some() && self.can_select;
        let names = self.names();
        if !is_split && !in_shard(0) {
            return None;
        }
        let is_chosen = |at: usize, suite, case| {
            (!is_split || in_shard(at)) && filter.is_none_or(|filter| filter.matches(suite, case))
        };
        let chosen: Vec<_> = names
            .iter()
            .enumerate()
            .filter(|(at, (suite, case))| is_chosen(*at, suite, case))
            .map(|(_, name)| *name)
            .collect();
        let cannot = |why: &str| {
            let text = format!(
                "{} cannot be filtered: {why}\nhint: run it without a filter",
                image.path.display()
            );
            Some(Err(Failure::new(FailureKind::Unsupported, text)))
        };
        match chosen.len() {
            0 if names.is_empty() && filter.is_some() => {
                cannot("neither its symbols nor `-list` name its cases")
            }
            count if count == names.len() => Some(Ok(image.cases.clone())),
            0 => None,
            _ if self.can_select => Some(Ok(Some(Arc::new(chosen.into_iter().collect())))),
            _ => cannot("it can only run all of its cases"),
        }
    }
}

/// Shards are cut before filtering, so that a case is in the same shard under any filter.
pub fn plan(mut candidates: Vec<Candidate>, filter: Option<&Filter>, shard: Shard) -> Plan {
    candidates.sort_by(|a, b| {
        (a.image.board(), &a.image.scenario).cmp(&(b.image.board(), &b.image.scenario))
    });
    let (mut unmatched, mut nothing_matches) = (Vec::new(), None);
    if let Some(filter) = filter {
        let names: Vec<_> = candidates.iter().flat_map(Candidate::names).collect();
        if candidates
            .iter()
            .all(|candidate| candidate.select(Some(filter), |_| true).is_none())
        {
            nothing_matches = Some(no_match(filter, &names));
        } else if !names.is_empty() {
            unmatched = filter
                .unmatched(&names)
                .into_iter()
                .map(str::to_owned)
                .collect();
        }
    }

    let total = candidates.iter().map(Candidate::units).sum();
    let mut first = 0;
    let job = |candidate: Candidate| {
        let selected = candidate.select(filter, |at| shard.holds(first + at, total));
        first += candidate.units();
        Some(Job {
            selected: selected?,
            image: candidate.image,
            needs_board: candidate.needs_board,
            can_select: candidate.can_select,
        })
    };
    Plan {
        jobs: candidates.into_iter().filter_map(job).collect(),
        unmatched,
        nothing_matches,
    }
}

fn no_match(filter: &Filter, names: &[(&str, &str)]) -> Failure {
    let text = filter.text();
    let hint = match names.iter().find(|(_, case)| *case == text) {
        Some((suite, case)) => format!("a name alone is a suite; the case is `{suite}.{case}`"),
        None => "`ztest-runner list` shows the cases".to_owned(),
    };
    Failure::new(
        FailureKind::NoTests,
        format!("the filter `{text}` matches no case\nhint: {hint}"),
    )
}
