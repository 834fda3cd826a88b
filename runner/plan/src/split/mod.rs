//! Divides work over jobs so that the longest job is short. The same inputs give the same result.

mod packing;

pub use self::packing::{Packing, Piece};
use super::estimate::Micros;

/// Splitting images must save at least this much, and at least 1/`NOTABLE` of the
/// longest job's time.
const LEAST_GAIN: Micros = 1_000_000;
const NOTABLE: Micros = 50;

/// The wanted cases of one test.
pub struct Work {
    pub start: Micros,
    pub cases: Vec<Micros>,
    pub can_split: bool,
    /// A position in [`Layout::pools`].
    pub pool: usize,
}

/// A lane runs one thing at a time: it is a core or a board.
#[derive(Default)]
pub struct Layout {
    pub job_of_lane: Vec<usize>,
    /// For each kind of work, the lanes that can take it. No pool is empty.
    pub pools: Vec<Vec<usize>>,
}

impl Work {
    fn total(&self) -> Micros {
        self.start + self.cases.iter().sum::<Micros>()
    }

    /// Limits the split, so that the parts together spend no longer on starting than on the cases.
    fn most_parts(&self) -> usize {
        let worth = (self.total() - self.start) / self.start.max(1);
        match self.can_split {
            true => (worth as usize).clamp(1, self.cases.len()),
            false => 1,
        }
    }
}

impl Layout {
    /// A lower bound on the longest lane of any packing.
    fn floor(&self, work: &[Work]) -> Micros {
        let mut totals = vec![0; self.pools.len()];
        work.iter()
            .for_each(|work| totals[work.pool] += work.total());
        let means = totals
            .iter()
            .zip(&self.pools)
            .map(|(total, lanes)| total / lanes.len() as Micros);
        means.max().unwrap_or(0)
    }

    /// Leaves images whole if that meets `target`, or if splitting them gains little.
    pub fn share(&self, work: &[Work], target: Option<Micros>) -> Packing {
        let packer = packing::Packer::new(self, work);
        let whole = packer.pack(Micros::MAX).expect("there is no limit");
        let gain = LEAST_GAIN.max(whole.longest() / NOTABLE);
        // A smaller gain is enough if it meets the target.
        let enough = whole
            .longest()
            .saturating_sub(gain)
            .max(target.unwrap_or(0));
        let mut too_short = self.floor(work);
        if whole.longest() <= target.unwrap_or(0)
            || enough < too_short
            || work.iter().all(|work| work.most_parts() == 1)
        {
            return packer.evened(whole);
        }
        let (whole, mut best) = (packer.evened(whole), packer.pack(enough));
        while let Some(longest) = best.as_ref().map(Packing::longest)
            && longest.saturating_sub(too_short) > longest / 500 + 1
        {
            let limit = too_short.midpoint(longest);
            match packer.pack(limit) {
                Some(shorter) => best = Some(shorter),
                None => too_short = limit,
            }
        }
        let pays = |split: &Packing| {
            split.longest() + gain <= whole.longest()
                || target
                    .is_some_and(|target| split.longest() <= target && whole.longest() > target)
        };
        best.filter(pays).unwrap_or(whole)
    }
}

/// The fewest jobs, up to `most`, that meet the target. If no count does, the fewest that are
/// nearly as fast as `most`. `longest` gives the longest job's time for a count.
pub fn fewest_jobs(most: usize, target: Micros, longest: impl Fn(usize) -> Micros) -> usize {
    let best = longest(most);
    let limit = if best <= target {
        target
    } else {
        best + best / NOTABLE
    };
    Vec::from_iter(1..most).partition_point(|count| longest(*count) > limit) + 1
}
