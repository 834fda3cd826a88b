//! Starts an image as often as its cases need.

use std::sync::Arc;

use tokio::time::Instant;
use ztest_core::catalog::Catalog;
use ztest_core::error::Error;
use ztest_core::judge::{Expectations, Verdict};
use ztest_core::record::{CaseResult, FailureKind};

use super::Context;
use super::resume::Remaining;
use super::tap::Tap;
use super::watch::Deadline;
use crate::run::Test;

/// One start of an image.
pub struct Start {
    /// The cases to run.
    /// Empty if they are not known. A target may reduce them to what one start can select.
    pub cases: Arc<Catalog>,
    pub deadline: Deadline,
    pub is_first: bool,
}

impl Start {
    pub fn expectations(&self, test: &Test, context: &Context) -> Result<Expectations, Error> {
        let selected = test.image.cases.as_ref().map(|_| self.cases.clone());
        Ok(Expectations {
            selected,
            ..test.image.expectations(&context.options.judging)?
        })
    }
}

/// Returns an error only from the first start, when the image never ran.
/// Later errors become results.
pub async fn run_starts(
    test: &Test,
    tap: &mut Tap<'_>,
    context: &Context,
    mut run_one: impl AsyncFnMut(&mut Start, &mut Tap<'_>) -> Result<Verdict, Error>,
) -> Result<Vec<CaseResult>, Error> {
    let mut remaining = Remaining::new(
        test.cases().cloned().unwrap_or_default(),
        test.image.is_quiet(),
    );
    let mut start = Start {
        cases: Arc::new(remaining.next_cases()),
        deadline: context.deadline(&test.image),
        is_first: true,
    };
    loop {
        let verdict = match run_one(&mut start, tap).await {
            Err(failure) if !start.is_first => Verdict {
                cases: vec![CaseResult::of_run(failure.into())],
                cut_short: true,
            },
            ran => ran?,
        };
        let has_failed = verdict.cases.iter().any(|case| case.failure().is_some());
        if has_failed && context.fails_at_once() {
            context.stop.fail_fast();
        }
        let is_bench_broken = (verdict.cases.iter().filter_map(CaseResult::failure))
            .any(|failure| failure.kind == FailureKind::Bench);
        let could_go_on =
            remaining.add(&start.cases, verdict) && test.can_select && !is_bench_broken;
        if let Some(reason) = context.stop.reason() {
            return Ok(remaining.finish(reason.why_not_run()));
        }
        // If time is up but nothing has failed, start again so that the timeout is reported.
        if !could_go_on || has_failed && start.deadline.at <= Instant::now() {
            return Ok(remaining.finish("the image stopped before this case"));
        }
        tap.copy(b"\n[ztest-runner: starting the image again for the remaining cases]\n");
        (start.cases, start.is_first) = (Arc::new(remaining.next_cases()), false);
    }
}
