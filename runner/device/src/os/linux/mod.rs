//! The calls that only Linux has.

mod container;
mod lifeline;
mod port_user;
pub mod trace;

pub use container::private_tmp_reason;
pub use lifeline::Lifeline;
pub use port_user::port_user;
