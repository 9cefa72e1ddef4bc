//! Experiment files, plans, run folders and Slurm.
//!
//! ```text
//! file -> Experiment -> plan (data, draws, trials) -> folder -> trials side by side -> results and report
//! ```

mod experiment;
mod run;

pub use experiment::{DATA_PRESETS, Experiment, InboxSettings, Settings, SlurmSettings};
pub use run::{
    Finished, Import, OnProgress, PlannedRow, Progress, RunOptions, Stage, Submitted, dry_run, import, merge,
    parse_size, read_run, run, run_task, set_program, show_size, submit,
};
