//! The recorded and damaged consoles, against their expected results.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use ztest_core::judge::{Ending, Exit, Expectations};
use ztest_core::record::{CaseResult, FailureKind};

use crate::{judged, saved, status};

#[derive(Deserialize)]
pub struct Known {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub console: Vec<u8>,
    pub verdict: String,
    exit_code: Option<i32>,
    cases: BTreeMap<String, String>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    failure_outside_cases: bool,
}

impl Known {
    pub fn expectations(&self) -> Expectations {
        let has = |option: &str| self.args.iter().any(|arg| arg == option);
        Expectations {
            ignore_faults: has("--ignore-faults"),
            expect_reboot: has("--expect-reboot"),
            ..saved()
        }
    }

    pub fn ending(&self) -> Ending {
        self.exit_code.map_or(Ending::Stopped, |code| {
            Ending::Exited(Exit::from_shell(code))
        })
    }
}

pub fn all() -> Vec<Known> {
    let mut all = Vec::new();
    for folder in ["recorded", "damaged"] {
        let folder = test_support::repository()
            .join("testing/consoles")
            .join(folder);
        let manifest: BTreeMap<String, Known> =
            serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        all.extend(manifest.into_iter().map(|(name, known)| Known {
            console: fs::read(folder.join(&name)).unwrap(),
            name,
            ..known
        }));
    }
    assert!(all.len() > 50);
    all
}

#[test]
fn every_console_gets_its_known_answer() {
    for known in all() {
        let (name, cases) = (
            &known.name,
            judged(known.expectations(), &known.console, known.ending()).cases,
        );
        let verdict = match cases.iter().find_map(CaseResult::failure) {
            None => "pass",
            Some(failure) if failure.kind == FailureKind::NoTests => "no-tests",
            Some(_) => "fail",
        };
        assert_eq!(verdict, known.verdict, "{name}");

        let (real, others): (Vec<_>, Vec<_>) = cases
            .iter()
            .partition(|case| known.cases.contains_key(&case.full_name()));
        assert_eq!(real.len(), known.cases.len(), "{name}");
        assert!(
            others
                .iter()
                .all(|entry| known.failure_outside_cases && entry.failure().is_some()),
            "{name}: {others:?}"
        );
        for case in real {
            let found = if case.failure().is_some() {
                "fail"
            } else {
                &status(case).replace("not run", "skip")
            };
            assert!(
                known.cases[&case.full_name()].contains(found),
                "{name}: {case:?}"
            );
        }

        let failures = cases
            .iter()
            .filter_map(|case| Some((case.failure()?, &case.output)));
        let text: String = failures
            .map(|(failure, output)| format!("{} {} {output}", failure.message, failure.detail))
            .collect();
        for phrase in &known.says {
            assert!(
                phrase.split('|').any(|option| text.contains(option)),
                "{name} does not say {phrase}"
            );
        }
    }
}
