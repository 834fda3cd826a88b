//! The command that runs a failed case again.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ffi::OsString;

use crate::catalog::parent_name;
use crate::image::Image;
use crate::record::{CaseResult, Failure, ImageResult};
use crate::text::{parse_number, shell_line};
use crate::withheld;

/// Begins the note that ends a stored command from which arguments were left out. A shell refuses a
/// line that ends in `>`, so the command cannot be pasted and run without them by mistake.
const LEFT_OUT_NOTE: &str = " <left out: ";

/// One of the runner's options, as it was typed.
pub struct TypedOption {
    pub name: String,
    pub value: Option<String>,
    pub is_free_form: bool,
}

impl TypedOption {
    pub fn word(&self) -> String {
        match &self.value {
            Some(value) => format!("{}={value}", self.name),
            None => self.name.clone(),
        }
    }
}

/// What follows the image and the filter.
struct Options {
    all: Vec<String>,
    /// Without free-form arguments, for files that CI publishes.
    published: Vec<String>,
    left_out: BTreeSet<String>,
}

impl Options {
    fn new(image: &Image, given: Vec<TypedOption>, program_arguments: &[OsString]) -> Self {
        let (mut all, mut published) = (image.selectors.clone(), image.selectors.clone());
        let mut left_out = BTreeSet::new();
        for option in given {
            all.push(option.word());
            if option.is_free_form {
                left_out.insert(option.name);
            } else {
                published.push(option.word());
            }
        }
        let arguments: Vec<_> = program_arguments
            .iter()
            .map(|argument| argument.to_string_lossy().into_owned())
            .collect();
        // What follows `-testargs` is the test's own, whatever it is called.
        let seeds: Vec<_> = arguments
            .iter()
            .take_while(|argument| argument.trim_start_matches('-') != "testargs")
            .filter(|argument| is_seed(argument))
            .cloned()
            .collect();
        if seeds.len() < arguments.len() {
            let mut others = arguments.clone();
            others.retain(|argument| !seeds.contains(argument));
            withheld::options_with_values(&others);
            left_out.insert("arguments of the program".to_owned());
        }
        for (words, arguments) in [(&mut all, arguments), (&mut published, seeds)] {
            if !arguments.is_empty() {
                words.push("--".to_owned());
                words.extend(arguments);
            }
        }
        Self {
            all,
            published,
            left_out,
        }
    }
}

fn is_seed(argument: &str) -> bool {
    let Some(("-seed" | "--seed", number)) = argument.split_once('=') else {
        return false;
    };
    parse_number(number).is_some()
}

/// The end of a stored command that says what it lacks, if it lacks anything.
pub fn left_out_note(command: &str) -> Option<&str> {
    command.rfind(LEFT_OUT_NOTE).map(|start| &command[start..])
}

pub struct Rerun {
    pub via: Via,
    /// The runner's options that shaped this run, which only a failure needs. It is told whether
    /// Bazel runs us, and whether the image's own selectors name its scenario.
    pub options: fn(bool, bool) -> Vec<TypedOption>,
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
            Options::new(image, given, program_arguments)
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
            let line = |options| shell_line(self.words(&result.path, filter.clone(), options));
            let mut published = line(&options.published);
            if !options.left_out.is_empty() {
                let names: Vec<_> = options.left_out.iter().map(String::as_str).collect();
                published += &format!("{LEFT_OUT_NOTE}{}>", names.join(", "));
                case.rerun_in_full = Some(line(&options.all).into());
            }
            case.rerun = Some(published);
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
