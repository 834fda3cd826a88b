//! Reads JSON files: twister's lists, and our own records and manifests.

use std::io::BufReader;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use serde::de::DeserializeOwned;

use crate::file::JSON;
use crate::record::Failure;

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Failure> {
    Ok(JSON.open(path, |file| {
        let text = BufReader::new(DecodeReaderBytes::new(file));
        Ok(serde_json::from_reader(text)?)
    })?)
}

/// For a file of ours, which a later release may have written.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest_version: u32) -> Result<T, Failure> {
    #[derive(serde::Deserialize)]
    struct Head {
        format_version: u32,
    }
    match read::<Head>(path)?.format_version {
        version if version <= newest_version => read(path),
        version => Err(Failure::usage(format!(
            "{} has format version {version}, which needs a newer ztest-runner",
            path.display()
        ))),
    }
}
