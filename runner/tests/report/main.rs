//! `report`, and the readers under it.

mod junit_reader;
