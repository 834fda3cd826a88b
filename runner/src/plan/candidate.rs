//! A test that could be run, whether an image or a Bazel target, and how much of it is wanted.

use std::sync::Arc;

use super::{Filter, Job, Request, Venue};
use crate::catalog::Catalog;
use crate::image::Harness;
use crate::record::Failure;

#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub board: String,
    pub name: String,
    pub fingerprint: Option<String>,
    pub kind: Kind,
    /// None where they are not known before it runs.
    pub cases: Option<Arc<Catalog>>,
    /// Whether single cases can be run.
    pub can_select: bool,
    pub wanted: Wanted,
    /// Where jobs are benches and it needs a board: for each bench, which of its boards would do.
    pub boards: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Program,
    Emulated,
    OnBoard,
    BazelTarget,
    /// Only reported, as a failed build is.
    NotStarted,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Wanted {
    Nothing,
    #[default]
    All,
    /// At least one.
    Cases(Catalog),
}

impl Candidate {
    pub fn of_image(job: &Job, filter: Option<&Filter>) -> Result<Self, Failure> {
        let (image, request) = (
            &job.image,
            Request {
                filter,
                ..Request::default()
            },
        );
        let is_started = image.foregone.is_none()
            && !image.settings.is_build_only()
            && matches!(image.settings.harness(), Harness::Ztest | Harness::Console);
        Ok(Self {
            fingerprint: image.fingerprint()?,
            board: image.board().to_owned(),
            name: image.scenario.clone(),
            kind: match job.venue {
                Venue::Host if is_started => Kind::Program,
                Venue::Qemu if is_started => Kind::Emulated,
                Venue::Board if is_started => Kind::OnBoard,
                _ => Kind::NotStarted,
            },
            cases: image.cases.clone(),
            can_select: job.can_select,
            wanted: match filter.map(|_| job.select(&request, |_| true)) {
                Some(None) => Wanted::Nothing,
                Some(Some(Ok(Some(cases)))) => Wanted::Cases(Arc::unwrap_or_clone(cases)),
                _ => Wanted::All,
            },
            boards: Vec::new(),
        })
    }

    pub fn of_label(label: String) -> Self {
        Self {
            name: label,
            kind: Kind::BazelTarget,
            ..Self::default()
        }
    }

    /// Of an image that can only run whole, one case stands for all.
    pub fn narrow(&mut self, to: Wanted) {
        self.wanted = match to {
            Wanted::Cases(_) if !self.can_select => return,
            to => std::mem::take(&mut self.wanted).and(to),
        };
    }
}

impl Wanted {
    pub fn of_cases(cases: Catalog) -> Self {
        match cases.is_empty() {
            true => Self::Nothing,
            false => Self::Cases(cases),
        }
    }

    pub fn has(&self, suite: &str, case: &str) -> bool {
        match self {
            Self::Cases(cases) => cases.contains(suite, case),
            other => *other == Self::All,
        }
    }

    fn among(&self, cases: &Catalog) -> Catalog {
        cases
            .iter()
            .filter(|(suite, case)| self.has(suite, case))
            .collect()
    }

    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, _) | (_, Self::Nothing) => Self::Nothing,
            (Self::All, only) | (only, Self::All) => only,
            (Self::Cases(cases), other) => Self::of_cases(other.among(&cases)),
        }
    }
}

impl Job {
    /// None when that leaves nothing to run.
    pub fn narrowed(mut self, to: &Wanted) -> Option<Self> {
        if let (Wanted::Cases(_), Some(cases)) = (to, self.cases()) {
            let kept = to.among(cases);
            match kept.len() {
                0 => return None,
                count if count < cases.len() => self.selected = Ok(Some(Arc::new(kept))),
                _ => {}
            }
        }
        (*to != Wanted::Nothing).then_some(self)
    }
}
