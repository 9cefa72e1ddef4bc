//! What each table holds.

pub mod data;
pub mod drift;
pub mod failures;
pub mod ranking;
