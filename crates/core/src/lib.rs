//! The types and traits that every part of kinless shares.
//!
//! Data flows one way:
//! [`Dataset`] → [`Draw`] → [`Classifier`] → [`Outputs`] → [`Detector`] → [`Threshold`] → [`Predictions`].
//! Every replaceable part is a [`Component`], found by name in the [`Registry`].

mod algebra;
mod archive;
mod classifier;
mod clue;
mod context;
mod dataset;
mod detector;
mod draw;
mod error;
mod inputs;
mod leaves;
mod links;
mod matrix;
mod outputs;
pub mod packed;
mod predictions;
mod printable;
pub mod record;
mod registry;
mod sample_file;
mod seed;
mod sequences;
pub mod settings;
mod stopwatch;
mod taxonomy;
mod threshold;
mod token_sets;
mod view;

pub use algebra::{Algebra, Shortlists};
pub use archive::Archive;
pub use classifier::{Classifier, Labelled, Model, Nearest, Training};
pub use clue::{Among, Clue};
pub use context::{Context, OnDevice, Unattended};
pub use dataset::{Dataset, Family, Intake, Label, SetAside};
pub use detector::{AnyDetector, AnyScorer, Detector, Known, Observed, Scorer};
pub use draw::{Draw, Role};
pub use error::{Error, Key, Result, contained, ensure, nearest};
pub use inputs::{Inputs, Reads};
pub use leaves::{LeafSearch, RowsByLeaf};
pub use links::Links;
pub use matrix::{FeatureGroup, FeatureSet, Matrix};
pub use outputs::{Distances, Head, Need, Outputs, Probe, argmax, log_share, log_sum_exp, softmax};
pub use predictions::{Predictions, Truth, Verdict};
pub use printable::printable;
pub use registry::{Build, Choice, Component, Entry, Kind, Part, Registry};
pub use sample_file::SampleFile;
pub use seed::{Rng, Seed};
pub use sequences::{Sequences, Tokens};
pub use stopwatch::Stopwatch;
pub use taxonomy::{Taxon, Taxonomy};
pub use threshold::{Calibration, Rehearsal, Threshold, ThresholdRule};
pub use token_sets::{TokenSet, TokenSets};
pub use view::{Values, View, ViewKind, ViewSchema};

/// This version of kinless.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
