//! Classifiers made of decision trees.

mod blocks;
mod boosted;
mod forest;
mod synthetic;

use kinless_core::{Classifier, Family, Registry};

pub use forest::{Forest, Split};

/// Adds this crate's classifiers.
pub fn register(registry: Registry) -> Registry {
    registry.with::<dyn Classifier, Forest>().with::<dyn Classifier, boosted::BoostedTrees>()
}

/// The rows' numbers, in order of family.
fn by_family(labels: &[Family]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_key(|&row| labels[row]);
    order
}

/// A cut midway from `low` to `high`, and below `high`.
fn midway(low: f32, high: f32) -> f32 {
    Some(low.midpoint(high)).filter(|&cut| cut < high).unwrap_or(low)
}
