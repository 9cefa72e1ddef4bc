//! Classifiers and detectors of sets of tokens.

use kinless_core::Registry;

/// Adds this crate's components.
pub fn register(registry: Registry) -> Registry {
    registry
}
