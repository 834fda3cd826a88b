//! test.xml, valid against Jenkins' junit-10.xsd.

use std::io::{self, Write};
use std::time::Duration;

use indexmap::IndexMap;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::ElementWriter;

use super::Counts;
use crate::record::{
    CaseResult, EarlierFailure, Failure, FailureKind, ImageResult, Record, Status,
};
use crate::text::{dotted, printable};

/// How the XML says what JUnit has no element for.
pub(super) const NOT_RUN: &str = "not run: ";
pub(super) const QUARANTINED: &str = "quarantined: ";
pub(super) const RERUN: &str = "rerun: ";

/// The name of a document that merges several runs.
pub(crate) const MERGED: &str = "ztest-runner report";

pub fn write(record: &Record, to: impl Write) -> io::Result<()> {
    write_named("ztest-runner", record, to)
}

pub(crate) fn write_named(name: &str, record: &Record, to: impl Write) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(to, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let counts = Counts::of(record.images.iter().flat_map(|image| &image.cases));
    with_totals(
        element(&mut xml, "testsuites", &[("name", name)]),
        &counts,
        record.duration,
    )
    .write_inner_content(|xml| {
        record
            .images
            .iter()
            .try_for_each(|image| write_image(xml, image, &record.started))
    })?;
    xml.get_mut().write_all(b"\n")
}

/// quick-xml escapes markup, but lets through the characters that XML forbids.
fn element<'a, W: Write>(
    xml: &'a mut Writer<W>,
    name: &'a str,
    attributes: &[(&str, &str)],
) -> ElementWriter<'a, W> {
    let add = |element: ElementWriter<'a, W>, (key, value): &(&str, &str)| {
        element.with_attribute((*key, &*printable(value.as_bytes())))
    };
    attributes.iter().fold(xml.create_element(name), add)
}

fn write_text<W: Write>(element: ElementWriter<W>, text: &str) -> io::Result<()> {
    match text {
        "" => element.write_empty()?,
        _ => element.write_text_content(BytesText::new(&printable(text.as_bytes())))?,
    };
    Ok(())
}

fn seconds(duration: Duration) -> String {
    format!("{:.3}", duration.as_secs_f64())
}

fn with_totals<'a, W: Write>(
    element: ElementWriter<'a, W>,
    counts: &Counts,
    duration: Duration,
) -> ElementWriter<'a, W> {
    element
        .with_attribute(("tests", &*counts.total().to_string()))
        .with_attribute(("failures", &*counts.failed.to_string()))
        .with_attribute(("errors", &*counts.errors.to_string()))
        .with_attribute(("time", &*seconds(duration)))
}

fn write_image<W: Write>(
    xml: &mut Writer<W>,
    image: &ImageResult,
    started: &str,
) -> io::Result<()> {
    let mut suites: IndexMap<&str, Vec<&CaseResult>> = IndexMap::new();
    for case in &image.cases {
        suites.entry(&case.suite).or_default().push(case);
    }
    let properties = [
        ("board_id", image.board_id.as_ref()),
        ("image_sha256", image.sha256.as_ref()),
        ("console", image.console.as_ref()),
        // A dotted class name cannot be taken apart again.
        ("board", Some(&image.board).filter(|name| !name.is_empty())),
        ("scenario", Some(&image.scenario)),
    ];
    let properties: Vec<_> = properties
        .into_iter()
        .filter_map(|(name, value)| Some([("name", name), ("value", value?.as_str())]))
        .collect();
    for (suite, cases) in suites {
        let class = dotted(&[&image.board, &image.scenario, suite]);
        let counts = Counts::of(cases.iter().copied());
        let skipped = (counts.skipped + counts.not_run + counts.quarantined).to_string();
        let start = element(
            xml,
            "testsuite",
            &[
                ("name", &class),
                ("timestamp", started),
                ("skipped", &skipped),
            ],
        );
        with_totals(
            start,
            &counts,
            cases
                .iter()
                .map(|case| case.duration)
                .fold(Duration::ZERO, Duration::saturating_add),
        )
        .write_inner_content(|xml| {
            element(xml, "properties", &[]).write_inner_content(|xml| {
                properties
                    .iter()
                    .try_for_each(|property| write_text(element(xml, "property", property), ""))
            })?;
            cases
                .iter()
                .try_for_each(|case| write_case(xml, &class, case))
        })?;
    }
    Ok(())
}

fn write_case<W: Write>(xml: &mut Writer<W>, class: &str, case: &CaseResult) -> io::Result<()> {
    let start = element(
        xml,
        "testcase",
        &[
            ("name", &case.name),
            ("classname", class),
            ("time", &seconds(case.duration)),
        ],
    );
    if case.status == Status::Passed && case.output.is_empty() && !case.is_flaky() {
        return write_text(start, "");
    }
    start.write_inner_content(|xml| {
        let mut skipped =
            |message: &str| write_text(element(xml, "skipped", &[("message", message)]), "");
        match &case.status {
            Status::Passed => {}
            Status::Skipped { reason } => skipped(if reason.is_empty() {
                "skipped by the firmware"
            } else {
                reason
            })?,
            Status::NotRun { reason } => skipped(&format!("{NOT_RUN}{reason}"))?,
            Status::Quarantined { reason } => skipped(&format!("{QUARANTINED}{reason}"))?,
            Status::Failed(failure) => {
                let rerun = case
                    .rerun
                    .as_ref()
                    .map_or(String::new(), |command| format!("{RERUN}{command}"));
                write_text(
                    failure_element(xml, ["failure", "error"], failure),
                    &paragraphs(&[&failure.detail, &case.output, &rerun]),
                )?;
            }
        }
        let tags = if case.is_flaky() {
            ["flakyFailure", "flakyError"]
        } else {
            ["rerunFailure", "rerunError"]
        };
        for EarlierFailure {
            failure,
            output,
            board_id,
        } in &case.earlier_failures
        {
            let board = board_id
                .as_ref()
                .map_or(String::new(), |id| format!("on board {id}"));
            let text = paragraphs(&[&board, &failure.detail, output]);
            failure_element(xml, tags, failure)
                .write_inner_content(|xml| write_text(element(xml, "stackTrace", &[]), &text))?;
        }
        if case.output.is_empty() || case.failure().is_some() {
            Ok(())
        } else {
            write_text(element(xml, "system-out", &[]), &case.output)
        }
    })?;
    Ok(())
}

/// `tags` are for a failed assertion, and for anything else.
fn failure_element<'a, W: Write>(
    xml: &'a mut Writer<W>,
    tags: [&'a str; 2],
    failure: &Failure,
) -> ElementWriter<'a, W> {
    element(
        xml,
        tags[usize::from(failure.kind != FailureKind::Assertion)],
        &[("type", failure.kind.name()), ("message", &failure.message)],
    )
}

pub(super) fn paragraphs(parts: &[&str]) -> String {
    parts
        .iter()
        .copied()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}
