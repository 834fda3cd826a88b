//! The shapes of the data that the page's script is given. A test keeps `schema.d.ts` in step.

use std::borrow::Cow;

use serde::Serialize;

use super::packs::Slice;
use crate::model::BazelStatus;
use crate::outcome::Outcome;

/// Declares each shape for JSON, and in tests for TypeScript.
macro_rules! shapes {
    ($($(#[$attribute:meta])* struct $name:ident $(<$life:lifetime>)? { $($fields:tt)* })*) => {
        $(
            #[derive(Serialize)]
            #[cfg_attr(test, derive(ts_rs::TS))]
            #[serde(rename_all = "camelCase")]
            $(#[$attribute])*
            pub struct $name $(<$life>)? { $($fields)* }
        )*

        #[cfg(test)]
        fn declarations(config: &ts_rs::Config) -> Vec<String> {
            vec![$(<$name as ts_rs::TS>::decl(config)),*]
        }
    };
}

shapes! {
    /// The data that the page reads when it opens.
    struct Index<'a> {
        pub version: &'a str,
        /// Every outcome with its words, the worst first.
        pub outcomes: Vec<(Outcome, &'a str)>,
        pub exit_code: u8,
        pub started: Option<u64>,
        pub seconds: f64,
        pub problems: Vec<Account<'a>>,
        pub notes: Vec<String>,
        pub targets: Vec<Target<'a>>,
        pub groups: Vec<FailureGroup<'a>>,
        pub plan: Option<Plan<'a>>,
    }

    struct Target<'a> {
        pub name: Cow<'a, str>,
        pub board: &'a str,
        pub outcome: Outcome,
        /// Sorted by shard, run and attempt.
        pub results: Vec<Result<'a>>,
        pub cases: Vec<CaseHistory<'a>>,
        pub build_outputs: Vec<Attachment<'a>>,
    }

    /// A whole result, or one of its tries.
    struct Execution<'a> {
        pub outcome: Outcome,
        pub started: Option<u64>,
        pub seconds: f64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub bench: Option<BenchTimes<'a>>,
    }

    struct BenchTimes<'a> {
        pub board: Option<&'a str>,
        pub started: Option<u64>,
        pub wait: f64,
        pub flash: f64,
        pub test: f64,
    }

    struct Result<'a> {
        #[serde(flatten)]
        pub execution: Execution<'a>,
        pub shard: u32,
        pub run: u32,
        pub attempt: u32,
        pub is_cached: bool,
        pub details: Slice,
        /// The attempts of `--retries`, if there were several. The page calls them tries, to tell
        /// them from Bazel's attempts.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub tries: Vec<Execution<'a>>,
    }

    /// The data that the page reads only when it shows a result.
    struct Details<'a> {
        pub cases: Slice,
        pub path: &'a str,
        pub sha256: Option<&'a str>,
        pub board_id: Option<&'a str>,
        pub bench: Option<BenchDetails<'a>>,
        pub bazel_status: BazelStatus,
        pub strategy: Option<&'a str>,
        pub rerun: Option<&'a str>,
        pub notes: Vec<String>,
        pub files: Vec<Attachment<'a>>,
        /// A position in `files`.
        pub console: Option<usize>,
    }

    struct BenchDetails<'a> {
        pub flasher: &'a str,
        pub was_flash_skipped: bool,
        pub faults: Vec<BenchFault<'a>>,
    }

    struct BenchFault<'a> {
        pub board: &'a str,
        pub message: &'a str,
    }

    /// What went wrong, or why a case was left out.
    #[derive(Default)]
    struct Account<'a> {
        #[serde(default, skip_serializing_if = "str::is_empty")]
        pub kind: &'a str,
        #[serde(default, skip_serializing_if = "str::is_empty")]
        pub message: Cow<'a, str>,
        #[serde(default, skip_serializing_if = "str::is_empty")]
        pub detail: Cow<'a, str>,
        #[serde(default, skip_serializing_if = "str::is_empty")]
        pub output: Cow<'a, str>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub board: Option<&'a str>,
    }

    struct Case<'a> {
        pub suite: &'a str,
        pub name: &'a str,
        pub outcome: Outcome,
        pub seconds: f64,
        #[serde(flatten)]
        pub account: Account<'a>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub rerun: Option<&'a str>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub earlier: Vec<Account<'a>>,
    }

    struct CaseHistory<'a> {
        pub suite: &'a str,
        pub name: &'a str,
        pub outcome: Outcome,
        /// The position of the first of its worst results.
        pub result: usize,
        pub passes: usize,
        pub failures: usize,
        pub is_flaky: bool,
        pub seconds: f64,
    }

    #[derive(Default)]
    struct Attachment<'a> {
        pub name: &'a str,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub bytes: Option<u64>,
        /// Why the file cannot be shown.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub absent: Option<&'a str>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub copy: Option<&'a str>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub slice: Option<Slice>,
        pub is_text: bool,
        pub is_shortened: bool,
    }

    struct FailureGroup<'a> {
        pub failure: Account<'a>,
        pub outcome: Outcome,
        pub places: Vec<Place>,
    }

    struct Place {
        pub target: usize,
        pub result: usize,
        pub case: String,
        pub outcome: Outcome,
        pub count: usize,
    }

    struct Plan<'a> {
        pub id: &'a str,
        pub notes: Vec<String>,
        pub tests: Vec<PlannedTest<'a>>,
        pub jobs: Vec<Job<'a>>,
        pub estimate_of_all: f64,
        pub estimate_of_chosen: f64,
        pub saved: Option<f64>,
    }

    struct PlannedTest<'a> {
        pub name: Cow<'a, str>,
        pub board: &'a str,
        pub is_chosen: bool,
        pub estimate: f64,
        pub has_history: bool,
    }

    struct Job<'a> {
        pub bench: Option<&'a str>,
        pub tests: Vec<usize>,
        pub estimate: f64,
        pub seconds: Option<f64>,
        pub outcome: Option<Outcome>,
        pub missing: usize,
    }
}

#[cfg(test)]
mod tests {
    use ts_rs::{Config, TS};

    use super::*;

    #[test]
    fn the_scripts_types_are_up_to_date() {
        let config = Config::new().with_large_int("number");
        let enums = [Outcome::decl(&config), BazelStatus::decl(&config)];
        let all = [&enums[..], &declarations(&config)].concat().join("\n\n");
        let fresh =
            format!("// A test in schema.rs writes this file.\n\n{all}\n").replace(" \n", "\n");
        if fresh != include_str!("schema.d.ts") {
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/html/schema.d.ts");
            std::fs::write(path, fresh).unwrap();
            panic!("{path} was out of date. It has been written again, so commit it");
        }
    }
}
