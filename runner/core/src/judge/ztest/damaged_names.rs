//! Finds the case that is meant by a `START` line which the wire damaged.

use super::ZtestHarness;
use crate::catalog::parent_name;

/// Bytes lost, added or changed.
const MAX_DAMAGE: usize = 2;

impl ZtestHarness {
    /// The real name of the running case, if the image has none of that name and only one that is near.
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
