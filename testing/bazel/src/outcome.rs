//! What a command printed, and how it ended.

use std::process::Command;

/// A finished command. Its checks show the whole output when they fail.
pub struct Outcome {
    code: Option<i32>,
    output: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let finished = command
            .output()
            .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        Self {
            code: finished.status.code(),
            output: String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat()).into(),
        }
    }

    pub fn output(&self) -> &str {
        &self.output
    }

    /// The arguments of the `bazel` command that the runner printed for a failed case.
    #[track_caller]
    pub fn rerun_arguments(&self) -> String {
        let mut lines = self.output.lines();
        lines
            .find_map(|line| line.trim_start().strip_prefix("rerun: bazel "))
            .unwrap_or_else(|| panic!("no rerun command in:\n{}", self.output))
            // No shell is there to remove them.
            .replace('\'', "")
    }

    #[track_caller]
    pub fn exits_with(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "in:\n{}", self.output);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits_with(0)
    }

    #[track_caller]
    pub fn fails_to_build(self) -> Self {
        self.exits_with(1)
    }

    #[track_caller]
    pub fn fails_a_test(self) -> Self {
        self.exits_with(3)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.output.contains(text),
            "no {text:?} in:\n{}",
            self.output
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.output.contains(text), "{text:?} in:\n{}", self.output);
        self
    }

    /// Checks how Bazel's summary line for `label` begins, as in `(cached) PASSED`.
    #[track_caller]
    pub fn reports(self, label: &str, status: &str) -> Self {
        let reported = self
            .output
            .lines()
            .filter_map(|line| line.strip_prefix(label)?.strip_prefix(' '))
            .any(|rest| rest.trim_start().starts_with(status));
        assert!(reported, "{label} is not {status} in:\n{}", self.output);
        self
    }
}
