//! Runs Zephyr test images and judges their consoles.
//!
//! ```text
//! inputs --> image --> plan --> target --> judge --> record --> report
//!            (what)    (which)  (where)    (pure)    (one truth)
//! ```

mod bench;
pub mod catalog;
pub mod cli;
mod debug;
mod file;
mod image;
mod inputs;
mod json;
pub mod judge;
mod os;
pub mod plan;
pub mod record;
pub mod report;
mod run;
mod target;
mod text;
mod withheld;
mod yaml;
