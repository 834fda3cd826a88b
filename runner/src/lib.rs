//! Runs Zephyr test images and judges their consoles.

mod cli;
pub mod commands;
mod run;
mod select;
mod terminal;
