//! Reads JSON files: twister's lists, and our own records, plans and manifests.

use std::io;
use std::path::Path;

use serde::de::DeserializeOwned;
use ztest_core::error::Error;
use ztest_core::text::decoded;

use crate::file::JSON;

fn read_with<T>(path: &Path, parse: impl FnOnce(&str) -> io::Result<T>) -> Result<T, Error> {
    Ok(JSON.open(path, |mut file| {
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut file, &mut bytes)?;
        parse(&decoded(&bytes))
    })?)
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    read_with(path, |text| Ok(serde_json::from_str(text)?))
}

/// Reads a file of ours, and refuses one that a later release has written in a newer format.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest_version: u32) -> Result<T, Error> {
    read_with(path, |text| parse_versioned(text, newest_version))
}

pub fn parse_versioned<T: DeserializeOwned>(text: &str, newest_version: u32) -> io::Result<T> {
    #[derive(serde::Deserialize)]
    struct Head {
        format_version: u32,
    }
    match serde_json::from_str::<Head>(text)?.format_version {
        version if version <= newest_version => Ok(serde_json::from_str(text)?),
        version => Err(io::Error::other(format!(
            "it has format version {version}, which needs a newer ztest-runner"
        ))),
    }
}
