//! Matches results to a plan's jobs, and finds the planned cases that have none.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::file::{PlanFile, PlannedTest};
use super::names::{ResultName, TestIndex};

/// A test's position, and one of its cases if the plan knows them.
type Planned<'a> = (usize, Option<(&'a str, &'a str)>);

pub struct Tally<'a> {
    plan: &'a PlanFile,
    index: TestIndex,
    /// The job that runs each planned case.
    jobs: IndexMap<Planned<'a>, usize>,
    /// Positions in `jobs`.
    seen: HashSet<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Missing<'a> {
    /// A position in [`PlanFile::jobs`].
    pub job: usize,
    pub test: &'a PlannedTest,
    /// Suite and name. Empty for a test whose cases the plan does not know.
    pub cases: Vec<(&'a str, &'a str)>,
}

impl<'a> Tally<'a> {
    pub fn new(plan: &'a PlanFile) -> Self {
        let mut jobs = IndexMap::new();
        for (at, job) in plan.jobs.iter().enumerate() {
            for part in &job.parts {
                match &part.cases {
                    Some(cases) => {
                        jobs.extend(cases.iter().map(|case| ((part.test, Some(case)), at)))
                    }
                    None => drop(jobs.insert((part.test, None), at)),
                }
            }
        }
        Self {
            plan,
            index: TestIndex::new(plan.tests.iter().map(|test| &test.id)),
            jobs,
            seen: HashSet::new(),
        }
    }

    /// Takes note of a result, and gives the position of the job that was to produce it.
    pub fn add(&mut self, name: &ResultName) -> Option<usize> {
        let (test, suite, case) = self.index.find(name)?;
        let at = [Some((suite, case)), None]
            .into_iter()
            .find_map(|case| self.jobs.get_index_of(&(test, case)))?;
        self.seen.insert(at);
        Some(self.jobs[at])
    }

    /// What was planned and has had no result.
    pub fn missing(&self) -> Vec<Missing<'a>> {
        let mut missing = Vec::new();
        for (at, job) in self.plan.jobs.iter().enumerate() {
            for part in &job.parts {
                let is_unseen = |case| {
                    self.jobs
                        .get_index_of(&(part.test, case))
                        .is_none_or(|at| !self.seen.contains(&at))
                };
                let cases = part.cases.iter().flat_map(|cases| cases.iter());
                let cases = Vec::from_iter(cases.filter(|case| is_unseen(Some(*case))));
                if !cases.is_empty() || part.cases.is_none() && is_unseen(None) {
                    missing.push(Missing {
                        job: at,
                        test: &self.plan.tests[part.test],
                        cases,
                    });
                }
            }
        }
        missing
    }
}
