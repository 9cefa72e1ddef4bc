//! Open-set malware family recognition: name a sample's known family, or say that it is new.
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

mod archive_file;
mod cli;
mod experiment;
mod model;
mod pipeline;
mod run;

pub use cli::main;
pub use experiment::Experiment;
pub use kinless_core::{self as core, Error, Registry, Result};
pub use model::{Finding, Neighbour, PredictOptions, SavedModel};
pub use run::{Finished, RunOptions, read_run, run};
pub use {
    kinless_data as data, kinless_detect as detect, kinless_eval as eval, kinless_llm as llm, kinless_models as models,
    kinless_report as report, ndarray,
};

/// Every component that kinless ships.
pub fn registry() -> Registry {
    kinless_detect::register(kinless_llm::register(kinless_classic::register(kinless_models::register(
        Registry::default(),
    ))))
}

/// This version of kinless.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
