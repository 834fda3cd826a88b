//! Shared by several test programs, each of which uses a part.
#![allow(dead_code)]

pub mod firmware;
pub mod five_cases;
pub mod junit;
pub mod runner;
pub mod timing;
