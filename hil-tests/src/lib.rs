//! A lab bench without hardware: nRF51822 boards, each with a debug probe and a UART, that
//! unmodified probe-rs, pyOCD and OpenOCD can flash.
//!
//! ```text
//! probe-rs -- Glasgow, TCP ------+
//! pyOCD ----- remote probe, TCP -+- probe -- chip -- qemu
//! OpenOCD --- Bus Pirate, pty ---+             |
//! console --- pty or TCP ---------- uart ------+
//! ```
//!
//! One thread per board runs all of it, so events have a single order: whatever the firmware
//! printed before a halt is on the UART before the debugger hears of the halt.

mod board;
mod chip;
mod error;
mod hardware_map;
mod host;
pub mod lab;
mod power_switch;
mod probe;
mod qemu;
mod rig;
mod uart;

pub use board::VirtualBoard;
pub use chip::CoreState;
pub use error::{Error, Result};
pub use hardware_map::Flasher;
pub use uart::Wire;
