//! Gives each failed case the command that runs it again, with the options of this run.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ffi::OsString;

use ztest_core::catalog::parent_name;
use ztest_core::id::TestId;
use ztest_core::record::{CaseResult, Failure, TestResult};
use ztest_core::rerun::RerunCommand;
pub use ztest_core::rerun::Via;
use ztest_core::text::parse_number;
use ztest_core::withheld;
use ztest_core::withheld::LEFT_OUT_NOTE;
use ztest_zephyr::image::Origin;

use super::Test;
use ztest_plan::candidate::Venue;

/// One of the runner's options, as it was typed.
#[derive(Clone)]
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

/// The words that follow the image and the filter in the command.
struct Options {
    all: Vec<String>,
    /// Without free-form arguments, for files that CI publishes.
    published: Vec<String>,
    left_out: BTreeSet<String>,
}

impl Options {
    fn new(test: &Test, given: &[TypedOption], program_arguments: &[OsString]) -> Self {
        let is_in_container = test.image.origin == Origin::Container;
        let mut all = Vec::new();
        let mut published = Vec::new();
        let mut left_out = BTreeSet::new();
        for option in given {
            if is_in_container && option.name == "--scenario" {
                continue;
            }
            all.push(option.word());
            if option.is_free_form {
                left_out.insert(option.name.clone());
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

pub struct Rerun {
    pub via: Via,
    /// The runner's options that shaped this run.
    pub options: Vec<TypedOption>,
}

impl Rerun {
    pub fn add_to(&self, result: &mut TestResult, test: &Test, program_arguments: &[OsString]) {
        let options = LazyCell::new(|| Options::new(test, &self.options, program_arguments));
        // A wrapper script may pass `-list` and `-test=` on.
        let can_select = test.can_select || test.image.elf.is_none() && test.venue == Venue::Host;
        // Other failures need a fix, which their hint names.
        let is_worth_rerunning = |case: &&mut CaseResult| {
            case.is_flaky() || case.failure().is_some_and(Failure::is_the_firmwares)
        };
        for case in result.cases.iter_mut().filter(is_worth_rerunning) {
            let filter = if !can_select || case.suite.is_empty() {
                None
            } else if case.is_case() {
                Some(format!("{}.{}", case.suite, parent_name(&case.name)))
            } else {
                Some(case.suite.clone())
            };
            let image = &test.image;
            let id = TestId::new(test.id.platform(), &image.scenario)
                .with_instance(image.instance_in_path);
            let line = |options| {
                let command = RerunCommand {
                    path: &result.path,
                    test: (image.origin == Origin::Container).then_some(&id),
                    filter: filter.as_deref(),
                    options,
                    skips_cache: false,
                };
                command.line(&self.via)
            };
            let mut published = line(&options.published);
            if !options.left_out.is_empty() {
                let names: Vec<_> = options.left_out.iter().map(String::as_str).collect();
                published += &format!("{LEFT_OUT_NOTE}{}>", names.join(", "));
                case.rerun_in_full = Some(line(&options.all).into());
            }
            case.rerun = Some(published);
        }
    }
}
