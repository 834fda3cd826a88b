//! This process's own options, as they were typed.

use clap::CommandFactory;
use clap::parser::ValueSource;
use sha2::{Digest, Sha256};

use super::args::Cli;
use crate::report::rerun::TypedOption;

/// These take a command or an argument for another program, which may hold a secret.
const FREE_FORM: [&str; 5] = [
    "select_command",
    "flash_command",
    "serial_pty",
    "runner_arg",
    "default_runner_arg",
];

/// Those whose field's name `is_wanted`, in the order of `--help`.
pub fn options(is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    find(is_wanted).iter().map(TypedOption::word).collect()
}

/// The same, with a check number in place of each free-form value. The number shows that a value
/// has changed, and is too short to confirm a guess at it.
pub fn published_options(is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let published = |option: TypedOption| match &option.value {
        Some(value) if option.is_free_form => {
            format!(
                "{}=<left out, check {:.4x}>",
                option.name,
                Sha256::digest(value)
            )
        }
        _ => option.word(),
    };
    find(is_wanted).into_iter().map(published).collect()
}

pub fn find(is_wanted: impl Fn(&str) -> bool) -> Vec<TypedOption> {
    let command = Cli::command();
    let matches = command.clone().try_get_matches().unwrap_or_default();
    let Some((definition, given)) = matches
        .subcommand()
        .and_then(|(name, given)| Some((command.find_subcommand(name)?, given)))
    else {
        return Vec::new();
    };
    let mut options = Vec::new();
    for option in definition.get_arguments() {
        let id = option.get_id().as_str();
        let Some(name) = option
            .get_long()
            .filter(|_| is_wanted(id) && given.value_source(id) == Some(ValueSource::CommandLine))
        else {
            continue;
        };
        let typed = |value| TypedOption {
            name: format!("--{name}"),
            value,
            is_free_form: FREE_FORM.contains(&id),
        };
        if option.get_action().takes_values() {
            let values = given.get_raw(id).into_iter().flatten();
            options.extend(values.map(|value| typed(Some(value.display().to_string()))));
        } else {
            options.push(typed(None));
        }
    }
    options
}
