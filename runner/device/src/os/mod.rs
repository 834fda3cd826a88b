//! Child processes and descriptors, as every kind of target needs them.

mod blocking;
mod linux;
mod output;
mod process;
mod stream;
mod user;

pub use blocking::in_thread;
pub use linux::{port_user, private_tmp_reason, trace};
pub use output::{Standard, output_written, queue_output};
pub use process::{Process, pass_on};
pub use stream::{Keyboard, Stream, raw_pty};
pub use user::{home_dir, user_name};
