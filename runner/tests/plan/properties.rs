//! What holds for every plan.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use test_support::workloads::{Workload, longest_job};
use ztest_core::catalog::CaseSet;
use ztest_plan::candidate::Venue;
use ztest_plan::draft::{Capacity, Jobs, draft};
use ztest_plan::{PlanFile, ResultName, Tally};

const BENCHES: usize = 3;

#[derive(Clone, Debug)]
struct Test {
    flash: f64,
    /// Seconds, and whether it is wanted.
    cases: Vec<(f64, bool)>,
    venue: Venue,
    /// 0: its cases are unknown; 1: it runs only whole; more: single cases can be run.
    knowledge: u8,
    has_history: bool,
    /// How many boards each bench has for it.
    boards: [usize; BENCHES],
}

fn tests() -> impl Strategy<Value = Vec<Test>> {
    let seconds = || prop_oneof![Just(0.0), Just(1.0), 0.0..5.0, 0.0..900.0];
    let kinds = [
        Venue::Host,
        Venue::Qemu,
        Venue::Board,
        Venue::Board,
        Venue::Nowhere,
    ];
    let fields = (
        seconds(),
        vec((seconds(), prop::bool::weighted(0.8)), 1..20),
        prop::sample::select(kinds.to_vec()),
        0..6u8,
        prop::bool::weighted(0.8),
        [0..3usize, 0..3, 0..3].prop_filter("some bench has it", |boards| *boards != [0; BENCHES]),
    );
    let test = fields.prop_map(
        |(flash, cases, venue, knowledge, has_history, boards)| Test {
            flash,
            cases,
            venue,
            knowledge,
            has_history,
            boards,
        },
    );
    vec(test, 1..14)
}

fn workload(tests: &[Test], has_benches: bool) -> Workload {
    let mut workload = Workload::default();
    for test in tests {
        let candidate = workload.add(
            test.flash,
            &Vec::from_iter(test.cases.iter().map(|case| case.0)),
        );
        let names = candidate.known.clone().unwrap();
        let wanted = names.iter().zip(&test.cases).filter(|(_, case)| case.1);
        candidate.venue = test.venue;
        candidate.can_select = test.knowledge > 1;
        candidate.known.take_if(|_| test.knowledge == 0);
        candidate.narrow(&wanted.map(|(name, _)| name).collect());
        if has_benches {
            candidate.boards = test
                .boards
                .map(|count| (0..count).map(|board| board.to_string()).collect())
                .into();
        }
        workload.history.timed.pop_if(|_| !test.has_history);
    }
    workload
}

fn capacity(mode: u8, jobs: usize, cores: usize) -> Capacity {
    Capacity {
        jobs: match mode {
            0 => Jobs::Benches((0..BENCHES).map(|bench| format!("bench-{bench}")).collect()),
            1 => Jobs::Fewest {
                most: jobs,
                target: Duration::from_secs(400),
            },
            _ => Jobs::Exactly(jobs),
        },
        cores,
        may_split_images: true,
    }
}

/// The job, the test's position, and the case if the plan knows it.
type Place<'a> = (usize, usize, Option<(&'a str, &'a str)>);

fn placed(plan: &PlanFile) -> Vec<Place<'_>> {
    let mut all = Vec::new();
    for (at, job) in plan.jobs.iter().enumerate() {
        for part in &job.parts {
            match &part.cases {
                Some(cases) => all.extend(cases.iter().map(|case| (at, part.test, Some(case)))),
                None => all.push((at, part.test, None)),
            }
        }
    }
    all
}

proptest! {
    #[test]
    fn every_selected_case_is_in_exactly_one_job_that_can_run_it(tests in tests(), mode in 0..3u8, jobs in 1..12usize, cores in 1..4usize) {
        let Workload { candidates, history } = workload(&tests, mode == 0);
        let plan = draft(&candidates, &history, &capacity(mode, jobs, cores));
        let mut wanted = Vec::new();
        for (at, candidate) in candidates.iter().enumerate() {
            match &candidate.known {
                Some(cases) => wanted.extend(cases.iter().filter(|(suite, case)| candidate.chosen.contains(suite, case)).map(|case| (at, Some(case)))),
                None => wanted.extend((candidate.chosen == CaseSet::All).then_some((at, None))),
            }
        }
        let mut found = Vec::from_iter(placed(&plan).into_iter().map(|(_, test, case)| (test, case)));
        found.sort();
        prop_assert_eq!(found, wanted);

        for (at, test) in tests.iter().enumerate() {
            let jobs = BTreeSet::from_iter(placed(&plan).iter().filter(|place| place.1 == at).map(|place| place.0));
            prop_assert_eq!(jobs.len(), plan.parts().filter(|part| part.test == at).count());
            prop_assert_eq!(plan.tests[at].is_chosen, !jobs.is_empty());
            prop_assert!(test.knowledge > 1 || jobs.len() <= 1);
            prop_assert!(mode != 0 || test.venue != Venue::Board || jobs.iter().all(|job| test.boards[*job] > 0));
        }
    }

    #[test]
    fn the_order_of_the_inputs_changes_nothing(tests in tests(), mode in 0..3u8, jobs in 1..12usize, keys in vec(any::<u8>(), 14)) {
        let Workload { mut candidates, mut history } = workload(&tests, mode == 0);
        let plan = draft(&candidates, &history, &capacity(mode, jobs, 2));
        let mut keys = keys.into_iter().cycle();
        candidates.sort_by_cached_key(|_| keys.next());
        history.timed.sort_by_cached_key(|_| keys.next());
        history.timed.iter_mut().for_each(|result| result.cases.reverse());
        prop_assert_eq!(draft(&candidates, &history, &capacity(mode, jobs, 2)), plan);
    }

    #[test]
    fn one_job_fewer_would_miss_the_target(tests in tests(), seconds in 1..3000u64) {
        let (workload, target) = (workload(&tests, false), Duration::from_secs(seconds));
        let plan = workload.plan(Jobs::Fewest { most: 12, target });
        if plan.jobs.len() > 1 {
            prop_assert!(longest_job(&workload.plan(Jobs::Exactly(plan.jobs.len() - 1))) > target.as_secs_f64());
            prop_assert_eq!(plan.warnings.is_empty(), longest_job(&plan) <= target.as_secs_f64());
        }
    }

    #[test]
    fn a_tally_misses_exactly_the_job_that_was_lost(tests in tests(), jobs in 1..6usize, lost in 0..6usize, is_dotted: bool) {
        let plan = workload(&tests, false).plan(Jobs::Exactly(jobs));
        let class = |(_, test, case): &Place| format!("board.{}.{}", plan.tests[*test].id.name(), case.map_or("any", |case| case.0));
        let results = Vec::from_iter(placed(&plan).into_iter().filter(|place| place.0 != lost).map(|place| (class(&place), place)));
        let mut tally = Tally::new(&plan);
        for (class, (job, test, case)) in &results {
            let (suite, case) = case.unwrap_or(("any", "test_any"));
            let name = match is_dotted {
                true => ResultName { suite: class, case, ..ResultName::default() },
                false => ResultName { platform: "board", test: plan.tests[*test].id.name(), suite, case },
            };
            prop_assert_eq!(tally.add(&name), Some(*job));
        }
        let missing = Vec::from_iter(tally.missing().iter().map(|missing| missing.job));
        prop_assert_eq!(missing, vec![lost; plan.jobs.get(lost).map_or(0, |job| job.parts.len())]);
    }
}
