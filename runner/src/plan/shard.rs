//! `--shard`: one of several equal parts of the sorted cases.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

use super::Job;
use crate::record::{Failure, RecordedShard};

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

    /// From the variables of a parallel job on Buildkite or GitLab.
    pub fn of_ci() -> Result<Option<Self>, Failure> {
        let services = [
            ("BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0),
            ("CI_NODE_INDEX", "CI_NODE_TOTAL", 1),
        ];
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let Some((index, count, first)) = services
            .into_iter()
            .find(|(index, ..)| variable(*index).is_some())
        else {
            return Ok(None);
        };
        let number = |name| variable(name)?.trim().parse::<u32>().ok();
        let shard = || Self::new(number(index)?.checked_add(1 - first)?, number(count)?).ok();
        shard().map(Some).ok_or(Failure::usage(format!(
            "{index}, which counts from {first}, and {count} do not name a job\nhint: give --shard I/N"
        )))
    }

    pub fn count(self) -> usize {
        self.count as usize
    }

    /// Counting from 0.
    pub fn position(self) -> usize {
        self.number as usize - 1
    }

    /// `jobs` are those of all shards.
    pub fn recorded(self, jobs: &[Job]) -> RecordedShard {
        let name = |job: &Job| format!("{}\t{}\n", job.image.board(), job.image.scenario);
        let mut names = Vec::from_iter(jobs.iter().map(name));
        names.sort();
        RecordedShard {
            number: self.number as usize,
            count: self.count(),
            split: format!("{:.16x}", Sha256::digest(names.concat())),
        }
    }

    /// Neighbours stay together, so that a shard needs few images and few setups.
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
