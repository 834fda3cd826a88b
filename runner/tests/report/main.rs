//! `report`, `run --html`, and the readers under them. `browser-tests/` tests the page's script.

#[path = "../support/mod.rs"]
mod support;

mod bazel;
mod fixtures;
mod inputs;
mod junit_reader;
mod outputs;
mod page;
mod plans;
mod reported;
