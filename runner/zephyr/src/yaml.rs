//! Reads the YAML files that people and Zephyr's build write.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_saphyr::{MessageFormatter, UserMessageFormatter};
use ztest_core::error::Error;
use ztest_core::text::{printable, shortened};

use crate::file::{ReadError, YAML};

const MAX_QUOTED: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum YamlError {
    #[error(transparent)]
    Unreadable(#[from] ReadError),
    #[error("{path}:{line}: {cause}")]
    Invalid {
        path: PathBuf,
        line: u64,
        cause: String,
    },
}

impl From<YamlError> for Error {
    fn from(error: YamlError) -> Self {
        Self::usage(error)
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, YamlError> {
    parse(&text_of(path)?, path)
}

pub fn text_of(path: &Path) -> Result<String, ReadError> {
    YAML.open(path, |file| YAML.text_from(file))
}

pub fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T, YamlError> {
    serde_saphyr::from_str(text).map_err(|error| {
        let mut line = error.location().map_or(1, |at| at.line());
        let mut cause = cause(error.without_snippet());
        let from_there = || {
            (1..)
                .zip(text.lines())
                .skip(line.saturating_sub(1) as usize)
        };
        let mut written = from_there().next().map_or("", |(_, written)| written);
        let has_tab = |(_, written): &(_, &str)| written.trim_start_matches(' ').starts_with('\t');
        // The parser may name the line before the tab.
        if let Some(tabbed) = from_there()
            .take(2)
            .find(has_tab)
            .filter(|_| cause.contains(" tab") || cause.starts_with("tab"))
        {
            (line, written) = tabbed;
            cause = "this line is indented with a tab; YAML needs spaces".to_owned();
        } else if written.contains('\u{a0}') {
            // Text copied from a web page often has no-break spaces, which look like plain ones.
            cause = "this line has a no-break space; type a plain one in its place".to_owned();
        } else if written.starts_with("```") {
            cause = "this line is Markdown's, not YAML; remove it".to_owned();
        }
        let quoted = shortened(&printable(written.trim_ascii().as_bytes()), MAX_QUOTED).to_string();
        YamlError::Invalid {
            path: path.to_owned(),
            line,
            cause: format!("{cause}\n| {quoted}"),
        }
    })
}

/// Rewords the parser's messages for the most common mistakes, which are too technical.
fn cause(error: &serde_saphyr::Error) -> String {
    match error {
        serde_saphyr::Error::AliasError { error, .. } => return cause(error.without_snippet()),
        serde_saphyr::Error::InvalidScalar { ty: "boolean", .. } => "expected true or false",
        serde_saphyr::Error::InvalidScalar { ty: "u32", .. } => {
            "expected a whole number, without quotes"
        }
        serde_saphyr::Error::Unexpected {
            expected: "sequence start",
            ..
        } => "expected a list, written [a, b] or with `- ` before each item",
        serde_saphyr::Error::Unexpected {
            expected: "mapping start",
            ..
        } => "expected keys with values",
        serde_saphyr::Error::Unexpected {
            expected: "string scalar",
            ..
        } => "expected a single value",
        _ => return UserMessageFormatter.format_message(error).into_owned(),
    }
    .to_owned()
}
