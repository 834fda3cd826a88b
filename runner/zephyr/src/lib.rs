//! Reads what Zephyr and twister write: images, Kconfig, scenarios, `twister.json` and bundles.

pub mod file;
pub mod gcov;
pub mod image;
pub mod inputs;
pub mod json;
pub mod platform;
pub mod qemu;
pub mod temp;
pub mod yaml;
