//! Made-up tests with known durations, for the tests and the benchmark of splitting.

use std::sync::Arc;
use std::time::Duration;

use ztest_core::id::TestId;
use ztest_core::record::{BenchUse, CaseResult, Status, TestResult};
use ztest_plan::PlanFile;
use ztest_plan::candidate::{Candidate, Venue};
use ztest_plan::draft::{Capacity, Jobs, draft};
use ztest_plan::history::History;

#[derive(Default)]
pub struct Workload {
    pub candidates: Vec<Candidate>,
    pub history: History,
}

impl Workload {
    /// An image on a board, with the seconds that its flashing and its cases took.
    pub fn add(&mut self, flash: f64, cases: &[f64]) -> &mut Candidate {
        let name = format!("test.{:06}", self.candidates.len());
        let case = |(at, seconds): (usize, &f64)| CaseResult {
            duration: Duration::from_secs_f64(*seconds),
            ..CaseResult::new(
                &format!("suite_{}", at / 8),
                format!("test_{at}"),
                Status::Passed,
            )
        };
        let result = TestResult {
            id: TestId::new("board", &name),
            was_started: true,
            bench: Some(BenchUse {
                flash: Duration::from_secs_f64(flash),
                ..BenchUse::default()
            }),
            duration: Duration::from_secs_f64(flash + cases.iter().sum::<f64>()),
            cases: cases.iter().enumerate().map(case).collect(),
            ..TestResult::default()
        };
        let names = result.cases.iter().map(|case| (&*case.suite, &*case.name));
        self.candidates.push(Candidate {
            id: result.id.clone(),
            venue: Venue::Board,
            known: Some(Arc::new(names.collect())),
            can_select: true,
            ..Candidate::default()
        });
        self.history.timed.push(result);
        self.candidates.last_mut().unwrap()
    }

    pub fn plan(&self, jobs: Jobs) -> PlanFile {
        let capacity = Capacity {
            jobs,
            cores: 1,
            may_split_images: true,
        };
        draft(&self.candidates, &self.history, &capacity)
    }
}

pub fn longest_job(plan: &PlanFile) -> f64 {
    plan.jobs
        .iter()
        .map(|job| job.estimate)
        .max()
        .unwrap()
        .as_secs_f64()
}

/// SplitMix64, so that every machine draws the same durations.
pub struct Draws(pub u64);

impl Draws {
    /// Between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed ^ mixed >> 31) >> 11) as f64 + 0.5) / (1u64 << 53) as f64
    }

    pub fn log_normal(&mut self, median: f64, sigma: f64) -> f64 {
        let normal =
            (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos();
        median * (sigma * normal).exp()
    }
}

/// The seconds of a test, given how far down the sorted names it is, from 0 to 1.
pub type Distribution = fn(&mut Draws, f64) -> f64;

pub const DISTRIBUTIONS: [(&str, Distribution); 6] = [
    ("Uniform, 5 to 60 s", |draws, _| {
        5.0 + 55.0 * draws.uniform()
    }),
    ("Log-normal, median 5 s", |draws, _| {
        draws.log_normal(5.0, 1.2)
    }),
    ("Pareto, from 2 s", |draws, _| {
        2.0 / draws.uniform().powf(1.0 / 1.3)
    }),
    ("A tenth take minutes, the rest seconds", |draws, _| {
        let median = if draws.uniform() < 0.1 { 120.0 } else { 3.0 };
        draws.log_normal(median, 0.4)
    }),
    ("10 s of flashing and a short test", |draws, _| {
        10.0 + draws.log_normal(1.0, 1.0)
    }),
    ("The slow tests have neighbouring names", |draws, place| {
        draws.log_normal(
            if (0.4..0.6).contains(&place) {
                60.0
            } else {
                4.0
            },
            0.5,
        )
    }),
];

/// The longest job of a plan and of an equal-count split of the sorted names, each divided by the
/// larger of the mean job and the longest test. No test can be split.
pub fn excess(distribution: Distribution, seed: u64, tests: usize, jobs: usize) -> [f64; 2] {
    let mut draws = Draws(seed);
    let seconds =
        Vec::from_iter((0..tests).map(|at| distribution(&mut draws, at as f64 / tests as f64)));
    let mut workload = Workload::default();
    for seconds in &seconds {
        workload.add(0.0, &[*seconds]);
    }
    let plan = workload.plan(Jobs::Exactly(jobs));
    let sum_of =
        |job: &ztest_plan::file::PlannedJob| job.parts.iter().map(|part| seconds[part.test]).sum();
    let equal_part = |job: usize| {
        seconds[job * tests / jobs..(job + 1) * tests / jobs]
            .iter()
            .sum()
    };
    let floor = seconds
        .iter()
        .copied()
        .fold(seconds.iter().sum::<f64>() / jobs as f64, f64::max);
    [
        plan.jobs.iter().map(sum_of).fold(0.0, f64::max),
        (0..jobs).map(equal_part).fold(0.0, f64::max),
    ]
    .map(|longest| longest / floor)
}
