//! Tests of the virtual bench itself, with the real probe-rs, OpenOCD and pyOCD as its clients.

mod command_line;
mod core_control;
mod flashing;
mod killed_clients;
mod probe_faults;
mod support;
mod uart;
