//! Chooses tests in steps, each of which narrows the candidates' sets of cases.
//!
//! When in doubt, a step keeps the test. For example, a failed build stays chosen, because it may
//! have held the cases that were asked for.

use std::collections::HashMap;

use ztest_core::catalog::CaseSet;
use ztest_core::error::{Error, ErrorKind};
use ztest_core::id::TestId;
use ztest_core::record::Unsettled;

use super::candidate::{Candidate, Venue};
use super::patterns::CaseName;
use super::{Filter, Shard};

pub struct Selection {
    /// All candidates, sorted by their identity. One that is left out has no chosen case.
    pub candidates: Vec<Candidate>,
    /// Notes from the steps, for the summary.
    pub notes: Vec<String>,
}

impl Selection {
    pub fn of(mut candidates: Vec<Candidate>) -> Self {
        candidates.sort_by(|a, b| a.id.cmp(&b.id));
        Self {
            candidates,
            notes: Vec::new(),
        }
    }

    pub fn chosen(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|test| test.is_chosen())
    }

    pub fn chosen_cases(&self) -> HashMap<TestId, CaseSet> {
        let cases = |test: &Candidate| (test.id.clone(), test.chosen.clone());
        self.chosen().map(cases).collect()
    }

    /// Returns a note for each pattern that matches no case. Fails if nothing is left.
    pub fn filter(&mut self, filter: &Filter) -> Result<Vec<String>, Error> {
        for candidate in self.candidates.iter_mut().filter(|test| test.has_image()) {
            apply_filter(candidate, filter);
        }
        let names: Vec<_> = self.candidates.iter().flat_map(Candidate::names).collect();
        if self.chosen().next().is_none() {
            return Err(no_match(filter, &names));
        }
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let unmatched = filter.unmatched(&names).into_iter();
        Ok(unmatched
            .map(|pattern| format!("`{pattern}` matches no case"))
            .collect())
    }

    /// Keeps what did not pass in an earlier run.
    pub fn rerun(&mut self, unsettled: &Unsettled) {
        for candidate in &mut self.candidates {
            candidate.narrow(&unsettled.cases_of(&candidate.id));
        }
    }

    /// Keeps one shard. All cases are counted, chosen or not, so the other steps
    /// cannot move a case to another shard.
    pub fn shard(&mut self, shard: Shard) {
        let size = |test: &Candidate| match &test.known {
            Some(cases) if test.can_select => cases.len(),
            _ => 1,
        };
        let total = self.candidates.iter().map(size).sum();
        let mut first = 0;
        for candidate in &mut self.candidates {
            let cases = match &candidate.known {
                Some(cases) if candidate.can_select => {
                    let positions = cases.iter().zip(first..);
                    let held = positions.filter(|(_, at)| shard.holds(*at, total));
                    held.map(|(case, _)| case).collect()
                }
                _ if shard.holds(first, total) => CaseSet::All,
                _ => CaseSet::none(),
            };
            first += size(candidate);
            candidate.narrow(&cases);
        }
    }
}

fn apply_filter(candidate: &mut Candidate, filter: &Filter) {
    let names = candidate.names();
    let matching: Vec<_> = names.iter().filter(|name| filter.matches(name)).collect();
    let obstacle = if names.is_empty() {
        "neither its symbols nor `-list` name its cases"
    } else if matching.len() == names.len() {
        return;
    } else if matching.is_empty() || candidate.can_select {
        let cases = matching.iter().map(|name| (name.suite, name.case));
        return candidate.narrow(&cases.collect());
    } else if candidate.venue == Venue::Board {
        "choosing cases needs a probe and a chip that probe-rs knows (see --probe and --chip), and an Arm or RISC-V image that is built without CONFIG_LTO"
    } else if candidate.venue == Venue::Qemu {
        "choosing cases needs an Arm, RISC-V or 32-bit x86 image that is built without CONFIG_LTO"
    } else {
        "it can only run all of its cases"
    };
    candidate.refusal = Some(
        Error::new(
            ErrorKind::Unsupported,
            format!("{} cannot be filtered: {obstacle}", candidate.id.label()),
        )
        .with_hint("run it without a filter"),
    );
}

fn no_match(filter: &Filter, names: &[CaseName]) -> Error {
    let text = filter.text();
    let hint = match names.iter().find(|name| name.case == text) {
        Some(CaseName { suite, case, .. }) => {
            format!("a name alone is a suite; the case is `{suite}.{case}`")
        }
        None => "`ztest-runner list` shows the cases".to_owned(),
    };
    Error::new(
        ErrorKind::NoTests,
        format!("the filter `{text}` matches no case"),
    )
    .with_hint(hint)
}
