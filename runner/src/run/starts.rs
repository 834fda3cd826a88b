//! Starts an image as often as its cases need.

use std::sync::Arc;

use tokio::time::Instant;

use super::Context;
use super::resume::Attempt;
use super::tap::Tap;
use super::watch::Deadline;
use crate::catalog::Catalog;
use crate::judge::{Expectations, Verdict};
use crate::plan::Job;
use crate::record::{CaseResult, Failure, FailureKind};

/// One start of an image.
pub struct Start {
    /// Empty when the image's cases are not known. A target may narrow it to what it can ask for at once.
    pub cases: Arc<Catalog>,
    pub deadline: Deadline,
    pub is_first: bool,
}

impl Start {
    pub fn expectations(&self, job: &Job, context: &Context) -> Result<Expectations, Failure> {
        let selected = job.image.cases.as_ref().map(|_| self.cases.clone());
        Ok(Expectations {
            selected,
            ..job.image.expectations(&context.options.judging)?
        })
    }
}

/// An error of the first start is returned as such, since the image then never ran.
pub async fn run_starts(
    job: &Job,
    tap: &mut Tap<'_>,
    context: &Context,
    mut run_one: impl AsyncFnMut(&mut Start, &mut Tap<'_>) -> Result<Verdict, Failure>,
) -> Result<Vec<CaseResult>, Failure> {
    let mut attempt = Attempt::new(
        job.cases().cloned().unwrap_or_default(),
        job.image.is_quiet(),
    );
    let mut start = Start {
        cases: Arc::new(attempt.next_cases()),
        deadline: context.deadline(&job.image),
        is_first: true,
    };
    loop {
        let verdict = match run_one(&mut start, tap).await {
            Err(failure) if !start.is_first => Verdict {
                cases: vec![CaseResult::of_run(failure)],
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
        let could_go_on = attempt.add(&start.cases, verdict) && job.can_select && !is_bench_broken;
        if let Some(reason) = context.stop.reason() {
            return Ok(attempt.finish(reason.why_not_run()));
        }
        // Without a failure to show for it, the next start has to meet the deadline itself.
        if !could_go_on || has_failed && start.deadline.at <= Instant::now() {
            return Ok(attempt.finish("the image stopped before this case"));
        }
        tap.copy(b"\n[ztest-runner: starting the image again for the remaining cases]\n");
        (start.cases, start.is_first) = (Arc::new(attempt.next_cases()), false);
    }
}
