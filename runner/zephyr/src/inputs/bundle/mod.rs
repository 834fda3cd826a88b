//! A bundle: one zip file with all that a bench needs to run some images.
//!
//! It holds `bundle.json` and, for each image, a pruned copy of its build directory. Paths of the
//! build machine stay as they are inside; they are resolved as for any build that has moved.

mod pack;
mod unpack;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ztest_core::record::Status;

pub use self::pack::write;
pub use self::unpack::unpack;
use crate::image::Settings;

const FORMAT_VERSION: u32 = 1;
const MANIFEST: &str = "bundle.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    images: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    board: String,
    scenario: String,
    /// A build directory or a file, inside the bundle.
    path: PathBuf,
    settings: Settings,
    /// The result of a scenario that was not built.
    foregone: Option<Status>,
}

pub fn is_bundle(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .is_ok()
        && magic == *b"PK\x03\x04"
}
