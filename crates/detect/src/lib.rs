//! Novelty detectors and threshold rules, and the parts that they are made of.
//!
//! A plug-in can build on [`linear`], [`Gaussians`], [`Neighbours`] and [`logits`], keep big arrays with [`packed`],
//! and test itself with [`contract::check`].

mod acceptance;
mod balanced;
pub mod contract;
mod detectors;
mod gaussians;
pub mod linear;
pub mod logits;
mod neighbours;
mod shaping;
mod space;
mod thinning;

pub use kinless_core::packed;
use kinless_core::{Registry, ThresholdRule};

pub use acceptance::Acceptance;
pub use gaussians::{Gaussians, Spread};
pub use neighbours::{Metric, Neighbour, Neighbours};
pub use space::Space;
pub use thinning::thinned;

/// Adds this crate's detectors and threshold rules.
pub fn register(registry: Registry) -> Registry {
    detectors::register(registry)
        .with::<dyn ThresholdRule, Acceptance>()
        .with::<dyn ThresholdRule, balanced::Balanced>()
}
