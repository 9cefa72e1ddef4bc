//! Open-set malware family recognition: name a sample's known family, or say that it is new.
//!
//! [`Method::fit`] makes a [`Recogniser`] of [`KnownRows`] in memory:
//!
//! ```
#![doc = include_str!("../../../examples/library/examples/in_memory.rs")]
//! ```
//!
//! Run an experiment:
//!
//! ```no_run
//! # fn main() -> kinless::Result<()> {
//! let experiment = kinless::Experiment::read("experiments/demo.toml", &[], &kinless::registry())?;
//! let run = kinless::run(&experiment, &kinless::RunOptions::default())?.run;
//! let main = &run.trials[0].detections[0];
//! println!("AUROC {:?}", kinless::eval::Metrics::of(&main.predictions).auroc);
//! # Ok(()) }
//! ```
//!
//! Put one of its models to work with [`SavedModel`]. Add a detector of your own with [`core::Detector`] and [`main`].

mod cli;
pub mod python;
mod saved_model;

pub use cli::{main, main_with};
pub use kinless_core::{self as core, Error, Registry, Result, VERSION};
pub use kinless_experiment::{Experiment, Finished, Import, Progress, RunOptions, Stage, import, read_run, run};
pub use kinless_method::{
    Alone, Candidate, Expectation, Finding, Inbox, InboxFindings, InboxOptions, JudgeOptions, KnownRows, Looks,
    Manifest, Method, Neighbour, Recogniser, Rejections, Samples, Way,
};
pub use saved_model::{PredictOptions, SavedModel};
pub use {
    kinless_data as data, kinless_detect as detect, kinless_eval as eval, kinless_llm as llm, kinless_models as models,
    kinless_report as report, ndarray,
};

/// Every component that kinless ships.
pub fn registry() -> Registry {
    let crates = [
        kinless_models::register,
        kinless_trees::register,
        kinless_method::register,
        kinless_sequences::register,
        kinless_llm::register,
        kinless_detect::register,
        kinless_tokens::register,
        python::register,
    ];
    crates.into_iter().fold(Registry::default(), |registry, register| register(registry))
}
