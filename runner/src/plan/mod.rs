//! Which cases of which images this run covers.

pub(crate) mod bazel;
pub(crate) mod benches;
pub mod candidate;
pub(crate) mod ci;
pub mod draft;
mod estimate;
mod failed_before;
pub mod file;
mod filter;
mod follow;
pub mod history;
pub(crate) mod image_selectors;
mod names;
pub(crate) mod passed_before;
mod patterns;
mod quarantine;
pub(crate) mod selectors;
mod shard;
mod split;
mod summary;
mod tally;
mod twister_json;
mod wildcard;

use std::sync::Arc;

pub use self::failed_before::FailedBefore;
pub use self::file::PlanFile;
pub use self::filter::Filter;
pub use self::names::ResultName;
use self::patterns::CaseName;
pub use self::quarantine::Quarantine;
pub use self::shard::Shard;
pub use self::tally::{Missing, Tally};
pub use self::wildcard::Wildcard;
use crate::catalog::Catalog;
use crate::image::Image;
use crate::record::{Failure, FailureKind, RecordedShard};

#[derive(Clone, Copy, PartialEq)]
pub enum Venue {
    Host,
    Qemu,
    Board,
    /// Built for a simulator that we do not drive.
    Nowhere,
}

/// None for all of an image whose cases are unknown; an error for what cannot be done.
type Selected = Result<Option<Arc<Catalog>>, Failure>;

pub struct Job {
    pub image: Image,
    pub venue: Venue,
    /// Whether single cases can be run.
    pub can_select: bool,
    pub selected: Selected,
}

#[derive(Default)]
pub struct Request<'a> {
    pub filter: Option<&'a Filter>,
    pub failed_before: Option<&'a FailedBefore>,
    pub shard: Option<Shard>,
}

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    /// Patterns of the filter that match no case in any shard.
    pub unmatched: Vec<String>,
    /// Set when the request leaves nothing in any shard.
    pub nothing_matches: Option<Failure>,
    /// In every shard.
    pub is_all_build_only: bool,
    /// Where tests were chosen or estimated, what is to be said first.
    pub summary: Option<String>,
    pub shard: Option<RecordedShard>,
}

impl Job {
    pub fn cases(&self) -> Option<&Catalog> {
        self.selected.as_ref().ok()?.as_deref()
    }

    /// What sharding counts: its cases, or the image as one.
    fn units(&self) -> usize {
        self.image
            .cases
            .as_ref()
            .filter(|_| self.can_select)
            .map_or(1, |cases| cases.len())
    }

    /// An image that is not ztest is one case, named after it.
    fn names(&self) -> Vec<CaseName<'_>> {
        let scenario = self.image.scenario_name();
        match &self.image.cases {
            Some(cases) => cases
                .iter()
                .map(|(suite, case)| CaseName {
                    scenario,
                    suite,
                    case,
                })
                .collect(),
            None if self.image.is_one_case() => vec![CaseName {
                scenario,
                suite: "",
                case: scenario,
            }],
            None => Vec::new(),
        }
    }

    /// None when this run has nothing to do with the image.
    fn select(&self, request: &Request, in_shard: impl Fn(usize) -> bool) -> Option<Selected> {
        let image = &self.image;
        let is_split = image.cases.is_some() && self.can_select;
        let failed_cases = request
            .failed_before
            .map_or(Some(None), |failed| failed.of(image))?
            .filter(|_| is_split);
        if !is_split && !in_shard(0) {
            return None;
        }
        // A failed build has no cases to filter by, and may have held the ones that were asked for.
        if image.foregone.is_some() {
            return Some(Ok(None));
        }
        let names = self.names();
        let is_chosen = |(at, name): &(usize, &CaseName)| {
            (!is_split || in_shard(*at))
                && request.filter.is_none_or(|filter| filter.matches(name))
                && failed_cases.is_none_or(|failed| failed.contains(name.suite, name.case))
        };
        let chosen: Vec<_> = names
            .iter()
            .enumerate()
            .filter(is_chosen)
            .map(|(_, name)| (name.suite, name.case))
            .collect();
        let cannot = |why: &str| {
            Some(Err(Failure::new(
                FailureKind::Unsupported,
                format!(
                    "{} cannot be filtered: {why}\nhint: run it without a filter",
                    image.scenario
                ),
            )))
        };
        match chosen.len() {
            0 if names.is_empty() && request.filter.is_some() => {
                cannot("neither its symbols nor `-list` name its cases")
            }
            count if count == names.len() => Some(Ok(image.cases.clone())),
            0 => None,
            _ if self.can_select => Some(Ok(Some(Arc::new(chosen.into_iter().collect())))),
            _ if self.venue == Venue::Host => cannot("it can only run all of its cases"),
            _ if self.venue == Venue::Board => cannot(
                "choosing cases needs a probe and a chip that probe-rs knows (see --probe and --chip), and an Arm or RISC-V image that is built without CONFIG_LTO",
            ),
            _ => cannot(
                "choosing cases needs an Arm, RISC-V or 32-bit x86 image that is built without CONFIG_LTO",
            ),
        }
    }
}

/// Narrows `jobs`, which come with all of their cases. Shards are cut before filtering, so that a
/// case is in the same shard under any filter.
pub fn plan(mut jobs: Vec<Job>, request: &Request) -> Plan {
    jobs.sort_by(|a, b| {
        (a.image.board(), &a.image.scenario).cmp(&(b.image.board(), &b.image.scenario))
    });
    let is_all_out = || {
        jobs.iter()
            .all(|job| job.select(request, |_| true).is_none())
    };
    let (mut unmatched, mut nothing_matches) = (Vec::new(), None);
    if let Some(filter) = request.filter {
        let names: Vec<_> = jobs.iter().flat_map(Job::names).collect();
        if is_all_out() {
            nothing_matches = Some(no_match(filter, &names));
        } else if !names.is_empty() {
            unmatched = filter
                .unmatched(&names)
                .into_iter()
                .map(str::to_owned)
                .collect();
        }
    } else if request.failed_before.is_some() && is_all_out() {
        nothing_matches = Some(Failure::new(
            FailureKind::NoTests,
            "none of the cases that failed in that record is among these images",
        ));
    }

    let shard = request.shard.map(|shard| shard.recorded(&jobs));
    let (total, mut first) = (jobs.iter().map(Job::units).sum(), 0);
    let narrow = |job: Job| {
        let selected = job.select(request, |at| {
            request
                .shard
                .is_none_or(|shard| shard.holds(first + at, total))
        });
        first += job.units();
        Some(Job {
            selected: selected?,
            ..job
        })
    };
    Plan {
        is_all_build_only: jobs.iter().all(|job| job.image.settings.is_build_only()),
        jobs: jobs.into_iter().filter_map(narrow).collect(),
        unmatched,
        nothing_matches,
        summary: None,
        shard,
    }
}

fn no_match(filter: &Filter, names: &[CaseName]) -> Failure {
    let text = filter.text();
    let hint = match names.iter().find(|name| name.case == text) {
        Some(CaseName { suite, case, .. }) => {
            format!("a name alone is a suite; the case is `{suite}.{case}`")
        }
        None => "`ztest-runner list` shows the cases".to_owned(),
    };
    Failure::new(
        FailureKind::NoTests,
        format!("the filter `{text}` matches no case\nhint: {hint}"),
    )
}
