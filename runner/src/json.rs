//! Reads JSON files: twister's lists, and our own records and manifests.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::record::Failure;

const MAX_BYTES: u64 = 1 << 30;

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Failure> {
    let parse = || {
        let file = File::open(path)?;
        if file.metadata()?.len() > MAX_BYTES {
            return Err(io::Error::other(
                "it is larger than 1 GiB, the limit for a JSON file",
            ));
        }
        Ok(serde_json::from_reader(BufReader::new(
            encoding_rs_io::DecodeReaderBytes::new(file),
        ))?)
    };
    parse().map_err(|error| Failure::usage(format!("cannot read {}: {error}", path.display())))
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
