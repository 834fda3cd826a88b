//! `report`.

use std::path::PathBuf;

use clap::Args;

use crate::plan::PlanFile;
use crate::record::{Failure, Record};
use crate::report::files::{FileError, Kind, ResultFile};
use crate::report::model::Report;
use crate::report::read::Found;
use crate::report::terminal::Terminal;
use crate::report::{demands, html, junit, markdown, merged, orchestration};

#[derive(Args)]
pub struct ReportArgs {
    /// Bazel's event JSON, bazel-testlogs, a record, JUnit XML, or a directory that holds any of these
    #[arg(value_name = "PATH", required_unless_present = "plan")]
    paths: Vec<PathBuf>,
    /// Write one page that opens without a server
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Copy the whole logs and outputs into a directory beside the page, and link to them
    #[arg(long, requires = "html")]
    copy_files: bool,
    /// Write one JUnit file, with an entry for each case
    #[arg(long, value_name = "FILE")]
    xml: Option<PathBuf>,
    /// Write a summary for a CI job
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Also fail on a result that is cached, flaky, quarantined or not run
    #[arg(long)]
    strict: bool,
    /// Show the plan's jobs, and fail if a planned test has no result
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
}

pub fn report(args: &ReportArgs, terminal: &Terminal) -> Result<u8, Failure> {
    let report = gather(args);
    let merged = merged::record_of(&report);
    let inputs = Vec::from_iter(
        report
            .inputs()
            .chain(&args.paths)
            .chain(&args.plan)
            .cloned(),
    );
    write(args, &report, &merged, &inputs)?;
    for note in &report.notes {
        terminal.note(note);
    }
    terminal.merged(&merged, &report.problems);
    Ok(merged.exit_code())
}

fn gather(args: &ReportArgs) -> Report {
    let mut report = Found::at(&args.paths, args.xml.as_deref(), args.plan.is_some()).read();
    let mut is_plan_empty = false;
    match args.plan.as_deref().map(PlanFile::read) {
        Some(Ok(plan)) => {
            is_plan_empty = plan.parts().next().is_none();
            orchestration::hold_against(&mut report, plan);
        }
        Some(Err(failure)) => report.problems.push(failure),
        None => {}
    }
    report.sort();
    if !is_plan_empty {
        demands::require_a_test(&mut report);
    }
    demands::require_every_shard(&mut report, args.strict);
    if args.strict {
        demands::require_clean_passes(&mut report);
    }
    report
}

fn write(
    args: &ReportArgs,
    report: &Report,
    merged: &Record,
    inputs: &[PathBuf],
) -> Result<(), FileError> {
    let outputs = [
        (Kind::Page, args.html.as_ref()),
        (Kind::Xml, args.xml.as_ref()),
        (Kind::Markdown, args.markdown.as_ref()),
    ];
    let mut files = Vec::new();
    ResultFile::claim_all(outputs, inputs, &mut files)?;
    let file_of = |kind| files.iter().find(|file| file.kind == kind);
    if let Some(file) = file_of(Kind::Xml) {
        file.replace(|to| junit::write_named(junit::MERGED, merged, to))?;
    }
    if let Some(file) = file_of(Kind::Markdown) {
        file.write_bytes(markdown::summary(report, merged).as_bytes())?;
    }
    let mut copies = html::Copies::new();
    if let Some(page) = args.html.as_ref().filter(|_| args.copy_files) {
        let path = html::directory_for(page);
        copies = html::copy_files(report, &path).map_err(|source| FileError::Unwritable {
            option: "--html",
            path,
            source,
        })?;
    }
    file_of(Kind::Page).map_or(Ok(()), |file| {
        file.replace(|to| html::write(report, merged, copies, to))
    })
}
