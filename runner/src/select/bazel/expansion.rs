//! The tests that `bazel test` would run for some patterns. Only that command knows them all:
//! a query neither leaves out `manual` tests, nor applies tag filters, nor has a platform.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use serde_json::Value;
use ztest_core::error::{Error, ErrorKind};
use ztest_plan::plain_label;

use super::{Bazel, cannot_start};

#[derive(Default)]
pub struct Expansion {
    pub workspace: PathBuf,
    pub tests: BTreeSet<String>,
    /// The suites among the patterns' targets, with their tests.
    pub suites: HashMap<String, Vec<String>>,
}

fn label(value: &Value) -> Option<String> {
    Some(plain_label(value.as_str()?).to_owned())
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl Bazel<'_> {
    pub fn expand(&self, patterns: &[String]) -> Result<Expansion, Error> {
        let events =
            tempfile::NamedTempFile::new().map_err(|error| cannot_start(self.program, error))?;
        let ours = [
            "--nobuild",
            "--build_tests_only",
            "--nokeep_going",
            "--bes_backend=",
            &format!("--build_event_json_file={}", events.path().display()),
            "--",
        ];
        let (status, _) = self.run(
            "test",
            &[self.options, &ours.map(str::to_owned), patterns].concat(),
            false,
        )?;
        let expansion = std::fs::read(events)
            .ok()
            .and_then(|events| Expansion::of(&events));
        match expansion {
            Some(expansion) if !expansion.tests.is_empty() => Ok(expansion),
            Some(_) => Err(Error::new(
                ErrorKind::NoTests,
                format!(
                    "Bazel finds no test for this platform in {}",
                    patterns.join(" ")
                ),
            )
            .with_hint("its options go after `--`, as in `-- --platforms=LABEL`")),
            None => Err(Error::usage(format!(
                "Bazel could not list the tests in {}: {status}",
                patterns.join(" ")
            ))),
        }
    }
}

impl Expansion {
    /// None unless the events show that every target was analysed. The exit code does not tell.
    fn of(events: &[u8]) -> Option<Self> {
        let (mut expansion, mut is_expanded, mut is_whole) = (Self::default(), false, false);
        for event in serde_json::Deserializer::from_slice(events).into_iter::<Value>() {
            let event = event.ok()?;
            if let Some(dir) = event["started"]["workspaceDirectory"].as_str() {
                expansion.workspace = PathBuf::from(dir).canonicalize().ok()?;
            }
            is_expanded |= event["expanded"].is_object();
            is_whole |= event["lastMessage"] == true;
            for suite in items(&event["expanded"]["testSuiteExpansions"]) {
                let tests = items(&suite["testLabels"]).filter_map(label).collect();
                expansion.suites.insert(label(&suite["suiteLabel"])?, tests);
            }
            let target = label(&event["id"]["targetCompleted"]["label"]);
            match (
                event.get("aborted").map(|why| why["reason"].as_str()),
                target,
            ) {
                (None | Some(Some("SKIPPED")), _) | (Some(Some("NO_BUILD")), None) => {}
                (Some(Some("NO_BUILD")), Some(target)) => drop(expansion.tests.insert(target)),
                (Some(_), _) => return None,
            }
        }
        (is_expanded && is_whole).then_some(expansion)
    }
}
