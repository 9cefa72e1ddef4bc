//! Classifiers made of decision trees.

mod forest;

use kinless_core::{Classifier, Registry};

pub use forest::{Forest, Split};

/// Adds this crate's classifiers.
pub fn register(registry: Registry) -> Registry {
    registry.with::<dyn Classifier, Forest>()
}
