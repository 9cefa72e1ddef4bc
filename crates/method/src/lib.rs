//! Fitting and calibrating a method, and the recogniser that comes of it.
#![allow(missing_docs)]

mod ensemble;
mod includes;
mod members;
pub mod method;
pub mod model;
pub mod pipeline;
pub mod presets;
mod vote;

use kinless_core::{Classifier, Registry};

pub use method::{Method, NamedDetector};

/// Adds the classifiers that are made of others.
pub fn register(registry: Registry) -> Registry {
    registry.with::<dyn Classifier, ensemble::Ensemble>().with::<dyn Classifier, vote::Vote>()
}
