//! Fitting and calibrating a method, and the recogniser that comes of it.
//!
//! [`KnownRows`] → [`Method::fit`] → [`Recogniser`] → [`Finding`]. An experiment uses [`Fitting`], the steps of
//! `fit`, to let one training serve many detectors.

mod ensemble;
mod fitting;
mod guard;
mod includes;
mod known;
mod members;
pub mod method;
pub mod presets;
mod recogniser;
mod samples;
mod vote;

use kinless_core::{Classifier, Registry};

pub use fitting::{Calibrated, Fitting, Judged, Tested, rows_at_once};
pub use kinless_inbox::{Looks, Way};
pub use known::KnownRows;
pub use method::{Method, NamedDetector};
pub use recogniser::{
    Alone, Candidate, Expectation, Finding, Inbox, InboxFindings, InboxOptions, JudgeOptions, Manifest, Neighbour,
    Percent, Recogniser, Rejections, embedding,
};
pub use samples::Samples;

/// Adds the classifiers that are made of others.
pub fn register(registry: Registry) -> Registry {
    registry.with::<dyn Classifier, ensemble::Ensemble>().with::<dyn Classifier, vote::Vote>()
}
