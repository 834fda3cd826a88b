//! Child processes and descriptors, as every kind of target needs them.

mod linux;
mod process;
mod stream;
mod temp;
mod user;

pub use linux::{port_user, private_tmp_reason, trace};
pub use process::{Process, pass_on};
pub use stream::{Stream, raw_pty};
pub use temp::{private_dir, private_dir_in};
pub use user::{home_dir, user_name};
