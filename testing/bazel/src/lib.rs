//! Drives a real Bazel in a temporary copy of this repository.

mod bench;
mod outcome;
mod remote;
mod report;
mod workspace;

pub use bench::Bench;
pub use outcome::Outcome;
pub use remote::RemoteServer;
pub use report::{Case, Status};
pub use workspace::Workspace;
