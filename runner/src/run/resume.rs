//! Keeps track of an image's cases over several starts, so that one crash does not hide the rest.

use indexmap::IndexMap;
use ztest_core::catalog::{Catalog, parent_name};
use ztest_core::id::{CaseId, Subject};
use ztest_core::judge::Verdict;
use ztest_core::record::{CaseResult, Status};

pub struct Remaining {
    pending: Catalog,
    results: IndexMap<CaseId, CaseResult>,
    /// The image prints no `START` lines, so the case that crashed is found by running each alone.
    is_quiet: bool,
    suspect_suite: Option<String>,
}

impl Remaining {
    pub fn new(selected: Catalog, is_quiet: bool) -> Self {
        Self {
            pending: selected,
            results: IndexMap::new(),
            is_quiet,
            suspect_suite: None,
        }
    }

    /// What the next start should run.
    pub fn next_cases(&self) -> Catalog {
        let suspect = self
            .suspect_suite
            .as_deref()
            .and_then(|suite| Some((suite, self.pending.cases_in(suite).next()?)));
        suspect.map_or_else(|| self.pending.clone(), |case| [case].into_iter().collect())
    }

    /// Records the verdict of a start that ran `batch`.
    /// Returns whether another start is worthwhile.
    pub fn add(&mut self, batch: &Catalog, verdict: Verdict) -> bool {
        let before = (self.pending.len(), self.suspect_suite.clone());
        for case in verdict.cases {
            let is_reached = !matches!(case.status, Status::NotRun { .. });
            if case.name == Subject::Suite {
                self.settle_suite(&case, batch, verdict.cut_short);
            } else if is_reached || !verdict.cut_short {
                self.pending.remove(&case.suite, parent_name(&case.name));
            }
            self.keep(case);
        }
        !self.pending.is_empty() && before != (self.pending.len(), self.suspect_suite.clone())
    }

    /// Handles an entry for a whole suite, which is either the result of all its cases or a crash.
    fn settle_suite(&mut self, entry: &CaseResult, batch: &Catalog, cut_short: bool) {
        if self.is_quiet
            && cut_short
            && entry.failure().is_some()
            && batch.count_in(&entry.suite) > 1
        {
            self.suspect_suite = Some(entry.suite.clone());
            return;
        }
        for case in batch.cases_in(&entry.suite) {
            self.pending.remove(&entry.suite, case);
        }
    }

    fn keep(&mut self, case: CaseResult) {
        let key = case.id();
        match (
            self.results
                .get_mut(&key)
                .map(|earlier| &mut earlier.status),
            &case.status,
        ) {
            (Some(Status::Failed(earlier)), Status::Failed(later))
                if earlier.message != later.message =>
            {
                *earlier = earlier.clone().with_detail(&later.message);
            }
            (Some(Status::Failed(_)), _) => {}
            _ => drop(self.results.insert(key, case)),
        }
    }

    pub fn finish(mut self, why_not_run: &str) -> Vec<CaseResult> {
        for (suite, case) in self.pending.iter() {
            let not_run = CaseResult::not_run(suite, case, why_not_run);
            self.results.entry(not_run.id()).or_insert(not_run);
        }
        self.results.into_values().collect()
    }
}
