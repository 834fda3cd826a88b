//! Runs one test under QEMU.

use ztest_core::error::Error;
use ztest_core::record::{Attempt, CaseResult};
use ztest_device::debug::{Selector, explain};
use ztest_device::target::qemu::Qemu;
use ztest_zephyr::qemu::Launch;

use super::Context;
use super::starts::run_starts;
use super::tap::Tap;
use super::watch::watch;
use crate::run::Test;

pub async fn run(
    test: &Test,
    launch: &Launch,
    attempt: &mut Attempt,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Result<Vec<CaseResult>, Error> {
    let image = &test.image;
    let run_once = async |start: &mut super::starts::Start, tap: &mut Tap<'_>| {
        let (selector, expectations) = (
            Selector::new(image, &start.cases)?,
            start.expectations(test, context)?,
        );
        attempt.used_breakpoints |= selector.is_some();
        let mut qemu = Qemu::start(image, launch, selector, &context.bench.settings.tool_dirs)?;
        let mut verdict = watch(&mut qemu, expectations, Some(start.deadline), tap, context).await;
        if explain::has_timed_out(&verdict.cases) {
            explain::hang(&mut verdict.cases, &qemu.stacks().await, image);
        }
        Ok(verdict)
    };
    run_starts(test, tap, context, run_once).await
}
