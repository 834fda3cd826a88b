//! `plan`.

use std::path::PathBuf;

use ztest_core::error::Error;
use ztest_report::files::{Kind, ResultFile};

use crate::cli::{PlanArgs, TypedOptions};
use crate::select::ci::{BuildkiteTemplate, github_outputs};
use crate::select::past::PastResults;
use crate::select::planning::Planner;
use crate::select::read_plan;
use crate::terminal::Terminal;

pub async fn plan(args: &PlanArgs, typed: &TypedOptions, terminal: &Terminal) -> Result<(), Error> {
    let (outputs, has_benches) = (&args.outputs, !args.splitting.bench.is_empty());
    let template = (outputs.buildkite.as_ref())
        .map(|path| BuildkiteTemplate::read(path, has_benches))
        .transpose()?;
    let planner = Planner::new(args, typed, terminal)?;
    let past = PastResults::read(&args.selectors.changed_since, &args.selectors.timings)?;
    let mut inputs = input_files(args, &past);
    let github_output = (outputs.github_output.as_ref())
        .map(|path| ResultFile::appended(Kind::GithubOutput, path, &inputs))
        .transpose()?;
    inputs.extend(outputs.github_output.clone());

    // An unreadable plan is treated as absent.
    let existing =
        (outputs.out.as_ref().filter(|path| path.is_file())).and_then(|path| read_plan(path).ok());
    let (plan, is_kept) = match existing {
        Some(plan) if Some(&plan.id) == outputs.id.as_ref() => {
            planner.check_is_same_work(&plan).await?;
            (plan, true)
        }
        existing => {
            let file = outputs
                .out
                .as_ref()
                .map(|path| ResultFile::out(Kind::Plan, path, &inputs))
                .transpose()?;
            let plan = planner.make(&past).await?;
            let json = serde_json::to_vec_pretty(&plan).map_err(Error::usage)?;
            file.map_or(Ok(()), |file| {
                file.write_bytes(&[&json, &b"\n"[..]].concat())
            })?;
            let is_same = existing.is_some_and(|existing| existing == plan);
            (plan, is_same)
        }
    };

    if let Some(file) = github_output {
        file.write_bytes(github_outputs(&plan)?.as_bytes())?;
    }
    let lists_jobs = plan.parts().next().is_some() && (plan.jobs.len() > 1 || has_benches);
    let summary = plan.summary(0..if lists_jobs { plan.jobs.len() } else { 0 });
    match template {
        Some(template) => {
            terminal.print_aside(&summary);
            terminal.print(&template.filled(&plan));
        }
        None => terminal.print(&summary),
    }
    if outputs.out.is_none() {
        terminal.note("no plan was written, as there is no --out");
    } else if let Some(path) = &outputs.out
        && is_kept
    {
        terminal.note(&format!(
            "{} already holds plan {}, which is kept",
            path.display(),
            plan.id
        ));
    }
    Ok(())
}

fn input_files(args: &PlanArgs, past: &PastResults) -> Vec<PathBuf> {
    let maps = args.splitting.bench.iter().map(|bench| &bench.map);
    let files = args.images.paths.iter().chain(args.selectors.input_files());
    let files = files.chain(&past.files).chain(maps);
    files.chain(&args.outputs.buildkite).cloned().collect()
}
