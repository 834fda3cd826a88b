//! Runs one job under QEMU.

use super::Context;
use super::starts::run_starts;
use super::tap::Tap;
use super::watch::watch;
use crate::debug::{Selector, explain};
use crate::plan::Job;
use crate::record::{CaseResult, Failure, ImageResult};
use crate::target::qemu::{Launch, Qemu};

pub async fn run(
    job: &Job,
    launch: &Launch,
    result: &mut ImageResult,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Result<Vec<CaseResult>, Failure> {
    let image = &job.image;
    let run_once = async |start: &mut super::starts::Start, tap: &mut Tap<'_>| {
        let (selector, expectations) = (
            Selector::new(image, &start.cases)?,
            start.expectations(job, context)?,
        );
        result.used_breakpoints |= selector.is_some();
        let mut qemu = Qemu::start(image, launch, selector, &context.bench.settings.tool_dirs)?;
        let mut verdict = watch(&mut qemu, expectations, Some(start.deadline), tap, context).await;
        if explain::has_timed_out(&verdict.cases) {
            explain::hang(&mut verdict.cases, &qemu.stacks().await, image);
        }
        Ok(verdict)
    };
    run_starts(job, tap, context, run_once).await
}
