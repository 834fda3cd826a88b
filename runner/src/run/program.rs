//! Runs one job as a native program, starting it again for cases that it did not reach.

use std::ffi::OsString;
use std::sync::Arc;

use super::resume::Attempt;
use super::tap::Tap;
use super::watch::watch;
use super::{Context, Options};
use crate::catalog::Catalog;
use crate::image::Image;
use crate::judge::{Expectations, Verdict};
use crate::plan::Job;
use crate::record::{CaseResult, Failure, FailureKind};
use crate::target::native::{Program, arguments, host};

/// The arguments that a person has to repeat to get the same run.
pub fn user_arguments(image: &Image, options: &Options) -> Vec<OsString> {
    let seed = options
        .seed
        .filter(|_| arguments::takes_seed(image))
        .map(|seed| format!("-seed={seed}").into());
    seed.into_iter()
        .chain(options.program_arguments.iter().cloned())
        .collect()
}

pub async fn run(
    job: &Job,
    selected: Option<&Catalog>,
    tap: &mut Tap<'_>,
    context: &Context,
) -> Result<Vec<CaseResult>, Failure> {
    let image = &job.image;
    host::check(image)?;
    let deadline = context.deadline();
    let mut attempt = Attempt::new(selected.cloned().unwrap_or_default(), image.is_quiet());
    loop {
        let (batch, selection) = match &image.cases {
            Some(known) => arguments::next_batch(&attempt.next_cases(), known),
            None => (Catalog::default(), None),
        };
        let batch = Arc::new(batch);
        let expectations = Expectations {
            selected: selected.map(|_| batch.clone()),
            exits: true,
            ..image.expectations(&context.options.judging)
        };
        let started = async {
            let scratch = arguments::needs_scratch_dir(image)
                .then(tempfile::tempdir)
                .transpose();
            let scratch = scratch.map_err(|error| {
                Failure::new(
                    FailureKind::Bench,
                    format!("cannot make a temporary directory: {error}"),
                )
            })?;
            let mut all = arguments::for_image(image, scratch.as_ref().map(|dir| dir.path()));
            // The user's come last: they win, and `-testargs` takes all that follows it.
            all.extend(
                selection
                    .into_iter()
                    .chain(user_arguments(image, &context.options)),
            );
            let mut program = Program::start(image, &all)?;
            let verdict = watch(&mut program, expectations, Some(deadline), tap, context).await;
            program.stop().await;
            Ok(verdict)
        };
        let verdict = started.await.unwrap_or_else(|failure| Verdict {
            cases: vec![CaseResult::of_run(failure)],
            cut_short: true,
        });
        let has_failed = verdict.cases.iter().any(|case| case.failure().is_some());
        if has_failed && context.options.fail_fast {
            context.stop.fail_fast();
        }
        let could_go_on = attempt.add(&batch, verdict) && job.can_select;
        if let Some(reason) = context.stop.reason() {
            return Ok(attempt.finish(reason.why_not_run()));
        }
        // Without a failure to show for it, the next start has to meet the deadline itself.
        if !could_go_on || has_failed && deadline.at <= tokio::time::Instant::now() {
            return Ok(attempt.finish("the image stopped before this case"));
        }
        tap.copy(b"\n[ztest-runner: starting the image again for the remaining cases]\n");
    }
}
