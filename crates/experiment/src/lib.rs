//! Experiment files, plans, run folders and Slurm.

mod experiment;
mod run;

pub use experiment::{DATA_PRESETS, Experiment, Settings, SlurmSettings};
pub use run::{Finished, PlannedRow, RunOptions, Submitted, dry_run, merge, read_run, run, run_task, submit};
