//! `list`.

use std::io::{self, BufWriter, Write};

use super::following;
use super::selection::{Circumstances, Selection};
use crate::plan::file::Source;
use crate::record::{Failure, FailureKind};
use crate::report::terminal::Terminal;

pub async fn list(selection: &Selection, terminal: &Terminal) -> Result<(), Failure> {
    let prepared = selection.prepare()?;
    if let Some(plan) = prepared
        .plan
        .as_ref()
        .filter(|plan| matches!(plan.source, Source::Bazel { .. }))
    {
        let labels = following::labels_of_job(selection, plan)?;
        terminal.print(&String::from_iter(
            labels.iter().map(|label| format!("{label}\n")),
        ));
        return Ok(());
    }
    let (plan, _unpacked) = selection
        .plan(&prepared, &Circumstances::default(), terminal)
        .await?;
    following::print_aside(&plan.summary.unwrap_or_default());
    (plan
        .nothing_matches
        .filter(|_| !selection.choosing.allow_no_tests))
    .map_or(Ok(()), Err)?;
    let names_images = selection.images.paths.len() > 1
        || prepared.plan.is_some_and(|plan| plan.tests.len() > 1)
        || plan.jobs.iter().any(|job| !job.image.selectors.is_empty());
    let mut out = BufWriter::new(io::stdout().lock());
    let mut unknown = Vec::new();
    for job in &plan.jobs {
        let image = &job.image;
        let place = if names_images {
            format!("{}\t{}\t", image.board(), image.scenario)
        } else {
            String::new()
        };
        // A reader that has had enough, such as `head`, is no error.
        let _ = match &job.selected {
            Ok(Some(cases)) => cases
                .iter()
                .try_for_each(|(suite, case)| writeln!(out, "{place}{suite}.{case}")),
            Ok(None) if image.is_one_case() => writeln!(out, "{place}{}", image.scenario),
            Ok(None) | Err(_) => {
                let why = format!(
                    "{} lists no case: it has none, or is a script, is stripped or uses the old ztest API",
                    image.scenario
                );
                unknown.push(
                    job.selected
                        .clone()
                        .err()
                        .unwrap_or(Failure::new(FailureKind::NoTests, why)),
                );
                Ok(())
            }
        };
    }
    drop(out);
    let last = unknown.pop();
    unknown.iter().for_each(|failure| terminal.error(failure));
    last.map_or(Ok(()), Err)
}
