//! The results of earlier runs, from which durations are estimated.

use ztest_core::record::TestResult;

#[derive(Default)]
pub struct History {
    /// Results that have their test's wall time.
    pub timed: Vec<TestResult>,
    /// Results from JUnit XML, which has only the times of the cases.
    pub summed: Vec<TestResult>,
}
