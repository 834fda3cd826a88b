//! The command that runs a failed case again.

use std::ffi::OsString;

use crate::catalog::parent_name;
use crate::record::ImageResult;
use crate::text::shell_line;

pub struct Rerun {
    pub via: Via,
    /// The runner's options that shaped this run.
    pub options: Vec<String>,
}

pub enum Via {
    CommandLine {
        program: String,
    },
    Bazel {
        label: String,
        platform: Option<String>,
    },
}

impl Rerun {
    pub fn add_to(
        &self,
        image: &mut ImageResult,
        can_select: bool,
        program_arguments: &[OsString],
    ) {
        let separator = program_arguments.first().map(|_| "--".to_owned());
        let arguments = program_arguments
            .iter()
            .map(|argument| argument.to_string_lossy().into_owned());
        let options: Vec<_> = self
            .options
            .iter()
            .cloned()
            .chain(separator)
            .chain(arguments)
            .collect();
        for case in &mut image.cases {
            // Only the firmware's failures: the rest need a fix, which their hint names.
            if case
                .failure()
                .is_none_or(|failure| failure.kind.exit_code() != 1)
            {
                continue;
            }
            let filter = (can_select && !case.suite.is_empty()).then(|| match case.is_case() {
                true => format!("{}.{}", case.suite, parent_name(&case.name)),
                false => case.suite.clone(),
            });
            case.rerun = Some(shell_line(self.words(&image.path, filter, &options)));
        }
    }

    fn words(&self, path: &str, filter: Option<String>, options: &[String]) -> Vec<String> {
        let mut words = Vec::new();
        match &self.via {
            Via::CommandLine { program } => {
                words.extend([program, "run", path].map(str::to_owned));
                words.extend(
                    filter
                        .into_iter()
                        .flat_map(|filter| ["--filter".to_owned(), filter]),
                );
                words.extend_from_slice(options);
            }
            Via::Bazel { label, platform } => {
                words.extend(["bazel", "test", label].map(str::to_owned));
                words.extend(
                    platform
                        .iter()
                        .map(|platform| format!("--platforms={platform}")),
                );
                words.extend(filter.map(|filter| format!("--test_filter={filter}")));
                words.extend(options.iter().map(|option| format!("--test_arg={option}")));
            }
        }
        words
    }
}
