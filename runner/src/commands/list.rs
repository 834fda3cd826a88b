//! `list`.

use std::io::{self, BufWriter, Write};

use ztest_core::error::{Error, ErrorKind};
use ztest_plan::file::Source;
use ztest_zephyr::image::Origin;

use super::bazel_job;
use crate::cli::{SelectionArgs, TypedOptions};
use crate::run::{Surroundings, Test};
use crate::select::share::{Prepared, Request};
use crate::select::{Prebuilt, parse_filter};
use crate::terminal::Terminal;

pub async fn list(
    args: &SelectionArgs,
    typed: &TypedOptions,
    terminal: &Terminal,
) -> Result<(), Error> {
    let prepared = Prepared::read(args)?;
    if let Some(plan) = &prepared.plan
        && matches!(plan.source, Source::Bazel { .. })
    {
        let labels = bazel_job::labels(args, typed, plan)?;
        let lines: String = labels.iter().map(|label| format!("{label}\n")).collect();
        terminal.print(&lines);
        return Ok(());
    }
    let filter = parse_filter(&args.filtering.filter, None)?;
    let request = Request {
        args,
        typed,
        prepared: &prepared,
        filter: filter.as_ref(),
        filter_may_miss: args.selectors.allow_no_tests,
        shard: args.shard,
        earlier_run: None,
        bazel_label: None,
        around: Surroundings::default(),
    };
    let share = request.share(Prebuilt::default(), terminal).await?;
    terminal.print_aside(&share.summary.unwrap_or_default());
    let names_tests = args.images.paths.len() > 1
        || prepared.plan.is_some_and(|plan| plan.tests.len() > 1)
        || share
            .tests
            .iter()
            .any(|test| test.image.origin == Origin::Container);
    let mut out = BufWriter::new(io::stdout().lock());
    let mut errors = Vec::new();
    for test in &share.tests {
        let place = if names_tests {
            format!("{}\t{}\t", test.id.platform(), test.id.label())
        } else {
            String::new()
        };
        errors.extend(print_cases(test, &place, &mut out).err());
    }
    drop(out);
    let last = errors.pop();
    errors.into_iter().for_each(|error| terminal.error(error));
    last.map_or(Ok(()), Err)
}

fn print_cases(test: &Test, place: &str, out: &mut impl Write) -> Result<(), Error> {
    if let Some(refusal) = &test.refusal {
        return Err(refusal.clone());
    }
    let label = test.id.label();
    // Ignore write errors, since a reader such as `head` may close the pipe early.
    let _ = match test.cases() {
        Some(cases) => cases
            .iter()
            .try_for_each(|(suite, case)| writeln!(out, "{place}{suite}.{case}")),
        None if test.image.is_one_case() => writeln!(out, "{place}{label}"),
        None => {
            return Err(Error::new(
                ErrorKind::NoTests,
                format!(
                    "{label} lists no case: it has none, or is a script, is stripped or uses the old ztest API"
                ),
            ));
        }
    };
    Ok(())
}
