//! `--shard`: one of several equal parts of the sorted cases.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};
use ztest_core::catalog::CaseSet;
use ztest_core::record::RecordedShard;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u32,
    count: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("a shard is written I/N, with I from 1 to N, such as 2/5")]
pub struct ShardError;

impl Shard {
    pub fn new(number: u32, count: u32) -> Result<Self, ShardError> {
        (1..=count)
            .contains(&number)
            .then_some(Self { number, count })
            .ok_or(ShardError)
    }

    pub fn count(self) -> usize {
        self.count as usize
    }

    /// Counting from 0.
    pub fn position(self) -> usize {
        self.number as usize - 1
    }

    /// `tests` are the platform, the scenario and the chosen cases of every test, in all shards.
    /// Shards belong together only if they agree on these. Paths may differ between their machines.
    pub fn recorded<'a>(
        self,
        tests: impl Iterator<Item = (&'a str, &'a str, &'a CaseSet)>,
    ) -> RecordedShard {
        let describe = |(platform, scenario, chosen): (&str, &str, &CaseSet)| {
            let mut text = format!("{platform}\t{scenario}\n");
            if let CaseSet::Only(cases) = chosen {
                text.push_str("only\n");
                text.extend(
                    cases
                        .iter()
                        .flat_map(|(suite, case)| [suite, ".", case, "\n"]),
                );
            }
            text
        };
        let mut names: Vec<_> = tests.map(describe).collect();
        names.sort();
        RecordedShard {
            number: self.number as usize,
            count: self.count(),
            split: format!("{:.16x}", Sha256::digest(names.concat())),
            idle: Vec::new(),
        }
    }

    /// Each shard is a contiguous range, so that it needs few images and few suite setups.
    pub fn holds(self, position: usize, total: usize) -> bool {
        position as u64 * u64::from(self.count) / total as u64 == u64::from(self.number - 1)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        write!(to, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Self, ShardError> {
        let number = |text: &str| text.trim().parse().map_err(|_| ShardError);
        let (index, count) = text.split_once('/').ok_or(ShardError)?;
        Self::new(number(index)?, number(count)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn shards_hold_each_case_once_and_differ_by_at_most_one(total in 1..200usize, count in 1..40u32) {
            let part = |number| (0..total).filter(move |&at| Shard::new(number, count).unwrap().holds(at, total));
            assert_eq!((1..=count).flat_map(part).collect::<Vec<_>>(), (0..total).collect::<Vec<_>>());
            let sizes: Vec<_> = (1..=count).map(|number| part(number).count()).collect();
            assert!(sizes.iter().max().unwrap() - sizes.iter().min().unwrap() <= 1);
        }
    }
}
