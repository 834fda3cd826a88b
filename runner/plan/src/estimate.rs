//! Estimates how long each candidate takes, from its own history or from that of similar tests.

use std::collections::HashMap;

use ztest_core::record::{Status, TestResult};

use super::candidate::{Candidate, Venue};
use super::history::History;
use super::names::{ResultName, TestIndex};

/// Times are integers, so that a sum does not depend on the order of its terms.
pub type Micros = u64;

const MILLISECOND: Micros = 1000;
const SECOND: Micros = 1000 * MILLISECOND;
/// Keeps every sum far from overflowing.
const MAX_SAMPLE: Micros = 7 * 24 * 3600 * SECOND;
const GUESS_FOR_A_CASE: Micros = 100 * MILLISECOND;
const GUESS_FOR_A_TEST: Micros = 5 * SECOND;

#[derive(Clone, Debug, Default)]
pub struct Estimate {
    /// The time to flash and boot. Each job that runs a part of the test spends it.
    pub start: Micros,
    /// The time of each case, in catalog order.
    /// If the cases are not known, one time covers them all.
    pub cases: Vec<Micros>,
    pub has_history: bool,
}

fn guess_for_a_start(venue: Venue) -> Micros {
    match venue {
        Venue::Nowhere => 0,
        Venue::Host => 10 * MILLISECOND,
        Venue::Qemu | Venue::Bazel => 100 * MILLISECOND,
        Venue::Board => 10 * SECOND,
    }
}

/// Whether a sample is wall time, and whether it is from a pass.
/// Only the best-ranked samples are used.
type Rank = (bool, bool);

#[derive(Default)]
struct Samples(Vec<(Rank, Micros)>);

impl Samples {
    /// The median of the samples that have the highest rank.
    fn median(&mut self) -> Option<Micros> {
        self.0.sort_unstable();
        let best = self.0.chunk_by(|a, b| a.0 == b.0).next_back()?;
        Some(best[best.len() / 2].1)
    }
}

#[derive(Default)]
struct Observed {
    starts: Samples,
    /// By suite and name, without the `test_` that twister drops.
    cases: HashMap<(String, String), Samples>,
}

fn short(case: &str) -> &str {
    case.strip_prefix("test_").unwrap_or(case)
}

fn micros(duration: std::time::Duration) -> Micros {
    duration.as_micros().min(MAX_SAMPLE.into()) as Micros
}

/// Scales the times in `cases` so that, with the start, they add up to the test's wall time.
/// Returns the time of the start, or None if flashing was skipped.
fn fit_to_wall_time(result: &TestResult, venue: Venue, cases: &mut [Micros]) -> Option<Micros> {
    let (waiting, flashing) = (result.bench.as_ref()).map_or((0, 0), |bench| {
        (micros(bench.lock_wait), micros(bench.flash))
    });
    let wall = micros(result.duration).saturating_sub(waiting);
    let (sum, count) = (cases.iter().sum::<Micros>(), cases.len() as Micros);
    let least = match flashing {
        0 if venue == Venue::Board => 0,
        0 => guess_for_a_start(venue).min(wall / 2),
        flashing => flashing.min(wall),
    };
    // A simulator's clock may stand still while a case computes, so its cases get
    // the unexplained time.
    let start = match venue {
        Venue::Board => wall.saturating_sub(sum).max(least),
        _ => least,
    };
    let body = wall - start;
    for case in cases {
        *case = match body.checked_sub(sum) {
            Some(unexplained) => *case + unexplained / count,
            None => (u128::from(*case) * u128::from(body) / u128::from(sum)) as Micros,
        };
    }
    let was_spared = result
        .bench
        .as_ref()
        .is_some_and(|bench| bench.flash_skipped);
    (!was_spared).then_some(start)
}

fn observe(candidates: &[Candidate], history: &History) -> Vec<Observed> {
    let index = TestIndex::new(candidates.iter().map(|test| &test.id));
    let mut observed = Vec::from_iter(candidates.iter().map(|_| Observed::default()));
    let timed = history.timed.iter().map(|result| (true, result));
    let results = timed.chain(history.summed.iter().map(|result| (false, result)));
    for (is_wall, result) in results.filter(|(_, result)| result.was_started) {
        let rank = (is_wall, result.failures().next().is_none());
        // The invocations of a parameterised case add up.
        let label = result.id.label();
        let mut totals: HashMap<_, Micros> = HashMap::new();
        for case in &result.cases {
            let name = ResultName {
                platform: result.id.platform(),
                test: &label,
                suite: &case.suite,
                case: &case.name,
            };
            if !matches!(case.status, Status::NotRun { .. })
                && let Some(found) = index.find(&name)
            {
                *totals.entry(found).or_default() += micros(case.duration);
            }
        }
        let (names, mut times): (Vec<_>, Vec<_>) = totals.into_iter().unzip();
        if let Some(test) = names.iter().map(|name| name.0).min().filter(|_| is_wall) {
            let start = fit_to_wall_time(result, candidates[test].venue, &mut times);
            observed[test]
                .starts
                .0
                .extend(start.map(|start| (rank, start)));
        }
        for ((test, suite, case), time) in names.into_iter().zip(times) {
            let samples = observed[test]
                .cases
                .entry((suite.to_owned(), short(case).to_owned()));
            samples.or_default().0.push((rank, time));
        }
    }
    observed
}

