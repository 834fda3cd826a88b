//! Reads the YAML files that people and Zephyr's build write.

use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use serde::de::DeserializeOwned;
use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

use crate::file::{ReadError, YAML};
use crate::record::Failure;
use crate::text::{printable, shortened};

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

impl From<YamlError> for Failure {
    fn from(error: YamlError) -> Self {
        Self::usage(error)
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, YamlError> {
    parse(&text_of(path)?, path)
}

pub fn text_of(path: &Path) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    YAML.open(path, |file| {
        DecodeReaderBytes::new(file).read_to_end(&mut bytes)
    })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T, YamlError> {
    serde_saphyr::from_str(text).map_err(|error| {
        let line = error.location().map_or(1, |at| at.line());
        let written = text
            .lines()
            .nth(line.saturating_sub(1) as usize)
            .unwrap_or("")
            .trim_ascii();
        let quoted = shortened(&printable(written.as_bytes()), MAX_QUOTED).to_string();
        // Text copied from a web page has them, and they look like spaces.
        let cause = match written.contains('\u{a0}') {
            true => "this line has a no-break space; type a plain one in its place".to_owned(),
            false => cause(error.without_snippet()),
        };
        YamlError::Invalid {
            path: path.to_owned(),
            line,
            cause: format!("{cause}\n| {quoted}"),
        }
    })
}

/// The parser's own words for the commonest mistakes are a programmer's.
fn cause(error: &Error) -> String {
    match error {
        Error::AliasError { error, .. } => return cause(error.without_snippet()),
        Error::InvalidScalar { ty: "boolean", .. } => "expected true or false",
        Error::Unexpected {
            expected: "sequence start",
            ..
        } => "expected a list, written [a, b] or with `- ` before each item",
        Error::Unexpected {
            expected: "mapping start",
            ..
        } => "expected keys with values",
        Error::Unexpected {
            expected: "string scalar",
            ..
        } => "expected a single value",
        _ => return UserMessageFormatter.format_message(error).into_owned(),
    }
    .to_owned()
}
