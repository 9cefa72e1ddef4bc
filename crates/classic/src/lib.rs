//! Classifiers that need no LibTorch.

mod ensemble;
mod forest;
mod word_knn;

use kinless_core::{Classifier, Registry};

pub use forest::{Forest, Split};

/// Adds this crate's classifiers.
pub fn register(registry: Registry) -> Registry {
    registry
        .with::<dyn Classifier, Forest>()
        .with::<dyn Classifier, ensemble::Ensemble>()
        .with::<dyn Classifier, word_knn::WordKnn>()
}
