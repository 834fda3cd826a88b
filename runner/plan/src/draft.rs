//! Makes a plan from the candidates and their estimates.

use std::cmp::Reverse;
use std::time::Duration;

use indexmap::IndexSet;
use ztest_core::text::counted;

use super::candidate::{Candidate, Venue};
use super::estimate::{Estimate, Micros, estimate};
use super::file::{PLAN_VERSION, Part, PlanFile, PlannedJob, PlannedTest};
use super::history::History;
use super::split::{Layout, Packing, Piece, Work, fewest_jobs};
use super::summary::about;

pub struct Capacity {
    pub jobs: Jobs,
    /// How many programs, emulators or Bazel targets each job runs at once.
    pub cores: usize,
    pub may_split_images: bool,
}

pub enum Jobs {
    Exactly(usize),
    Fewest {
        most: usize,
        target: Duration,
    },
    /// One job for each named bench, in the order of [`Candidate::boards`].
    Benches(Vec<String>),
}

/// A job, and one of its cores or boards.
#[derive(Hash, PartialEq, Eq)]
enum Lane<'a> {
    Core(usize, usize),
    Board(usize, &'a str),
}

/// Where a candidate can run.
/// None means on a core. Otherwise it is the platform, and each bench's suitable boards.
type Need<'a> = Option<(&'a str, &'a [Vec<String>])>;

struct Draft<'a> {
    candidates: Vec<&'a Candidate>,
    needs: IndexSet<Need<'a>>,
    work: Vec<Work>,
    /// For each item of `work`, the index of its candidate and the names of its cases.
    origins: Vec<(usize, Vec<(&'a str, &'a str)>)>,
    cores: usize,
}

/// The order of `candidates` changes nothing.
pub fn draft(candidates: &[Candidate], history: &History, capacity: &Capacity) -> PlanFile {
    let mut estimated = Vec::from_iter(candidates.iter().zip(estimate(candidates, history)));
    estimated.sort_by_key(|(candidate, _)| &candidate.id);
    let draft = Draft::new(&estimated, capacity);
    let mut warnings = Vec::new();
    let target = match capacity.jobs {
        Jobs::Fewest { target, .. } => Some(target.as_micros() as Micros),
        _ => None,
    };
    let longest = |count| draft.layout(count).share(&draft.work, target).longest();
    let count = match &capacity.jobs {
        Jobs::Exactly(count) => *count,
        Jobs::Benches(names) => names.len(),
        Jobs::Fewest { .. } if draft.work.is_empty() => 0,
        Jobs::Fewest { most, .. } => fewest_jobs(*most, target.unwrap_or(0), longest),
    };
    let layout = draft.layout(count);
    let packing = layout.share(&draft.work, target);
    let mut jobs = draft.jobs(count, &layout, &packing);
    match &capacity.jobs {
        Jobs::Benches(names) => {
            (jobs.iter_mut().zip(names)).for_each(|(job, name)| job.bench = Some(name.clone()))
        }
        Jobs::Fewest { most, target } if Duration::from_micros(packing.longest()) > *target => {
            warnings.push(missed_target(*most, *target, &jobs, &draft));
        }
        _ => {}
    }
    let test = |(candidate, estimate): &(&Candidate, Estimate)| PlannedTest {
        id: candidate.id.clone(),
        fingerprint: candidate.fingerprint.clone(),
        case_count: candidate.case_count(),
        is_chosen: candidate.is_chosen(),
        estimate: Duration::from_micros(estimate.start + estimate.cases.iter().sum::<Micros>()),
        has_history: estimate.has_history,
    };
    PlanFile {
        format_version: PLAN_VERSION,
        warnings,
        tests: estimated.iter().map(test).collect(),
        jobs,
        ..PlanFile::default()
    }
}

