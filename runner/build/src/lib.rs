//! Turns sources into images with Zephyr's own CMake, and does shared work once.
//!
//! Every build starts in an empty directory. Each of its commands is a step, which is watched as
//! it runs. Where all that a step looked at is unchanged, a later build restores its result.

pub mod bazel;
mod builder;
mod cache;
mod compile;
mod digest;
mod environment;
mod files;
mod ninja;
mod observe;
mod places;
pub mod python;
pub mod scenarios;
mod slots;
mod step;
mod watchlist;
pub mod west;
mod work;
mod workspace;

pub use self::builder::{DEFAULT_CACHE_SIZE, Settings};
pub use self::watchlist::Watchlist;
