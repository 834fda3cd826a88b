//! Reads test.xml back, holding it to what junit-10.xsd allows.

use roxmltree::{Document, Node};

#[derive(Debug, Clone)]
pub struct Entry {
    pub class: String,
    pub name: String,
    /// `pass`, `flaky`, `skip`, `not run`, or a failure's type.
    pub status: String,
    pub message: String,
    pub text: String,
}

impl Entry {
    pub fn has_failed(&self) -> bool {
        !["pass", "flaky", "skip", "not run"].contains(&self.status.as_str())
    }
}

pub fn read(xml: &str) -> Vec<Entry> {
    let document = Document::parse(xml).unwrap_or_else(|error| panic!("{error} in:\n{xml}"));
    document
        .descendants()
        .filter(Node::is_element)
        .for_each(check_element);
    document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
        .map(entry)
        .collect()
}

fn check_element(node: Node) {
    let (parent, required, optional): (_, &[_], &[_]) = match node.tag_name().name() {
        "testsuites" => ("", &["tests", "failures", "errors"], &["name", "time"]),
        "testsuite" => (
            "testsuites",
            &["name", "tests", "failures", "errors"],
            &["time", "skipped", "timestamp"],
        ),
        "properties" => ("testsuite", &[], &[]),
        "property" => ("properties", &["name", "value"], &[]),
        "testcase" => ("testsuite", &["name", "classname"], &["time"]),
        "failure" | "error" | "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" => {
            ("testcase", &["type", "message"], &[])
        }
        "stackTrace" => (node.parent().unwrap().tag_name().name(), &[], &[]),
        "skipped" => ("testcase", &["message"], &[]),
        "system-out" => ("testcase", &[], &[]),
        other => panic!("unexpected element {other}"),
    };
    assert_eq!(node.parent().unwrap().tag_name().name(), parent);
    assert!(
        required.iter().all(|name| node.has_attribute(*name)),
        "{node:?} lacks an attribute"
    );
    assert!(
        node.attributes()
            .all(|found| required.contains(&found.name()) || optional.contains(&found.name())),
        "{node:?}"
    );
    if let Some(time) = node.attribute("time") {
        assert_eq!(time.split_once('.').unwrap().1.len(), 3);
    }
    for (total, tag) in [
        ("tests", "testcase"),
        ("failures", "failure"),
        ("errors", "error"),
        ("skipped", "skipped"),
    ] {
        let counted = node
            .descendants()
            .filter(|inner| inner.has_tag_name(tag))
            .count();
        assert!(
            node.attribute(total)
                .is_none_or(|stated| stated == counted.to_string()),
            "wrong {total} in {node:?}"
        );
    }
}

fn entry(case: Node) -> Entry {
    let attribute = |node: Node, name: &str| node.attribute(name).unwrap_or("").to_owned();
    let inner = case.first_element_child().unwrap_or(case);
    let message = attribute(inner, "message");
    let status = match inner.tag_name().name() {
        "failure" | "error" => attribute(inner, "type"),
        "skipped" if message.starts_with("not run: ") => "not run".to_owned(),
        "skipped" => "skip".to_owned(),
        "flakyFailure" | "flakyError" => "flaky".to_owned(),
        _ => "pass".to_owned(),
    };
    assert_eq!(inner.has_tag_name("failure"), status == "assertion");
    Entry {
        class: attribute(case, "classname"),
        name: attribute(case, "name"),
        status,
        message,
        text: inner.text().unwrap_or("").to_owned(),
    }
}
