//! The host's sockets and pseudo-terminals, none of which ever blocks a board's thread.

mod connection;
mod pty;
mod tcp_port;
mod wait;

pub use connection::{Connection, read_available, write_available};
pub use pty::{Pty, PtyLink};
pub use tcp_port::TcpPort;
pub use wait::WaitSet;
