//! Runs the edges that a graph's default targets need, several at once.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::thread;

use rustc_hash::FxHashMap;

use super::parse::{Edge, Graph};

pub struct Schedule<'a> {
    graph: &'a Graph,
    /// The needed edges, each with those that wait for it.
    dependents: FxHashMap<usize, Vec<usize>>,
    /// For each edge, how many others it waits for.
    waits: Vec<usize>,
    /// The inputs that no edge makes.
    pub sources: Vec<&'a str>,
}

struct Queue<E> {
    ready: VecDeque<usize>,
    waits: Vec<usize>,
    running: usize,
    error: Option<E>,
}

impl<'a> Schedule<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        let mut maker_of = FxHashMap::default();
        for (at, edge) in graph.edges.iter().enumerate() {
            maker_of.extend(edge.outputs.iter().map(|path| (path.as_str(), at)));
        }
        let mut schedule = Self {
            graph,
            dependents: FxHashMap::default(),
            waits: vec![0; graph.edges.len()],
            sources: Vec::new(),
        };
        let mut wanted: Vec<_> = graph.defaults.iter().map(|path| (path, None)).collect();
        while let Some((path, wanted_by)) = wanted.pop() {
            let Some(&maker) = maker_of.get(path.as_str()) else {
                schedule.sources.push(path);
                continue;
            };
            // CMake lets a phony edge name itself.
            if wanted_by == Some(maker) {
                continue;
            }
            let dependents = schedule.dependents.entry(maker).or_insert_with(|| {
                let inputs = graph.edges[maker].inputs.iter();
                wanted.extend(inputs.map(|path| (path, Some(maker))));
                Vec::new()
            });
            if let Some(dependent) = wanted_by {
                dependents.push(dependent);
                schedule.waits[dependent] += 1;
            }
        }
        schedule
    }

    pub fn edges(&self) -> impl Iterator<Item = &'a Edge> {
        self.dependents.keys().map(|&at| &self.graph.edges[at])
    }

    /// Stops at the first error. Returns false if edges are left because they wait for each other.
    pub fn run<E: Send>(
        &self,
        threads: usize,
        run_edge: impl Fn(&Edge) -> Result<(), E> + Sync,
    ) -> Result<bool, E> {
        let is_first = |at: &usize| self.dependents.contains_key(at) && self.waits[*at] == 0;
        let queue = Mutex::new(Queue {
            ready: (0..self.waits.len()).filter(is_first).collect(),
            waits: self.waits.clone(),
            running: 0,
            error: None,
        });
        let changed = Condvar::new();
        let work = || {
            let must_wait = |it: &mut Queue<E>| it.ready.is_empty() && it.running > 0;
            let mut state = queue.lock().unwrap();
            loop {
                state = changed.wait_while(state, must_wait).unwrap();
                let Some(at) = state.ready.pop_front().filter(|_| state.error.is_none()) else {
                    break;
                };
                state.running += 1;
                drop(state);
                let outcome = run_edge(&self.graph.edges[at]);
                state = queue.lock().unwrap();
                state.running -= 1;
                state.error = state.error.take().or(outcome.err());
                for &dependent in &self.dependents[&at] {
                    state.waits[dependent] -= 1;
                    if state.waits[dependent] == 0 {
                        state.ready.push_back(dependent);
                    }
                }
                changed.notify_all();
            }
        };
        thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
        let queue = queue.into_inner().unwrap();
        let is_done = queue.waits.iter().all(|&count| count == 0);
        queue.error.map_or(Ok(is_done), Err)
    }
}
