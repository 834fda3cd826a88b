//! Runs Zephyr test images and judges their consoles.

mod build;
mod cli;
pub mod commands;
mod run;
mod select;
mod terminal;
