//! `report`.

use std::path::PathBuf;

use ztest_core::error::Error;
use ztest_core::record::Record;
use ztest_report::files::{FileError, Kind, ResultFile};
use ztest_report::model::Report;
use ztest_report::read::Found;
use ztest_report::{demands, html, junit, markdown, merged, planned};

use crate::cli::ReportArgs;
use crate::select::read_plan;
use crate::terminal::Terminal;

pub fn report(args: &ReportArgs, terminal: &Terminal) -> Result<u8, Error> {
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
    terminal.merged(&merged);
    Ok(merged.exit_code())
}

fn gather(args: &ReportArgs) -> Report {
    let mut found = Found::sparing(&args.paths, args.xml.as_deref());
    if args.plan.is_none() {
        found.require_results();
    }
    let mut report = found.read();
    demands::require_passes_after_failures(&mut report);
    let mut is_plan_empty = false;
    match args.plan.as_deref().map(read_plan) {
        Some(Ok(plan)) => {
            is_plan_empty = plan.parts().next().is_none();
            planned::check_against(&mut report, plan, args.partial);
        }
        Some(Err(error)) => report.errors.push(error.into()),
        None => {}
    }
    report.sort();
    if !is_plan_empty {
        demands::require_a_test(&mut report);
    }
    demands::require_every_shard(&mut report, args.partial);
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
