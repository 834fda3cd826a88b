//! The shell command that runs a test again. `run` and `report` both spell it here.

use crate::id::TestId;
use crate::text::shell_line;

/// What starts the test.
pub enum Via {
    CommandLine {
        program: String,
    },
    Bazel {
        label: String,
        platform: Option<String>,
    },
}

#[derive(Default)]
pub struct RerunCommand<'a> {
    /// The path that was given to `run`. Bazel knows it already.
    pub path: &'a str,
    /// The test as `path` alone names it, if `path` may hold others.
    pub test: Option<&'a TestId>,
    pub filter: Option<&'a str>,
    /// The runner's other options, and then the program's arguments.
    pub options: &'a [String],
    /// Makes Bazel run a test whose pass it has cached.
    pub skips_cache: bool,
}

impl RerunCommand<'_> {
    pub fn line(&self, via: &Via) -> String {
        let mut options = Vec::new();
        if let Some(test) = self.test {
            for (option, value) in [
                ("--scenario", &*test.label()),
                ("--platform", test.platform()),
            ] {
                if !value.is_empty() {
                    options.push(format!("{option}={value}"));
                }
            }
        }
        options.extend_from_slice(self.options);

        let mut words = Vec::new();
        match via {
            Via::CommandLine { program } => {
                words.extend([program, "run", self.path].map(str::to_owned));
                if let Some(filter) = self.filter {
                    words.extend(["--filter", filter].map(str::to_owned));
                }
                words.extend(options);
            }
            Via::Bazel { label, platform } => {
                words.extend(["bazel", "test", label].map(str::to_owned));
                if self.skips_cache {
                    words.push("--nocache_test_results".to_owned());
                }
                words.extend(platform.iter().map(|name| format!("--platforms={name}")));
                words.extend(self.filter.map(|filter| format!("--test_filter={filter}")));
                words.extend(options.iter().map(|option| format!("--test_arg={option}")));
            }
        }
        shell_line(words)
    }
}
