//! Finds the result files in a command line that clap has refused.
//!
//! They must be replaced even then, or the last run's results would be taken for this run's.

use std::ffi::OsString;
use std::path::PathBuf;

use super::ReportingArgs;

#[derive(Default)]
pub struct Refused {
    pub reporting: ReportingArgs,
    pub rerun_failed: Option<PathBuf>,
    /// Every other word, since any of them may name an input.
    pub inputs: Vec<PathBuf>,
}

impl Refused {
    pub fn of(arguments: impl Iterator<Item = OsString>) -> Self {
        let mut refused = Self::default();
        let mut words = arguments.skip(1).take_while(|word| word != "--").peekable();
        if !words
            .next()
            .is_some_and(|command| command == "run" || command == "replay")
        {
            return refused;
        }
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            let (name, attached) = match text.split_once('=') {
                Some((name, value)) if name.starts_with("--") => (name, Some(value.into())),
                _ => (&*text, None),
            };
            let file = match name {
                "--xml" => &mut refused.reporting.xml,
                "--html" => &mut refused.reporting.html,
                "--out" => &mut refused.reporting.out,
                "--rerun-failed" => &mut refused.rerun_failed,
                _ => {
                    refused.inputs.push(attached.unwrap_or(word).into());
                    continue;
                }
            };
            let is_value = |next: &OsString| !next.as_encoded_bytes().starts_with(b"-");
            let value = attached.or_else(|| words.next_if(is_value));
            *file = value.filter(|value| !value.is_empty()).map(PathBuf::from);
        }
        refused
    }
}
