//! What the tests and benchmarks share.

pub mod binary;
pub mod firmware;
pub mod five_cases;
pub mod junit;
pub mod results;
pub mod runner;
pub mod shell;
pub mod timing;
pub mod workloads;

use std::path::Path;

pub fn repository() -> &'static Path {
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    this_crate.ancestors().nth(2).unwrap()
}
