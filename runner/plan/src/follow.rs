//! Following a plan: which job this is, and whether the images are the planned ones.

use std::collections::{HashMap, HashSet};

use ztest_core::catalog::CaseSet;
use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::record::RecordedShard;
use ztest_core::text::counted;

use super::file::{PlanFile, PlannedJob};
use super::{Selection, Shard};

const SHOWN: usize = 10;

impl PlanFile {
    /// The position of this job in the plan. None if the plan is empty, which suits any job.
    pub fn job_for(
        &self,
        shard: Option<Shard>,
        bench: Option<&str>,
    ) -> Result<Option<usize>, Error> {
        let benches = Vec::from_iter(self.jobs.iter().filter_map(|job| job.bench.as_deref()));
        let (id, jobs) = (&self.id, counted(self.jobs.len(), "job"));
        let refuse = |why: String, hint: &str| Err(Error::usage(why).with_hint(hint));
        match (bench, shard) {
            _ if self.parts().next().is_none() => Ok(None),
            (Some(bench), _) => match benches.iter().position(|name| *name == bench) {
                Some(at) => Ok(Some(at)),
                None if benches.is_empty() => {
                    refuse(format!("plan {id} names no bench"), "give --shard")
                }
                None => Err(Error::usage(format!("plan {id} has no bench `{bench}`"))
                    .with_detail(format!("it has {}", benches.join(", ")))),
            },
            (None, Some(shard)) if shard.count() == self.jobs.len() => Ok(Some(shard.position())),
            (None, Some(shard)) => refuse(
                format!("plan {id} has {jobs}, but this is job {shard}"),
                &format!(
                    "start as many jobs as the plan has, or plan with --parallelism {}",
                    shard.count()
                ),
            ),
            (None, None) if self.jobs.len() == 1 => Ok(Some(0)),
            (None, None) if benches.is_empty() => refuse(
                format!("plan {id} has {jobs}, and nothing says which this is"),
                &format!("give --shard I/{}", self.jobs.len()),
            ),
            (None, None) => refuse(
                format!("plan {id} has a job for each of {}", benches.join(", ")),
                "give --bench NAME",
            ),
        }
    }

    /// The tests of a job, the longest first.
    pub fn order_of<'a>(&'a self, job: &'a PlannedJob) -> impl Iterator<Item = &'a TestId> {
        job.parts.iter().map(|part| &self.tests[part.test].id)
    }

    /// What the record of the job at `position` says about the other jobs. None if it is the only one.
    pub fn recorded_shard(&self, position: usize) -> Option<RecordedShard> {
        let numbered = (1..).zip(&self.jobs);
        let idle = numbered.filter(|(_, job)| job.parts.is_empty());
        (self.jobs.len() > 1).then(|| RecordedShard {
            number: position + 1,
            count: self.jobs.len(),
            split: self.id.clone(),
            idle: idle.map(|(number, _)| number).collect(),
        })
    }
}

impl Selection {
    /// Keeps what `job` of the plan runs. Other jobs' images may be missing. A new or changed
    /// image is an error, because no job would run it.
    pub fn follow(&mut self, plan: &PlanFile, job: Option<&PlannedJob>) -> Result<(), Error> {
        let planned: HashMap<_, _> = plan.tests.iter().map(|test| (&test.id, test)).collect();
        let parts = job.iter().flat_map(|job| &job.parts);
        let own: HashMap<_, _> = parts
            .map(|part| (&plan.tests[part.test].id, part))
            .collect();
        let (mut misfits, mut complete) = (Vec::new(), HashSet::new());
        for candidate in &mut self.candidates {
            let id = candidate.id.clone();
            let Some(test) = planned.get(&id) else {
                misfits.push(format!("{id} is not in the plan"));
                continue;
            };
            if candidate.fingerprint != test.fingerprint
                || candidate.case_count() != test.case_count
            {
                misfits.push(format!("{id} has changed"));
            }
            let Some(part) = own.get(&id) else {
                candidate.narrow(&CaseSet::none());
                continue;
            };
            if let Some(cases) = &part.cases {
                candidate.narrow(&CaseSet::Only(cases.clone().into()));
                let chosen = candidate.chosen.listed(candidate.known.as_deref());
                if chosen.map(|chosen| chosen.len()) != Some(cases.len()) {
                    continue;
                }
            }
            complete.insert(id);
        }
        for id in job.iter().flat_map(|job| plan.order_of(job)) {
            if !complete.contains(id) {
                misfits.push(format!("{id} is missing, or some of its cases are"));
            }
        }
        if misfits.is_empty() {
            return Ok(());
        }
        if misfits.len() > SHOWN {
            let more = format!("and {} more", misfits.len() - SHOWN);
            misfits.splice(SHOWN.., [more]);
        }
        let error = Error::usage(format!("plan {} was made for other images", plan.id));
        let error = misfits.into_iter().fold(error, Error::with_detail);
        Err(error.with_hint("give every job the images that were planned, or plan again"))
    }
}
