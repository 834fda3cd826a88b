//! test.xml, valid against Jenkins' junit-10.xsd.

use std::io::{self, Write};
use std::time::Duration;

use indexmap::IndexMap;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::ElementWriter;
use ztest_core::record::{
    CaseResult, EarlierFailure, Failure, FailureKind, Record, Status, TestResult,
};
use ztest_core::text::{dotted, printable};

use super::Counts;

/// How the XML says what JUnit has no element for.
pub(super) const NOT_RUN: &str = "not run: ";
pub(super) const QUARANTINED: &str = "quarantined: ";
pub(super) const RERUN: &str = "rerun: ";

/// The property that holds a record's `shard`, as JSON.
pub(super) const SHARD: &str = "shard";

/// The name of a document that merges several runs.
pub const MERGED: &str = "ztest-runner report";

pub fn write(record: &Record, to: impl Write) -> io::Result<()> {
    write_named("ztest-runner", record, to)
}

pub fn write_named(name: &str, record: &Record, to: impl Write) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(to, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let tests: Vec<_> = record.stored_tests().collect();
    let counts = Counts::of(tests.iter().flat_map(|test| &test.cases));
    let shard = record
        .shard
        .as_ref()
        .map(serde_json::to_string)
        .transpose()?;
    with_totals(
        element(&mut xml, "testsuites", &[("name", name)]),
        &counts,
        record.duration,
    )
    .write_inner_content(|xml| {
        if tests.is_empty() && shard.is_some() {
            // An empty shard still has to say that it ran.
            let totals = ["tests", "failures", "errors"].map(|total| (total, "0"));
            element(xml, "testsuite", &[&[("name", name)], &totals[..]].concat())
                .write_inner_content(|xml| write_properties(xml, &[(SHARD, shard.as_deref())]))?;
        }
        tests
            .iter()
            .try_for_each(|test| write_test(xml, test, &record.started, shard.as_deref()))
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

fn write_test<W: Write>(
    xml: &mut Writer<W>,
    test: &TestResult,
    started: &str,
    shard: Option<&str>,
) -> io::Result<()> {
    let mut suites: IndexMap<&str, Vec<&CaseResult>> = IndexMap::new();
    for case in &test.cases {
        suites.entry(&case.suite).or_default().push(case);
    }
    let (platform, label) = (test.id.platform(), test.id.label());
    let properties = [
        ("board_id", test.board_id.as_deref()),
        ("image_sha256", test.sha256.as_deref()),
        ("image_fingerprint", test.fingerprint.as_deref()),
        ("console", test.console.as_deref()),
        (SHARD, shard),
        // A dotted class name cannot be taken apart again.
        ("board", Some(platform).filter(|name| !name.is_empty())),
        ("scenario", Some(&label)),
    ];
    for (suite, cases) in suites {
        let class = dotted(&[platform, &label, suite]);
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
            write_properties(xml, &properties)?;
            cases
                .iter()
                .try_for_each(|case| write_case(xml, &class, case))
        })?;
    }
    Ok(())
}

fn write_properties<W: Write>(
    xml: &mut Writer<W>,
    properties: &[(&str, Option<&str>)],
) -> io::Result<()> {
    element(xml, "properties", &[]).write_inner_content(|xml| {
        for &(name, value) in properties {
            if let Some(value) = value {
                write_text(
                    element(xml, "property", &[("name", name), ("value", value)]),
                    "",
                )?;
            }
        }
        Ok(())
    })?;
    Ok(())
}

fn write_case<W: Write>(xml: &mut Writer<W>, class: &str, case: &CaseResult) -> io::Result<()> {
    let start = element(
        xml,
        "testcase",
        &[
            ("name", &*case.name),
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
