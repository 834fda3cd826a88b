//! Child processes and descriptors, as every kind of target needs them.

mod linux;
mod process;
mod stream;

pub use process::Process;
pub use stream::{Stream, raw_pty};
