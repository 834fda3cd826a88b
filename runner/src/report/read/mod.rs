//! Reads results back.

pub mod junit;
mod source;
mod xml;
