//! What each figure shows.

pub mod confusion;
pub mod curves;
pub mod diagnostics;
pub mod drift;
pub mod gallery;
pub mod inbox;
pub mod overview;
pub mod scores;
pub mod threshold;
