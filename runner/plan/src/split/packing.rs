//! Puts work on lanes, the longest first, and each on the lane with the lightest load.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::{Layout, Work};
use crate::estimate::Micros;

/// A case that takes over 1/`HEAVY` of its test's time is placed before the others.
const HEAVY: Micros = 50;
/// The most exchanges that are tried.
/// With a time limit instead, plans would differ from run to run.
const EXCHANGES_WEIGHED: usize = 2_000_000;

#[derive(Clone, Debug)]
pub struct Piece {
    /// A position in the list of work.
    pub work: usize,
    /// Indices into that work's cases. None means all of them.
    pub cases: Option<Vec<usize>>,
    pub cost: Micros,
}

#[derive(Debug)]
pub struct Packing {
    pub lanes: Vec<Vec<Piece>>,
    pub loads: Vec<Micros>,
}

/// The lightest lane first; among equals, the one that its pool lists first.
type Queue = BinaryHeap<Reverse<(Micros, usize, usize)>>;

pub struct Packer<'a> {
    layout: &'a Layout,
    work: &'a [Work],
    /// The index and total time of each item of work. Work that fits the fewest lanes comes first.
    order: Vec<(usize, Micros)>,
}

impl Packing {
    pub fn longest(&self) -> Micros {
        self.loads.iter().copied().max().unwrap_or(0)
    }

    fn put(&mut self, lane: usize, piece: Piece) {
        self.loads[lane] += piece.cost;
        self.lanes[lane].push(piece);
    }

    fn take(&mut self, lane: usize, at: usize) -> Piece {
        self.loads[lane] -= self.lanes[lane][at].cost;
        self.lanes[lane].remove(at)
    }
}

impl<'a> Packer<'a> {
    pub fn new(layout: &'a Layout, work: &'a [Work]) -> Self {
        let mut order = Vec::from_iter(work.iter().map(Work::total).enumerate());
        order.sort_by_key(|(at, total)| {
            let pool = work[*at].pool;
            (layout.pools[pool].len(), pool, Reverse(*total))
        });
        Self {
            layout,
            work,
            order,
        }
    }

    /// Splits any work that would take a lane past `limit`. Returns None if it still does not fit.
    pub fn pack(&self, limit: Micros) -> Option<Packing> {
        let count = self.layout.job_of_lane.len();
        let mut packing = Packing {
            lanes: vec![Vec::new(); count],
            loads: vec![0; count],
        };
        let pool_of = |(work, _): &(usize, Micros)| self.work[*work].pool;
        for alike in self.order.chunk_by(|a, b| pool_of(a) == pool_of(b)) {
            let lanes = self.layout.pools[pool_of(&alike[0])].iter().enumerate();
            let mut queue = Queue::from_iter(
                lanes.map(|(rank, lane)| Reverse((packing.loads[*lane], rank, *lane))),
            );
            for &(work, cost) in alike {
                let Reverse((load, rank, lane)) = *queue.peek()?;
                if load + cost <= limit {
                    *queue.peek_mut()? = Reverse((load + cost, rank, lane));
                    packing.put(
                        lane,
                        Piece {
                            work,
                            cases: None,
                            cost,
                        },
                    );
                } else {
                    self.pour(work, limit, &mut queue, &mut packing)?;
                }
            }
        }
        Some(packing)
    }

    /// Spreads one test's cases over lanes, filling each up to `limit`, with at most one lane per
    /// job. Adjacent cases stay together where they can, since they share a setup.
    fn pour(
        &self,
        at: usize,
        limit: Micros,
        queue: &mut Queue,
        packing: &mut Packing,
    ) -> Option<()> {
        let work = &self.work[at];
        let (heavy, most_parts) = (work.total() / HEAVY, work.most_parts());
        let mut left = Vec::from_iter(0..work.cases.len());
        left.sort_by_key(|case| Reverse(work.cases[*case].max(heavy)));
        let (mut left, mut jobs, mut visited) = (VecDeque::from(left), Vec::new(), Vec::new());
        while !left.is_empty() {
            let Reverse((load, rank, lane)) = queue.pop().filter(|_| jobs.len() < most_parts)?;
            let job = self.layout.job_of_lane[lane];
            let (mut cases, mut passed_over, mut cost) = (Vec::new(), Vec::new(), work.start);
            let has_a_part = jobs.contains(&job);
            while !has_a_part
                && passed_over.len() <= HEAVY as usize
                && let Some(case) = left.pop_front()
            {
                if load + cost + work.cases[case] <= limit {
                    cost += work.cases[case];
                    cases.push(case);
                } else {
                    passed_over.push(case);
                }
            }
            passed_over
                .into_iter()
                .rev()
                .for_each(|case| left.push_front(case));
            if !cases.is_empty() {
                jobs.push(job);
                packing.put(
                    lane,
                    Piece {
                        work: at,
                        cases: Some(cases),
                        cost,
                    },
                );
            }
            visited.push(Reverse((packing.loads[lane], rank, lane)));
        }
        queue.extend(visited);
        Some(())
    }

    /// Moves and swaps whole tests for as long as that shortens the longest lane.
    pub fn evened(&self, mut packing: Packing) -> Packing {
        let mut budget = EXCHANGES_WEIGHED;
        while let Some((longest, given, lane, taken)) = self.exchange(&packing, &mut budget) {
            let given = packing.take(longest, given);
            if let Some(taken) = taken.map(|at| packing.take(lane, at)) {
                packing.put(longest, taken);
            }
            packing.put(lane, given);
        }
        packing
    }

    /// Finds a move or a swap that shortens the longest lane. Returns that lane, the piece that it
    /// gives up, the other lane, and the piece that comes back, if any.
    fn exchange(
        &self,
        packing: &Packing,
        budget: &mut usize,
    ) -> Option<(usize, usize, usize, Option<usize>)> {
        let mut lanes = Vec::from_iter(0..packing.loads.len());
        lanes.sort_by_key(|lane| packing.loads[*lane]);
        let (&longest, others) = lanes.split_last()?;
        let may_go =
            |piece: &Piece, lane| self.layout.pools[self.work[piece.work].pool].contains(&lane);
        for &lane in others {
            let gap = packing.loads[longest] - packing.loads[lane];
            let (ours, theirs) = (&packing.lanes[longest], &packing.lanes[lane]);
            *budget = budget.checked_sub((ours.len() + 1) * (theirs.len() + 1))?;
            let theirs = theirs
                .iter()
                .enumerate()
                .filter(|(_, piece)| may_go(piece, longest));
            let returns = Vec::from_iter(
                theirs
                    .map(|(at, piece)| (Some(at), piece.cost))
                    .chain([(None, 0)]),
            );
            let ours = ours
                .iter()
                .enumerate()
                .filter(|(_, piece)| may_go(piece, lane));
            let exchanges = ours.flat_map(|(given, piece)| {
                returns.iter().filter_map(move |(taken, cost)| {
                    let moved = piece.cost.checked_sub(*cost)?;
                    Some((moved.min(gap.checked_sub(moved)?), given, *taken))
                })
            });
            if let Some((1.., given, taken)) = exchanges.max() {
                return Some((longest, given, lane, taken));
            }
        }
        None
    }
}
