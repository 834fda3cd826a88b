//! The real program with fake flashers, which log how they were called.

mod arguments;
mod build;
mod choice;
mod command_lines;
mod faults;
mod files;
mod hardware_map;
mod lab;
#[path = "../support/mod.rs"]
mod support;
mod west_and_custom;
