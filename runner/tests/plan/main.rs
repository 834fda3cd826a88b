//! `plan`, and following a plan: the real program on stand-in firmware, and the splitting alone.

mod accounting;
mod balance;
mod benches;
mod changes;
mod ci;
mod following;
mod histories;
mod pipeline;
mod project;
mod properties;
mod reporting;
mod selectors;
mod stored;
mod timings;
