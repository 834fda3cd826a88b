//! The runner's parsers, compiled from its own files. They are private to it, and depending on it
//! would build and instrument all of probe-rs.
#![allow(dead_code, reason = "the rest of the runner uses the rest")]

#[path = "../../runner/src/catalog.rs"]
pub mod catalog;
#[path = "../../runner/src/judge/dump.rs"]
pub mod fault_dump;
#[path = "../../runner/src/file.rs"]
pub mod file;
#[path = "../../runner/src/run/coverage/dump.rs"]
pub mod gcov_dump;
#[path = "../../runner/src/judge/mod.rs"]
pub mod judge;
#[path = "../../runner/src/target/qemu/launch.rs"]
pub mod launch;
#[path = "../../runner/src/record.rs"]
pub mod record;
#[path = "../../runner/src/text.rs"]
pub mod text;

#[path = "../../runner/src/image"]
pub mod image {
    pub mod config;
    pub mod elf;
    pub mod memory;
}

#[path = "../../runner/src/plan"]
pub mod plan {
    pub mod filter;
    pub mod patterns;
    mod wildcard;
    pub use wildcard::Wildcard;
}

/// A size for chunks that the fuzzer can steer, while real samples stay valid inputs.
pub fn chunk_size(input: &[u8]) -> usize {
    1 + input.len() % 97
}
