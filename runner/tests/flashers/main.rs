//! The real program with fake flashers, which log how they were called.

mod arguments;
mod build;
mod choice;
mod command_lines;
mod faults;
mod files;
mod hardware_map;
mod kits;
mod lab;
mod started_by_flasher;
mod usb_host;
mod west_and_custom;
