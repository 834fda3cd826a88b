//! `plan`, and following a plan: the real program on stand-in firmware, and the splitting alone.

mod balance;
mod benches;
mod changes;
mod ci;
mod following;
mod pipeline;
mod project;
mod properties;
mod reporting;
mod selectors;
mod stored;
#[path = "../support/mod.rs"]
mod support;
mod timings;
mod workloads;
