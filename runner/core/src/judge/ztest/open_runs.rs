//! Holds the cases that have started, until their results are certain.
//!
//! A `START` or result line inside an open case may be that case's own output. It may also be real,
//! if the open case's result was lost. If the open case's result does come, the lines in between
//! were its output.

use std::time::Duration;

use super::ledger::Run;
use crate::judge::marker::Outcome;
use crate::judge::output::{CapturedOutput, same_shape};

/// After this many runs, the oldest one's result is taken as lost.
const MAX_HELD: usize = 64;

#[derive(Default)]
pub struct OpenRuns {
    runs: Vec<Run>,
}

impl OpenRuns {
    pub fn running(&self) -> Option<&Run> {
        self.runs.iter().rfind(|run| run.result.is_none())
    }

    pub fn running_mut(&mut self) -> Option<&mut Run> {
        self.runs.iter_mut().rfind(|run| run.result.is_none())
    }

    /// The case that began last, if it has no result, and when it began.
    pub fn newest(&self) -> Option<(&str, Duration)> {
        let run = self.runs.last().filter(|run| run.result.is_none())?;
        Some((&run.case, run.start.as_ref()?.0))
    }

    pub fn is_open(&self, case: &str) -> bool {
        self.position(case).is_some()
    }

    fn position(&self, case: &str) -> Option<usize> {
        self.runs
            .iter()
            .rposition(|run| run.result.is_none() && run.case == case)
    }

    /// Whether `prefix` looks like text that the running case printed, and not like a log prefix.
    pub fn seems_quoted(&self, prefix: &str) -> bool {
        self.running()
            .and_then(|run| run.start.as_ref())
            .is_some_and(|(_, own_prefix)| {
                prefix.ends_with(char::is_whitespace)
                    && prefix.contains(char::is_alphabetic)
                    && !same_shape(prefix, own_prefix)
            })
    }

    pub fn start(&mut self, case: &str, prefix: &str, now: Duration) {
        let start = Some((now, prefix.to_owned()));
        self.runs.push(Run {
            case: case.to_owned(),
            start,
            result: None,
            failure: None,
            output: CapturedOutput::default(),
        });
    }

    /// Records a result.
    /// If the case's `START` was lost, the output in `outside_case` is taken as its own.
    pub fn finish(
        &mut self,
        case: &str,
        result: (Outcome, Duration),
        outside_case: &mut CapturedOutput,
    ) {
        let Some(index) = self.position(case) else {
            let mut output = std::mem::take(outside_case);
            // The running case may be this same case under a corrupted name, so copy its checks.
            output.checks.extend(
                self.running()
                    .into_iter()
                    .flat_map(|run| run.output.checks.clone()),
            );
            self.runs.push(Run {
                case: case.to_owned(),
                start: None,
                result: Some(result),
                failure: None,
                output,
            });
            return;
        };
        for inner in self.runs.split_off(index + 1) {
            self.runs[index].output.absorb(inner.output);
        }
        self.runs[index].result = Some(result);
    }

    pub fn take_final(&mut self) -> Vec<Run> {
        let overdue = self.runs.len().saturating_sub(MAX_HELD);
        let finished = self.runs[overdue..]
            .iter()
            .take_while(|run| run.result.is_some())
            .count();
        self.runs.drain(..overdue + finished).collect()
    }

    pub fn take_running(&mut self) -> Option<Run> {
        let index = self.runs.iter().rposition(|run| run.result.is_none())?;
        Some(self.runs.remove(index))
    }

    pub fn take_all(&mut self) -> Vec<Run> {
        std::mem::take(&mut self.runs)
    }
}