/// What history says of a candidate's start and of each of its cases.
fn measure(candidate: &Candidate, mut observed: Observed) -> (Option<Micros>, Vec<Option<Micros>>) {
    // Two files may spell one case differently.
    // Use only wall times if there are any, so that none counts twice.
    let is_timed = |samples: &Samples| samples.0.iter().any(|((is_wall, _), _)| *is_wall);
    if observed.cases.values().any(is_timed) {
        observed.cases.retain(|_, samples| is_timed(samples));
    }
    let medians: HashMap<_, _> = (observed.cases.iter_mut())
        .filter_map(|((suite, case), samples)| Some(((&**suite, &**case), samples.median()?)))
        .collect();
    let total = (!medians.is_empty()).then(|| medians.values().sum::<Micros>());
    let Some(cases) = &candidate.known else {
        return (observed.starts.median(), vec![total]);
    };
    let time_of = |(suite, case)| {
        let by_suite = |suite| medians.get(&(suite, short(case))).copied();
        by_suite(suite).or_else(|| by_suite(""))
    };
    let mut times = Vec::from_iter(cases.iter().map(time_of));
    if times.iter().all(Option::is_none) {
        let share = total.map(|total| total / times.len() as Micros);
        times.fill(share);
    }
    (observed.starts.median(), times)
}

/// Sums and counts of times, by kind and platform. None stands for all platforms of that kind.
#[derive(Default)]
struct Means<'a>(HashMap<(Venue, Option<&'a str>), (Micros, Micros)>);

impl<'a> Means<'a> {
    fn keys(of: &'a Candidate) -> [(Venue, Option<&'a str>); 2] {
        [(of.venue, Some(of.id.platform())), (of.venue, None)]
    }

    fn add(&mut self, of: &'a Candidate, times: &[Option<Micros>]) {
        for key in Self::keys(of) {
            let (sum, count) = self.0.entry(key).or_default();
            for time in times.iter().flatten() {
                (*sum, *count) = (sum.saturating_add(*time), *count + 1);
            }
        }
    }

    fn near(&self, candidate: &'a Candidate) -> Option<Micros> {
        Self::keys(candidate).iter().find_map(|key| {
            let (sum, count) = self.0.get(key)?;
            sum.checked_div(*count)
        })
    }
}

pub fn estimate(candidates: &[Candidate], history: &History) -> Vec<Estimate> {
    let observed = candidates.iter().zip(observe(candidates, history));
    let measured = Vec::from_iter(observed.map(|(test, seen)| (test, measure(test, seen))));
    let [mut starts, mut single_cases, mut whole_tests] = [(); 3].map(|()| Means::default());
    for (candidate, (start, times)) in &measured {
        starts.add(candidate, &[*start]);
        whole_tests.add(candidate, &[times.iter().copied().sum()]);
        if candidate.known.is_some() {
            single_cases.add(candidate, times);
        }
    }
    let has_any_history = measured
        .iter()
        .any(|(_, (_, times))| times.iter().any(Option::is_some));
    let mut estimates = Vec::new();
    for (candidate, (start, times)) in measured {
        if candidate.venue == Venue::Nowhere {
            estimates.push(Estimate {
                start: 0,
                cases: vec![0; times.len()],
                // This zero is exact, but it must not make a plan of guesses look
                // as if it had history.
                has_history: has_any_history,
            });
            continue;
        }
        let (sum, known) = (
            times.iter().flatten().sum::<Micros>(),
            times.iter().flatten().count(),
        );
        let guess = sum
            .checked_div(known as Micros)
            .unwrap_or_else(|| match candidate.known {
                Some(_) => single_cases.near(candidate).unwrap_or(GUESS_FOR_A_CASE),
                None => whole_tests.near(candidate).unwrap_or(GUESS_FOR_A_TEST),
            });
        estimates.push(Estimate {
            start: start
                .or(starts.near(candidate))
                .unwrap_or(guess_for_a_start(candidate.venue)),
            has_history: known * 2 >= times.len(),
            cases: times
                .into_iter()
                .map(|time| time.unwrap_or(guess))
                .collect(),
        });
    }
    estimates
}
