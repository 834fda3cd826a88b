//! `--changed-since`: leaves out each image that has passed before with the same fingerprint.

use std::collections::{HashMap, HashSet};

use ztest_core::catalog::{CaseSet, parent_name};
use ztest_core::record::{CaseResult, Status, TestResult};
use ztest_core::text::counted;

use super::Selection;
use super::candidate::{Build, Candidate};

/// A skip counts as a pass only if the image was started, so that the firmware chose it.
fn has_passed(result: &TestResult) -> bool {
    let is_clean = |case: &CaseResult| {
        matches!(case.status, Status::Passed | Status::Skipped { .. }) && !case.is_flaky()
    };
    result.was_started && !result.cases.is_empty() && result.cases.iter().all(is_clean)
}

/// Whether `results` prove that this image passes. They may be of other builds of the test, and
/// each may cover only some cases.
fn is_proven(candidate: &Candidate, results: &[&TestResult]) -> bool {
    let is_same_image = |result: &TestResult| {
        result.fingerprint.is_some() && result.fingerprint == candidate.fingerprint
    };
    // A failure without a fingerprint may be of this image.
    let may_have_failed = |result: &&TestResult| {
        (is_same_image(result) || result.fingerprint.is_none())
            && result.was_started
            && !has_passed(result)
    };
    if results.iter().any(may_have_failed) {
        return false;
    }
    let mut passes = results
        .iter()
        .filter(|result| is_same_image(result) && has_passed(result) && !result.is_eased);
    let Some(cases) = &candidate.known else {
        return passes.any(|result| !result.is_partial);
    };
    let passed: HashSet<_> = passes
        .flat_map(|result| &result.cases)
        .map(|case| (&*case.suite, parent_name(&case.name)))
        .collect();
    cases.iter().all(|(suite, case)| {
        passed.contains(&(suite, case)) || !candidate.chosen.contains(suite, case)
    })
}

impl Selection {
    pub fn drop_unchanged(&mut self, earlier: &[TestResult]) {
        let mut by_test: HashMap<_, Vec<_>> = HashMap::new();
        for result in earlier {
            by_test.entry(&result.id).or_default().push(result);
        }
        let mut unchanged = 0;
        for candidate in self.candidates.iter_mut().filter(|test| test.is_chosen()) {
            let results = by_test.get(&candidate.id).map_or(&[][..], Vec::as_slice);
            match candidate.build {
                Build::Image if is_proven(candidate, results) => unchanged += 1,
                Build::BuildOnly | Build::Skipped => {}
                Build::Image | Build::Script | Build::Failed => continue,
            }
            candidate.narrow(&CaseSet::none());
        }
        self.notes.push(format!(
            "{} passed before with the same bytes and settings",
            counted(unchanged, "image")
        ));
    }
}
