//! `list`.

use std::io::{self, BufWriter, Write};

use super::selection::Circumstances;
use super::selection::Selection;
use crate::record::{Failure, FailureKind};
use crate::report::terminal::Terminal;

pub async fn list(selection: &Selection, terminal: &Terminal) -> Result<(), Failure> {
    let (plan, _unpacked) = selection.plan(&Circumstances::default(), terminal).await?;
    plan.nothing_matches.map_or(Ok(()), Err)?;
    let names_images = selection.images.paths.len() > 1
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
