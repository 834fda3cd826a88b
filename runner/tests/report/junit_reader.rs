use std::fs;
use std::path::Path;

use ztest_core::error::Error;
use ztest_core::id::TestId;
use ztest_core::record::{Record, Status, TestResult};
use ztest_report::{junit, read};

fn read_text(xml: impl AsRef<[u8]>) -> Result<Vec<TestResult>, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, xml).unwrap();
    read::junit::read(file.path()).map(|record| record.tests)
}

fn sample(name: &str) -> Vec<TestResult> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/report/samples");
    read::junit::read(&samples.join(name)).unwrap().tests
}

fn statuses(image: &TestResult) -> Vec<String> {
    let word = |status: &Status| match status {
        Status::Passed => "passed",
        Status::Skipped { .. } => "skipped",
        Status::NotRun { .. } => "not run",
        Status::Quarantined { .. } => "quarantined",
        Status::Failed(failure) => failure.kind.name(),
    };
    let cases = image.cases.iter();
    Vec::from_iter(cases.map(|case| format!("{}={}", case.full_name(), word(&case.status))))
}

#[test]
fn our_own_xml_gives_back_the_record() {
    let record: Record = serde_json::from_str(include_str!("../cli/record-v1.json")).unwrap();
    let mut xml = Vec::new();
    junit::write(&record, &mut xml).unwrap();
    let essentials = |image: &TestResult| {
        let cases = image.cases.iter();
        let cases = cases.map(|case| {
            (
                case.rerun.clone(),
                format!("{:.3}", case.duration.as_secs_f64()),
            )
        });
        (image.id.clone(), statuses(image), Vec::from_iter(cases))
    };
    assert_eq!(
        Vec::from_iter(read_text(xml).unwrap().iter().map(essentials)),
        Vec::from_iter(record.tests.iter().map(essentials))
    );
}

#[test]
fn pytest() {
    let image = &sample("pytest.xml")[0];
    assert_eq!(
        statuses(image),
        [
            "test_uart.test_echo=passed",
            "test_uart.test_parity=assertion",
            "test_uart.test_open=exit",
            "test_uart.test_rts=skipped",
            "test_uart.test_break=skipped"
        ]
    );
    assert!(image.cases[0].output.contains("sent 3 bytes"));
    assert_eq!(image.cases[1].status.reason(), "assert 1 == 2");
    assert!(image.cases[1].output.starts_with(">   def test_parity"));
}

#[test]
fn gtest() {
    let image = &sample("gtest.xml")[0];
    assert_eq!(
        statuses(image)[..4],
        [
            "Queue.StartsEmpty=passed",
            "Queue.Wraps=assertion",
            "Queue.NeedsDma=skipped",
            "Queue.DISABLED_Grows=skipped"
        ]
    );
    let output = &image.cases[1].output;
    assert!(output.contains("Which is: 2") && output.ends_with("a < b"));
}

#[test]
fn twisters_cases_have_their_platform_and_scenario() {
    let cases = r#"<testcase classname="drv.spi" name="drv.spi.dma.rx" time="0.25"/>
        <testcase classname="drv.spi" name="drv.spi.poll"><skipped type="untested"/></testcase>"#;
    let version = r#"<property name="version" value="v4.0"/>"#;
    let platform = r#"<property name="platform" value="frdm"/>"#;
    for (name, more) in [("frdm", ""), ("tests/spi/drv.spi", platform)] {
        let xml = format!(
            "<testsuite name='{name}'><properties>{version}{more}</properties>{cases}</testsuite>"
        );
        let image = &read_text(xml).unwrap()[0];
        assert_eq!(image.id, TestId::new("frdm", "drv.spi"));
        assert_eq!(statuses(image), ["dma.rx=passed", "poll=not run"]);
        assert_eq!(image.duration.as_millis(), 250);
    }
}

#[test]
fn twisters_running_totals_become_each_scenarios_time() {
    let images = read_text(
        r#"<testsuites><testsuite name="frdm" time="5.0">
        <testcase classname="frdm:t/a.b" name="t/a.b" time="2.0"/>
        <testcase classname="frdm:t/a.c" name="t/a.c" time="0"><skipped/></testcase>
        <testcase classname="frdm:t/a.d" name="t/a.d" time="5.0"/></testsuite></testsuites>"#,
    );
    let images = images.unwrap();
    let times = images
        .iter()
        .map(|at| (at.id.name(), at.duration.as_secs()));
    assert_eq!(Vec::from_iter(times), [("a.b", 2), ("a.c", 0), ("a.d", 3)]);
}

#[test]
fn a_failure_that_no_case_carries_is_kept() {
    for (xml, kind) in [
        ("<testsuite name='s' errors='1'>", "incomplete"),
        ("<testsuite name='s'><error message='setup'/>", "exit"),
    ] {
        let images = read_text(format!("{xml}<testcase name='a'/></testsuite>")).unwrap();
        assert_eq!(
            statuses(&images[0]),
            ["s.a=passed".to_owned(), format!("s.(suite)={kind}")]
        );
    }
}

#[test]
fn damaged_xml_is_refused_with_the_cause() {
    let deep = "<testsuite>".repeat(100_000);
    for (xml, cause) in [
        ("", "it holds no XML element"),
        (
            "<testsuite>\n<testcase name='a'/>",
            "line 2: it ends inside",
        ),
        ("<testsuite/><testsuite/>", "several XML documents"),
        ("<html/>", "its root is <html>"),
        ("<testsuite>&bomb;</testsuite>", "unknown entity `&bomb;`"),
        ("<testsuite><testcase time='1,5'/></testsuite>", "is `1,5`"),
        (&deep, "nested more than 64 deep"),
    ] {
        let message = read_text(xml).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}
