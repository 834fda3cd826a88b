//! The types that all other crates share, and the judge. This crate does no I/O.

pub mod catalog;
pub mod error;
pub mod event;
pub mod id;
pub mod judge;
pub mod record;
pub mod rerun;
pub mod text;
pub mod wildcard;
pub mod withheld;
