//! Following a plan: which job this is, and whether the images are the planned ones.

use std::collections::HashMap;

use super::candidate::Wanted;
use super::file::{Part, PlanFile, PlannedJob, PlannedTest, title};
use super::{Job, Shard};
use crate::catalog::Catalog;
use crate::record::Failure;
use crate::text::counted;

const SHOWN: usize = 10;

impl Part {
    fn wanted(&self) -> Wanted {
        self.cases.clone().map_or(Wanted::All, Wanted::Cases)
    }
}

impl PlanFile {
    /// Its position; None if the plan is empty, which suits any job.
    pub fn job_for(
        &self,
        shard: Option<Shard>,
        bench: Option<&str>,
    ) -> Result<Option<usize>, Failure> {
        let benches = Vec::from_iter(self.jobs.iter().filter_map(|job| job.bench.as_deref()));
        let (id, jobs) = (&self.id, counted(self.jobs.len(), "job"));
        let refusal = match (bench, shard) {
            _ if self.parts().next().is_none() => return Ok(None),
            (Some(bench), _) => match benches.iter().position(|name| *name == bench) {
                Some(at) => return Ok(Some(at)),
                None if benches.is_empty() => {
                    format!("plan {id} names no bench\nhint: give --shard")
                }
                None => format!(
                    "plan {id} has no bench `{bench}`\nit has {}",
                    benches.join(", ")
                ),
            },
            (None, Some(shard)) if shard.count() == self.jobs.len() => {
                return Ok(Some(shard.position()));
            }
            (None, Some(shard)) => format!(
                "plan {id} has {jobs}, but this is job {shard}\nhint: start as many jobs as the plan has, or plan with --parallelism {}",
                shard.count()
            ),
            (None, None) if self.jobs.len() == 1 => return Ok(Some(0)),
            (None, None) if benches.is_empty() => {
                format!(
                    "plan {id} has {jobs}, and nothing says which this is\nhint: give --shard I/{}",
                    self.jobs.len()
                )
            }
            (None, None) => format!(
                "plan {id} has a job for each of {}\nhint: give --bench NAME",
                benches.join(", ")
            ),
        };
        Err(Failure::usage(refusal))
    }

    /// What it has of `images`, which it was just made from, the longest first.
    pub fn narrow(&self, images: Vec<Job>) -> Vec<Job> {
        let name = |job: &Job| (job.image.board().to_owned(), job.image.scenario.clone());
        let mut images: HashMap<_, _> = images.into_iter().map(|job| (name(&job), job)).collect();
        let narrowed = |part: &Part| {
            let test = &self.tests[part.test];
            images
                .remove(&(test.board.clone(), test.name.clone()))?
                .narrowed(&part.wanted())
        };
        self.parts().filter_map(narrowed).collect()
    }

    /// What `planned` runs of `images`, the longest first. Images of other jobs may be absent, but
    /// one that the plan does not know as it is could be in no job.
    pub fn part_of(
        &self,
        planned: Option<&PlannedJob>,
        images: Vec<Job>,
    ) -> Result<Vec<Job>, Failure> {
        let names = self.tests.iter().map(|test| (&*test.board, &*test.name));
        let positions: HashMap<_, _> = names.zip(0..).collect();
        let (mut present, mut misfits) = (HashMap::new(), Vec::new());
        for job in images {
            let image = &job.image;
            let Some(&at) = positions.get(&(image.board(), &*image.scenario)) else {
                let title = title(image.board(), &image.scenario);
                misfits.push(format!("{title} is not in the plan"));
                continue;
            };
            let test: &PlannedTest = &self.tests[at];
            let case_count = image.cases.as_ref().map_or(0, |cases| cases.len());
            if image.fingerprint()? != test.fingerprint || case_count != test.case_count {
                misfits.push(format!("{} has changed", test.title()));
            }
            present.insert(at, job);
        }
        let mut jobs = Vec::new();
        for part in planned.iter().flat_map(|job| &job.parts) {
            let is_whole = |job: &Job| {
                (part.cases.as_ref())
                    .is_none_or(|cases| job.cases().map(Catalog::len) == Some(cases.len()))
            };
            match present
                .remove(&part.test)
                .and_then(|job| job.narrowed(&part.wanted()))
            {
                Some(job) if is_whole(&job) => jobs.push(job),
                _ => misfits.push(format!(
                    "{} is missing, or some of its cases are",
                    self.tests[part.test].title()
                )),
            }
        }
        if misfits.is_empty() {
            return Ok(jobs);
        }
        let more = misfits
            .len()
            .checked_sub(SHOWN + 1)
            .map(|more| format!("and {} more", more + 1));
        let failure = Failure::usage(format!("plan {} was made for other images", self.id));
        let failure = misfits
            .into_iter()
            .take(SHOWN)
            .chain(more)
            .fold(failure, Failure::with_detail);
        Err(failure.with_detail("hint: give every job the images that were planned, or plan again"))
    }
}
