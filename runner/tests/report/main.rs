//! `report`, `run --html`, and the readers under them. `testing/browser/` tests the page's script.

mod bazel;
mod inputs;
mod junit_reader;
mod outputs;
mod page;
mod plans;
mod reported;
mod rerun;
