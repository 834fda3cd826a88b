//! The options of the command line as they were typed, for rerun commands and for plans.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};
use sha2::{Digest, Sha256};

use crate::run::TypedOption;

/// These take a command or an argument for another program, which may hold a secret.
const FREE_FORM: [&str; 5] = [
    "select_command",
    "flash_command",
    "serial_pty",
    "runner_arg",
    "default_runner_arg",
];

/// Each option with the name of its field, in the order of `--help`.
#[derive(Default)]
pub struct TypedOptions(Vec<(String, TypedOption)>);

impl TypedOptions {
    pub(super) fn of(definition: &Command, given: &ArgMatches) -> Self {
        let mut options = Vec::new();
        for option in definition.get_arguments() {
            let id = option.get_id().as_str();
            // clap adds `--help` to the definition, but not to the matches.
            let is_typed = given.ids().any(|given| given == id)
                && given.value_source(id) == Some(ValueSource::CommandLine);
            let (Some(name), true) = (option.get_long(), is_typed) else {
                continue;
            };
            let typed = |value| {
                let option = TypedOption {
                    name: format!("--{name}"),
                    value,
                    is_free_form: FREE_FORM.contains(&id),
                };
                (id.to_owned(), option)
            };
            if option.get_action().takes_values() {
                let values = given.get_raw(id).into_iter().flatten();
                options.extend(values.map(|value| typed(Some(value.display().to_string()))));
            } else {
                options.push(typed(None));
            }
        }
        Self(options)
    }

    /// `is_wanted` is given the name of an option's field, such as `fail_fast`.
    pub fn only(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &TypedOption> {
        let wanted = self.0.iter().filter(move |(id, _)| is_wanted(id));
        wanted.map(|(_, option)| option)
    }

    pub fn words(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        self.only(is_wanted).map(TypedOption::word).collect()
    }

    /// Like `words`, but with a short checksum in place of each free-form value. The checksum shows
    /// when a value changes, and is too short to confirm a guess at a secret.
    pub fn published_words(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let published = |option: &TypedOption| match &option.value {
            Some(value) if option.is_free_form => {
                let check = Sha256::digest(value);
                format!("{}=<left out, check {check:.4x}>", option.name)
            }
            _ => option.word(),
        };
        self.only(is_wanted).map(published).collect()
    }
}
