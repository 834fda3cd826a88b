//! Shows results: one record as JUnit XML and as JSON, and many as a report.

pub mod demands;
mod descriptor;
pub mod files;
mod history;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod merged;
pub mod model;
mod outcome;
mod overwriting;
pub mod planned;
pub mod read;
mod source;

pub use self::outcome::Counts;
