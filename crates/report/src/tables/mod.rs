//! What each table holds.

pub mod data;
pub mod failures;
pub mod ranking;
