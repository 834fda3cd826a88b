//! This process's own options, as they were typed.

use clap::CommandFactory;
use clap::parser::ValueSource;

use super::args::Cli;

/// Those whose field's name `is_wanted`, in the order of `--help`.
pub fn options(is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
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
        match option.get_action().takes_values() {
            true => options.extend(
                given
                    .get_raw(id)
                    .into_iter()
                    .flatten()
                    .map(|value| format!("--{name}={}", value.display())),
            ),
            false => options.push(format!("--{name}")),
        }
    }
    options
}
