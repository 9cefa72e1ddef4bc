//! Novelty detectors and threshold rules, and the parts that they are made of.
//!
//! A plug-in can build on [`linear`], [`Gaussians`], [`Neighbours`] and [`logits`], keep big arrays with [`packed`],
//! and test itself with [`contract::check`].

mod acceptance;
mod balanced;
mod bisect;
pub mod contract;
mod detectors;
mod gaussians;
pub mod logits;
mod neighbours;
mod shaping;
mod space;
mod thinning;

pub use kinless_core::packed;
use kinless_core::{Registry, ThresholdRule};
pub use kinless_linear::{self as linear, Metric, Neighbour, Neighbours};

pub use acceptance::Acceptance;
pub use gaussians::{Gaussians, Spread};
pub use space::Space;
pub use thinning::thinned;

/// Adds this crate's detectors and threshold rules.
pub fn register(registry: Registry) -> Registry {
    detectors::register(registry)
        .with::<dyn ThresholdRule, Acceptance>()
        .with::<dyn ThresholdRule, balanced::Balanced>()
}
