//! Networks, objectives, novelty synthesis and the trainer, on LibTorch.
//!
//! The `neural` classifier pairs any [`Network`] with any [`Objective`] under one trainer.

mod adam;
mod algebra;
mod arrays;
pub mod check;
pub mod device;
mod fitted;
mod frozen;
mod layers;
mod learner;
mod networks;
mod neural;
mod noise;
mod objectives;
mod pictures;
mod pretrained;
mod schedule;
mod supply;
mod trainer;
mod weights;

pub use adam::AdamSettings;
pub use algebra::algebra;
use kinless_core::{Classifier, Registry};
pub use layers::{BatchNorm, Linear, Pass};
pub use networks::{Body, Net, Network};
pub use noise::Noise;
pub use objectives::{Batch, Loss, Objective, Setup, Step};
pub use tch;
pub use weights::{Init, Weights};

/// Adds this crate's classifier, networks and objectives, and the views that they read.
pub fn register(registry: Registry) -> Registry {
    let registry = registry.with::<dyn Classifier, neural::Neural>();
    kinless_encode::register(objectives::register(networks::register(registry)))
}
