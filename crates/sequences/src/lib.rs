//! Classifiers of opcode sequences: hidden Markov models and Word Mover's Distance.

pub mod hmm;
mod prefix_forest;
mod word_knn;

use kinless_core::{Classifier, Registry};

/// Adds this crate's classifiers.
pub fn register(registry: Registry) -> Registry {
    registry
        .with::<dyn Classifier, word_knn::WordKnn>()
        .with::<dyn Classifier, prefix_forest::HmmForest>()
        .with::<dyn Classifier, prefix_forest::OpcodeForest>()
}
