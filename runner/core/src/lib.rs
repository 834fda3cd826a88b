//! What every other crate speaks of: identities, cases, results, events and errors; and the judges.
//! It does no I/O.

pub mod catalog;
pub mod error;
pub mod event;
pub mod id;
pub mod judge;
pub mod record;
pub mod text;
pub mod wildcard;
pub mod withheld;
