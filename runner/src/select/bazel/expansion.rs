//! The tests that `bazel test` would run for some patterns. Only that command knows them all:
//! a query neither leaves out `manual` tests, nor applies tag filters, nor has a platform.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use ztest_core::error::{Error, ErrorKind};
use ztest_plan::plain_label;
use ztest_report::read::events;

use super::{Bazel, cannot_start};

#[derive(Default)]
pub struct Expansion {
    pub workspace: PathBuf,
    pub tests: BTreeSet<String>,
    /// The suites among the patterns' targets, with their tests.
    pub suites: HashMap<String, Vec<String>>,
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
        match Expansion::read(events.path()) {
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
    /// Returns None unless the events show that every target was analysed. The exit code does not tell.
    fn read(path: &Path) -> Option<Self> {
        let mut expansion = Self::default();
        let (mut is_expanded, mut has_failed) = (false, false);
        let plain = |label: &String| plain_label(label).to_owned();
        let damage = events::read(path, |event| {
            if let Some(started) = event.started {
                match Path::new(&started.workspace_directory).canonicalize() {
                    Ok(workspace) => expansion.workspace = workspace,
                    Err(_) => has_failed = true,
                }
            }
            if let Some(expanded) = event.expanded {
                is_expanded = true;
                for suite in expanded.test_suite_expansions {
                    let tests = suite.test_labels.iter().map(plain).collect();
                    expansion.suites.insert(plain(&suite.suite_label), tests);
                }
            }
            match event.aborted.as_ref().map(|aborted| &*aborted.reason) {
                None | Some("SKIPPED") => {}
                // `--nobuild` aborts each test that would have run.
                Some("NO_BUILD") => {
                    let target = event.id.target_completed;
                    expansion.tests.extend(target.map(|id| plain(&id.label)));
                }
                Some(_) => has_failed = true,
            }
        });
        let is_whole = matches!(damage, Ok(None));
        (is_expanded && is_whole && !has_failed).then_some(expansion)
    }
}
