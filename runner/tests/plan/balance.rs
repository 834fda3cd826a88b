//! How even the jobs are, and when an image is split.

use test_support::workloads::{DISTRIBUTIONS, Workload, excess, longest_job};
use ztest_plan::draft::Jobs;

#[test]
fn the_longest_job_is_within_2_percent_of_the_least_possible() {
    for (name, distribution) in DISTRIBUTIONS {
        for (seed, jobs) in (0..).zip([2, 3, 4, 8, 16, 32]) {
            for tests in [20 * jobs, 20 * jobs + jobs / 2] {
                let [planned, equal_count] = excess(distribution, seed, tests, jobs);
                assert!(
                    planned <= 1.02,
                    "{name}, {tests} tests in {jobs} jobs: {planned}"
                );
                assert!(
                    planned <= equal_count + 1e-6,
                    "{name}, {tests} tests in {jobs} jobs"
                );
            }
        }
    }
}

/// How many parts there are, and how long the longest job takes.
fn split(images: &[(f64, &[f64])], jobs: usize) -> (usize, f64) {
    let mut workload = Workload::default();
    for (flash, cases) in images {
        workload.add(*flash, cases);
    }
    let plan = workload.plan(Jobs::Exactly(jobs));
    (plan.parts().count(), longest_job(&plan).round())
}

#[test]
fn a_long_image_is_split_and_each_part_pays_for_flashing() {
    assert_eq!(split(&[(10.0, &[5.0; 120])], 4), (4, 160.0));
    let three = [(10.0, &[5.0; 60][..]); 3];
    assert_eq!(split(&three, 2), (4, 470.0));
    assert_eq!(
        split(&[(1.0, &[&[1.0; 100][..], &[100.0]].concat())], 2),
        (2, 101.0)
    );
}

#[test]
fn an_image_stays_whole_where_splitting_does_not_pay() {
    assert_eq!(split(&[(20.0, &[1.0; 10])], 4), (1, 30.0));
    assert_eq!(split(&[(10.0, &[5.0; 20][..]); 4], 4), (4, 110.0));
    assert_eq!(
        split(&[(10.0, &[300.0]), (10.0, &[5.0; 50])], 8),
        (2, 310.0)
    );
}

#[test]
fn the_parts_of_an_image_never_flash_for_longer_than_they_test() {
    assert_eq!(split(&[(10.0, &[1.0; 30])], 16), (3, 20.0));
}
