//! The command that runs a failed case again.

use std::cell::LazyCell;
use std::ffi::OsString;

use crate::catalog::parent_name;
use crate::image::Image;
use crate::record::{CaseResult, Failure, ImageResult};
use crate::text::shell_line;

pub struct Rerun {
    pub via: Via,
    /// The runner's options that shaped this run, which only a failure needs. It is told whether
    /// Bazel runs us, and whether the image's own selectors name its scenario.
    pub options: fn(bool, bool) -> Vec<String>,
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
        result: &mut ImageResult,
        image: &Image,
        can_select: bool,
        program_arguments: &[OsString],
    ) {
        let options = LazyCell::new(|| {
            let given = (self.options)(
                matches!(self.via, Via::Bazel { .. }),
                !image.selectors.is_empty(),
            );
            let separator = program_arguments.first().map(|_| "--".to_owned());
            let arguments = program_arguments
                .iter()
                .map(|argument| argument.to_string_lossy().into_owned());
            image
                .selectors
                .iter()
                .cloned()
                .chain(given)
                .chain(separator)
                .chain(arguments)
                .collect::<Vec<_>>()
        });
        // Other failures need a fix, which their hint names.
        let is_worth_it = |case: &&mut CaseResult| {
            case.is_flaky() || case.failure().is_some_and(Failure::is_the_firmwares)
        };
        for case in result.cases.iter_mut().filter(is_worth_it) {
            let filter = (can_select && !case.suite.is_empty()).then(|| match case.is_case() {
                true => format!("{}.{}", case.suite, parent_name(&case.name)),
                false => case.suite.clone(),
            });
            case.rerun = Some(shell_line(self.words(&result.path, filter, &options)));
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
