//! Reads the cases of a test.xml.

use roxmltree::{Document, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failure,
    Error,
    Skipped,
}

#[derive(Debug)]
pub struct Case {
    pub name: String,
    pub classname: String,
    /// The board of the bench that it ran on.
    pub board_id: Option<String>,
    pub status: Status,
    /// The type, message and text of a case that did not pass.
    pub details: String,
}

/// The cases, sorted by name.
pub(crate) fn parse_cases(xml: &str) -> Vec<Case> {
    let document = Document::parse(xml).unwrap_or_else(|error| panic!("{error} in:\n{xml}"));
    let mut cases: Vec<Case> = document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
        .map(parse_case)
        .collect();
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    cases
}

fn parse_case(case: Node) -> Case {
    let verdict = case.children().find_map(|child| {
        let status = match child.tag_name().name() {
            "failure" => Status::Failure,
            "error" => Status::Error,
            "skipped" => Status::Skipped,
            _ => return None,
        };
        let parts = [
            child.attribute("type"),
            child.attribute("message"),
            child.text(),
        ];
        Some((status, parts.map(Option::unwrap_or_default).join("\n")))
    });
    let (status, details) = verdict.unwrap_or((Status::Passed, String::new()));
    let board_id = case
        .parent()
        .and_then(|suite| {
            suite
                .descendants()
                .find(|node| node.attribute("name") == Some("board_id"))
        })
        .and_then(|property| property.attribute("value"));
    Case {
        board_id: board_id.map(String::from),
        name: case.attribute("name").unwrap_or_default().into(),
        classname: case.attribute("classname").unwrap_or_default().into(),
        status,
        details,
    }
}