fn missed_target(most: usize, target: Duration, jobs: &[PlannedJob], draft: &Draft) -> String {
    let longest = jobs
        .iter()
        .flat_map(|job| &job.parts)
        .max_by_key(|part| part.estimate);
    let why = match longest.filter(|part| part.estimate > target && jobs.len() < most) {
        Some(part) => format!(
            "{} alone takes {}",
            draft.candidates[part.test].id.label(),
            about(part.estimate)
        ),
        None if jobs.len() < most => format!("more than {} gain nothing", jobs.len()),
        None => "raise --max-parallelism".to_owned(),
    };
    format!(
        "the target of {} is not met with up to {}: {why}",
        about(target),
        counted(most, "job")
    )
}

impl<'a> Draft<'a> {
    fn new(estimated: &[(&'a Candidate, Estimate)], capacity: &Capacity) -> Self {
        let mut draft = Self {
            candidates: estimated.iter().map(|(candidate, _)| *candidate).collect(),
            needs: IndexSet::new(),
            work: Vec::new(),
            origins: Vec::new(),
            cores: capacity.cores,
        };
        for (at, (candidate, estimate)) in estimated.iter().enumerate() {
            if !candidate.is_chosen() {
                continue;
            }
            let (names, cases) = match &candidate.known {
                Some(names) => (names.iter().zip(estimate.cases.iter().copied()))
                    .filter(|((suite, case), _)| candidate.chosen.contains(suite, case))
                    .unzip(),
                None => (Vec::new(), estimate.cases.clone()),
            };
            let need = (candidate.venue == Venue::Board)
                .then_some((candidate.id.platform(), &*candidate.boards));
            draft.origins.push((at, names));
            draft.work.push(Work {
                // Give all work some cost, or one job would get every test that costs nothing.
                start: estimate.start.max(1),
                cases,
                can_split: candidate.can_select && capacity.may_split_images,
                pool: draft.needs.insert_full(need).0,
            });
        }
        draft
    }

    /// Without benches, each job is assumed to have one board of each platform.
    fn layout(&self, jobs: usize) -> Layout {
        let mut all = IndexSet::new();
        let pool = |need: &Need<'a>| {
            let lanes: Vec<_> = match *need {
                None => (0..self.cores.min(self.work.len()))
                    .flat_map(|core| (0..jobs).map(move |job| Lane::Core(job, core)))
                    .collect(),
                Some((venue, [])) => (0..jobs).map(|job| Lane::Board(job, venue)).collect(),
                Some((_, benches)) => (benches.iter().enumerate())
                    .flat_map(|(job, boards)| {
                        boards.iter().map(move |board| Lane::Board(job, board))
                    })
                    .collect(),
            };
            lanes
                .into_iter()
                .map(|lane| all.insert_full(lane).0)
                .collect()
        };
        Layout {
            pools: self.needs.iter().map(pool).collect(),
            job_of_lane: all
                .iter()
                .map(|(Lane::Core(job, _) | Lane::Board(job, _))| *job)
                .collect(),
        }
    }

    fn jobs(&self, count: usize, layout: &Layout, packing: &Packing) -> Vec<PlannedJob> {
        let mut jobs = vec![PlannedJob::default(); count];
        for (lane, job) in layout.job_of_lane.iter().enumerate() {
            let job = &mut jobs[*job];
            job.estimate = job.estimate.max(Duration::from_micros(packing.loads[lane]));
            job.parts
                .extend(packing.lanes[lane].iter().map(|piece| self.part(piece)));
        }
        for job in &mut jobs {
            job.parts
                .sort_by_key(|part| (Reverse(part.estimate), part.test));
        }
        jobs
    }

    fn part(&self, piece: &Piece) -> Part {
        let (test, names) = &self.origins[piece.work];
        Part {
            test: *test,
            cases: (!names.is_empty()).then(|| match &piece.cases {
                Some(cases) => cases.iter().map(|at| names[*at]).collect(),
                None => names.iter().copied().collect(),
            }),
            estimate: Duration::from_micros(piece.cost),
        }
    }
}
