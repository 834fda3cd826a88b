//! Chooses tests and splits them over CI jobs. It does no I/O.

mod by_name;
pub mod candidate;
pub mod draft;
mod estimate;
pub mod file;
mod filter;
mod follow;
pub mod history;
mod names;
pub mod patterns;
mod selection;
pub mod selectors;
mod shard;
mod split;
mod summary;
mod tally;
mod unchanged;

pub use self::by_name::match_names;
pub use self::file::PlanFile;
pub use self::filter::Filter;
pub use self::names::{ResultName, plain_label};
pub use self::patterns::without_values;
pub use self::selection::Selection;
pub use self::shard::Shard;
pub use self::tally::{Missing, Tally};
