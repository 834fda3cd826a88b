//! `--rerun-failed`: what did not pass before stays in the record until it has been run again.

use super::is_left_out;
use crate::cli::results::Results;
use crate::plan::FailedBefore;
use crate::record::{Failure, FailureKind, ImageResult};
use crate::report::terminal::Terminal;

/// With `is_narrowed`, the user has asked for only a part of it.
pub fn settle(
    failed_before: FailedBefore,
    outcome: Result<Results, Failure>,
    is_narrowed: bool,
    terminal: &Terminal,
) -> Results {
    let FailedBefore {
        mut owed, shard, ..
    } = failed_before;
    let (mut results, failure) = match outcome {
        Err(failure) => (Results::default(), Some(failure)),
        Ok(results) if is_narrowed => (results, None),
        Ok(mut results) => {
            let failure = unpaid(&mut owed, &mut results.images);
            (results, failure)
        }
    };
    if let Some(failure) = failure {
        terminal.error(&failure);
        results.images.extend(owed);
        results.images.push(ImageResult::of_runner(failure));
    }
    results.shard = results.shard.or(shard);
    results
}

/// Leaves in `owed` what was not run, and in `results` the rest.
fn unpaid(owed: &mut Vec<ImageResult>, results: &mut Vec<ImageResult>) -> Option<Failure> {
    let is_same =
        |a: &ImageResult, b: &ImageResult| (&a.board, &a.scenario) == (&b.board, &b.scenario);
    owed.retain(|image| {
        !results
            .iter()
            .any(|result| is_same(image, result) && !is_left_out(result))
    });
    if owed.is_empty() {
        return None;
    }
    results.retain(|result| !owed.iter().any(|image| is_same(image, result)));
    let failure = Failure::new(
        FailureKind::NoTests,
        "not all that failed in that record was run again",
    );
    let names = owed
        .iter()
        .map(|image| format!("{} on {}", image.scenario, image.board));
    Some(names.fold(failure, Failure::with_detail))
}
