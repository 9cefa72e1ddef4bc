//! What each table holds.

pub mod data;
pub mod datasets;
pub mod drift;
pub mod failures;
pub mod inbox;
pub mod metrics;
pub mod ranking;
mod rows;
pub mod terms;
