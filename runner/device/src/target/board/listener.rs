//! Listens on a board's ports while it is flashed and started, and finds the console among them.

use std::future::{pending, poll_fn};
use std::task::Poll;
use std::time::Duration;

use tokio::time::{Instant, timeout, timeout_at};
use ztest_core::error::Error;

use super::early_output::EarlyOutput;
use crate::bench::board::Board;
use crate::bench::console::Line;

/// Another core may print its banner first, on another port. The test's own follows within this time.
const OTHER_CORE_LEAD: Duration = Duration::from_millis(500);

/// A port that may be the console.
pub struct Candidate<'a> {
    /// None for RTT.
    pub line: Option<Line<'a>>,
    pub early: EarlyOutput,
}

pub struct Listener<'a> {
    /// Never empty.
    candidates: Vec<Candidate<'a>>,
    /// False while the ports have to stay closed.
    is_listening: bool,
    /// While this is set, what is read was printed at some time since then.
    backlog_since: Option<Instant>,
}

impl<'a> Listener<'a> {
    pub fn new(board: &'a Board, is_rtt: bool, early: EarlyOutput) -> Self {
        let lines: Vec<_> = if is_rtt {
            vec![None]
        } else {
            let ports = board.ports();
            ports.map(|port| Some(Line::new(board, port))).collect()
        };
        let candidate = |line| Candidate {
            line,
            early: early.clone(),
        };
        Self {
            candidates: lines.into_iter().map(candidate).collect(),
            is_listening: false,
            backlog_since: None,
        }
    }

    fn lines(&mut self) -> impl Iterator<Item = &mut Line<'a>> {
        let candidates = self.candidates.iter_mut();
        candidates.filter_map(|candidate| candidate.line.as_mut())
    }

    pub fn for_each_port(&mut self, change: impl Fn(&mut EarlyOutput)) {
        for candidate in &mut self.candidates {
            change(&mut candidate.early);
        }
    }

    pub fn any_port(&self, holds: impl Fn(&EarlyOutput) -> bool) -> bool {
        let mut candidates = self.candidates.iter();
        candidates.any(|candidate| holds(&candidate.early))
    }

    /// Fails only if no port opens. Once one has, the others are not waited for.
    pub async fn open(&mut self, mut patience: Duration) -> Result<(), Error> {
        self.is_listening = true;
        let mut opened = Vec::new();
        for line in self.lines() {
            line.expect_return();
            let result = line.open(patience).await;
            if result.is_ok() {
                patience = Duration::ZERO;
            }
            opened.push(result);
        }
        let best = opened.into_iter().reduce(|first, next| match next {
            Ok(()) => Ok(()),
            Err(_) => first,
        });
        best.unwrap_or(Ok(()))
    }

    pub fn close(&mut self) {
        self.is_listening = false;
        self.lines().for_each(Line::close);
    }

    /// Reads what an adapter has kept since `closed`, while its port was not open.
    pub async fn read_backlog(&mut self, closed: Instant) {
        let Some(passed_on) = self.lines().map(|line| line.backlog_ends()).max() else {
            return;
        };
        self.backlog_since = Some(closed);
        let _ = timeout_at(passed_on, self.until(|_| false)).await;
        self.backlog_since = None;
    }

    pub fn hold_in_reset(&mut self, held: bool) {
        if let Some(line) = self.lines().next() {
            line.hold_in_reset(held);
        }
    }

    /// Keeps reading meanwhile: a port's buffer is small, and a full one may stall the firmware.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        tokio::select! {
            biased;
            done = work => done,
            () = self.until(|_| false) => unreachable!("nothing is enough"),
        }
    }

    /// Reads until one port has shown enough. A port that fails is passed over, and its failure
    /// shows again at its next use.
    pub async fn until(&mut self, is_enough: impl Fn(&EarlyOutput) -> bool) {
        let (is_listening, backlog_since) = (self.is_listening, self.backlog_since);
        let is_enough = &is_enough;
        let mut readers: Vec<_> = (self.candidates.iter_mut())
            .map(|Candidate { line, early }| {
                Box::pin(async move {
                    while !is_enough(early) {
                        let (Some(line), true) = (line.as_mut(), is_listening) else {
                            return pending().await;
                        };
                        let Ok(bytes) = line.read().await else {
                            return pending().await;
                        };
                        early.push(bytes, backlog_since.unwrap_or_else(Instant::now));
                        tokio::task::coop::consume_budget().await;
                    }
                })
            })
            .collect();
        poll_fn(|context| {
            let mut readers = readers.iter_mut();
            if readers.any(|reader| reader.as_mut().poll(context).is_ready()) {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
    }

    /// Drops all that the board has printed. False if every port goes on printing.
    pub async fn drain(&mut self) -> Result<bool, Error> {
        // The firmware itself may be what serves the port, so it need not be there yet.
        let _ = self.open(Duration::ZERO).await;
        let mut are_quiet = Vec::new();
        for Candidate { line, early } in &mut self.candidates {
            are_quiet.push(match line {
                Some(line) => line.drain().await,
                None => Ok(true),
            });
            early.clear();
        }
        if !are_quiet.iter().any(|quiet| matches!(quiet, Ok(true))) {
            return are_quiet.swap_remove(0);
        }
        // A port that prints on is fed by something other than the core that is stopped.
        for (candidate, quiet) in self.candidates.iter_mut().zip(are_quiet) {
            if !matches!(quiet, Ok(true)) {
                candidate.early.await_next_boot();
            }
        }
        Ok(true)
    }

    /// The port that shows the image's first suite, else the one that says most after a banner.
    /// If none shows a beginning by `limit`, it is the one that has said most.
    pub async fn into_console(mut self, limit: Instant) -> Candidate<'a> {
        if self.candidates.len() > 1 {
            let begun = timeout_at(limit, self.until(EarlyOutput::has_begun)).await;
            if begun.is_ok() {
                let _ = timeout(OTHER_CORE_LEAD, self.until(EarlyOutput::has_first_suite)).await;
            }
        }
        let merit = |Candidate { early, .. }: &Candidate| {
            let said = early.withheld().len();
            (early.has_first_suite(), early.has_begun(), said)
        };
        // Of equals, the first is taken.
        let best = self.candidates.into_iter().rev().max_by_key(merit);
        best.expect("there is always a candidate")
    }
}
