//! Reads the YAML files that people and Zephyr's build write.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use serde::de::DeserializeOwned;

use crate::record::Failure;

const MAX_BYTES: u64 = 4 << 20;

#[derive(Debug, thiserror::Error)]
pub enum YamlError {
    #[error("cannot read {path}: {source}")]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{0} is larger than 4 MiB, the limit for a YAML file")]
    TooLarge(PathBuf),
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
    let mut text = String::new();
    File::open(path)
        .and_then(|file| DecodeReaderBytes::new(file.take(MAX_BYTES + 1)).read_to_string(&mut text))
        .map_err(|source| YamlError::Unreadable {
            path: path.to_owned(),
            source,
        })?;
    if text.len() as u64 > MAX_BYTES {
        return Err(YamlError::TooLarge(path.to_owned()));
    }
    serde_saphyr::from_str(&text).map_err(|error| {
        let cause = error.without_snippet().to_string();
        YamlError::Invalid {
            path: path.to_owned(),
            line: error.location().map_or(1, |at| at.line()),
            cause: cause
                .rsplit_once(" at line ")
                .map_or(&*cause, |(cause, _)| cause)
                .to_owned(),
        }
    })
}
