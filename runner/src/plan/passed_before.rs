//! `--changed-since`: which images earlier records show to have passed as they are now.

use std::collections::{HashMap, HashSet};

use super::Job;
use super::candidate::{Candidate, Kind, Wanted};
use crate::catalog::parent_name;
use crate::record::{CaseResult, ImageResult, Status};
use crate::text::counted;

/// A skip counts only if the firmware chose it, which takes a start.
fn has_passed(result: &ImageResult) -> bool {
    let is_clean = |case: &CaseResult| {
        matches!(case.status, Status::Passed | Status::Skipped { .. }) && !case.is_flaky()
    };
    result.was_started && !result.cases.is_empty() && result.cases.iter().all(is_clean)
}

/// `results` are of this very image. Several may have run a part each.
fn is_proven(candidate: &Candidate, results: &[&ImageResult]) -> bool {
    let has_failed = |result: &&ImageResult| result.was_started && !has_passed(result);
    if results.iter().any(has_failed) {
        return false;
    }
    let mut passes = results.iter().filter(|result| has_passed(result));
    let Some(cases) = &candidate.cases else {
        return passes.any(|result| !result.is_partial);
    };
    let passed: HashSet<_> = passes
        .flat_map(|result| &result.cases)
        .map(|case| (&*case.suite, parent_name(&case.name)))
        .collect();
    (cases.iter()).all(|case| passed.contains(&case) || !candidate.wanted.has(case.0, case.1))
}

/// `candidates` are those of `jobs`, with their fingerprints. Returns what is to be said about it.
pub fn drop_unchanged(
    candidates: &mut [Candidate],
    jobs: &[Job],
    results: &[ImageResult],
) -> String {
    let mut by_image: HashMap<_, Vec<_>> = HashMap::new();
    for result in results {
        if let Some(fingerprint) = &result.fingerprint {
            by_image
                .entry((&result.board, &result.scenario, fingerprint))
                .or_default()
                .push(result);
        }
    }
    let mut unchanged = 0;
    for (candidate, Job { image, .. }) in candidates.iter_mut().zip(jobs) {
        let is_only_built = match &image.foregone {
            Some(status) => !matches!(status, Status::Failed(_)),
            None => image.settings.is_build_only(),
        };
        // A script's bytes say nothing about the program that it starts.
        let is_script = image.elf.is_none() && candidate.kind == Kind::Program;
        let earlier = (candidate.fingerprint.as_ref()).and_then(|fingerprint| {
            by_image.get(&(&candidate.board, &candidate.name, fingerprint))
        });
        let is_unchanged = candidate.wanted != Wanted::Nothing
            && !is_script
            && earlier.is_some_and(|results| is_proven(candidate, results));
        unchanged += usize::from(is_unchanged);
        if is_unchanged || is_only_built {
            candidate.narrow(Wanted::Nothing);
        }
    }
    format!(
        "{} passed before with the same bytes and settings",
        counted(unchanged, "image")
    )
}
