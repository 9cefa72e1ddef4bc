//! Novelty detectors and threshold rules.

mod acceptance;
mod detectors;

use kinless_core::{Registry, ThresholdRule};

pub use acceptance::Acceptance;

/// Adds this crate's detectors and threshold rules.
pub fn register(registry: Registry) -> Registry {
    detectors::register(registry).with::<dyn ThresholdRule, Acceptance>()
}
