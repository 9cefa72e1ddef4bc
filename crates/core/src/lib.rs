//! The types and traits that every part of kinless shares.
//!
//! Data flows one way:
//! [`Dataset`] → [`Draw`] → [`Classifier`] → [`Outputs`] → [`Detector`] → [`Threshold`] → [`Predictions`].
//! Every replaceable part is a [`Component`], found by name in the [`Registry`].

mod archive;
mod classifier;
mod dataset;
mod detector;
mod draw;
mod error;
mod inputs;
mod outputs;
mod predictions;
pub mod record;
mod registry;
mod seed;
mod sequences;
pub mod settings;
mod threshold;

pub use archive::Archive;
pub use classifier::{Classifier, Labelled, Model, Session, Training, Unattended};
pub use dataset::{Dataset, Family, Intake, Label};
pub use detector::{AnyDetector, AnyScorer, Detector, Known, Observed, Scorer};
pub use draw::{Draw, Role};
pub use error::{Error, Key, Result, ensure, nearest};
pub use inputs::{FeatureGroup, FeatureSet, InputKind, Inputs, Matrix};
pub use outputs::{Head, Need, Outputs, Probe, argmax, log_share, log_sum_exp, softmax};
pub use predictions::{Predictions, Truth, Verdict};
pub use registry::{Build, Choice, Component, Entry, Kind, Part, Registry};
pub use seed::{Rng, Seed};
pub use sequences::{Sequences, Tokens};
pub use threshold::{Calibration, Rehearsal, Threshold, ThresholdRule};
