//! Recovers the name of a case whose `START` line was corrupted on the serial line.

use super::ZtestHarness;
use crate::catalog::parent_name;

/// The most bytes that may be lost, added or changed in a name.
const MAX_DAMAGE: usize = 2;

impl ZtestHarness {
    /// If the running case's name is not in the image, returns the one real name
    /// that is closest to it.
    pub(super) fn undamaged_name(&self) -> Option<String> {
        let case = &self.runs.running()?.case;
        let suite = self.open_suite.as_ref()?;
        if self.is_known_case(case) {
            return None;
        }
        let printed = parent_name(case);
        let log = self.ledger.suites.get(suite);
        let has_run = |name: &str| log.is_some_and(|log| log.cases.contains_key(name));
        let mut near: Vec<_> = (self.expect.selected.as_ref()?.cases_in(suite))
            .filter(|name| name.len().abs_diff(printed.len()) <= MAX_DAMAGE && !has_run(name))
            .map(|name| (strsim::levenshtein(name, printed), name))
            .filter(|(damage, _)| *damage <= MAX_DAMAGE)
            .collect();
        near.sort_unstable();
        let (least, name) = near.first()?;
        let is_alone = near.get(1).is_none_or(|(next, _)| next > least);
        is_alone.then(|| format!("{name}{}", &case[printed.len()..]))
    }
}
