//! Classifiers that need no LibTorch.

mod ensemble;
mod forest;
pub mod hmm;
mod members;
mod prefix_forest;
mod taxonomy;
mod vote;
mod word_knn;

use kinless_core::{Classifier, Registry};

pub use forest::{Forest, Split};
pub use taxonomy::{Taxon, Taxonomy};

/// Adds this crate's classifiers.
pub fn register(registry: Registry) -> Registry {
    registry
        .with::<dyn Classifier, Forest>()
        .with::<dyn Classifier, ensemble::Ensemble>()
        .with::<dyn Classifier, word_knn::WordKnn>()
        .with::<dyn Classifier, vote::Vote>()
        .with::<dyn Classifier, prefix_forest::HmmForest>()
        .with::<dyn Classifier, prefix_forest::OpcodeForest>()
}
