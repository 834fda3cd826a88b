//! Starts programs, emulators and boards, and reads their consoles. Locks, flashers and debuggers
//! are here too.

pub mod bench;
pub mod debug;
pub mod os;
pub mod target;
