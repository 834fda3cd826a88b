//! Where the bytes of a result's file are.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    File(PathBuf),
}

impl Source {
    /// The whole of it, unless it is larger than `limit`.
    pub fn read(&self, limit: u64) -> Result<Vec<u8>, String> {
        let Self::File(path) = self;
        let read = || {
            let mut bytes = Vec::new();
            File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
            io::Result::Ok(bytes)
        };
        match read().map_err(|error| error.to_string())? {
            bytes if bytes.len() as u64 <= limit => Ok(bytes),
            _ => Err(format!(
                "it is larger than the limit of {} MiB",
                limit >> 20
            )),
        }
    }
}
