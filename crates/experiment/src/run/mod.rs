//! Running an experiment: plan the trials, run those that are not finished, gather the results.

mod choice;
mod context;
mod folder;
mod identity;
mod import;
mod inbox;
mod layout;
mod lock;
mod memory;
mod names;
mod options;
mod plan;
mod prepare;
mod progress;
mod records;
mod results;
mod schedule;
mod scored;
mod slurm;
mod tables;
mod trial;
mod trials;

use std::path::Path;

use folder::RunFolder;
pub use import::{Import, import};
use kinless_core::record::DrawSummary;
use kinless_core::{Error, Result};
use kinless_models::device::Devices;
use memory::Budget;
pub use memory::{parse_size, show_size};
pub use options::{OnProgress, Progress, RunOptions, Stage};
use plan::RunPlan;
pub use results::{Finished, read_run};
pub use slurm::{Submitted, set_program, submit};

use crate::experiment::Experiment;

/// Runs an experiment, or what is left of it. It prints nothing and installs no signal handler; its log goes to `tracing`.
///
/// ```no_run
/// let experiment = kinless::Experiment::read("study.toml", &[], &kinless::registry())?;
/// let options = kinless::RunOptions { out: Some("runs/first".into()), ..Default::default() };
/// for trial in kinless::run(&experiment, &options)?.run.trials {
///     let metrics = kinless::eval::Metrics::of(&trial.detections[0].predictions);
///     println!("{} on {}: AUROC {:?}", trial.method, trial.draw, metrics.auroc);
/// }
/// # Ok::<(), kinless::Error>(())
/// ```
pub fn run(experiment: &Experiment, options: &RunOptions) -> Result<Finished> {
    let devices = experiment.device().resolve()?;
    let mut plan = RunPlan::new(experiment, devices, options)?;
    let budget = Budget::new(&plan, options.memory)?;
    options.proceed()?;
    let folder = prepare::prepare(&mut plan, options)?;
    trials::run(&plan, &folder, (0..plan.trials.len()).collect(), &budget, options)?;
    options.in_pool(|| results::gather(&folder))
}

/// A trial that a run would carry out.
pub struct PlannedRow<'a> {
    /// Its draw.
    pub draw: DrawSummary,
    /// Its method.
    pub method: &'a kinless_method::Method,
    /// The bytes of memory that it is expected to take, beyond the data's.
    pub memory: u64,
}

/// Checks everything and lists the trials, without training or writing.
pub fn dry_run<'a>(experiment: &'a Experiment, options: &RunOptions) -> Result<Vec<PlannedRow<'a>>> {
    let plan = RunPlan::new(experiment, Devices::Cpu, options)?;
    let rows = plan.trials.iter().map(|trial| PlannedRow {
        draw: plan.draws[trial.draw].summary.clone(),
        method: &experiment.methods[trial.method],
        memory: memory::estimate(&plan, trial),
    });
    Ok(rows.collect())
}

/// Runs every `tasks`th trial from `task` on, in a folder that [`submit`] prepared. Returns what failed.
pub fn run_task(
    experiment: &Experiment,
    options: &RunOptions,
    out: &Path,
    task: usize,
    tasks: usize,
) -> Result<Vec<String>> {
    let mut plan = RunPlan::new(experiment, experiment.device().resolve()?, options)?;
    let (folder, index) = RunFolder::join(out, task)?;
    let mut changed = plan.identity();
    changed.retain(|part, hash| index.identity.get(part) != Some(hash));
    if !changed.is_empty() {
        let changed = changed.into_keys().collect::<Vec<_>>().join(", ");
        return Err(Error::settings(format!("this is not the run that was submitted (changed: {changed})")));
    }
    plan.trials.iter_mut().zip(index.trials).for_each(|(trial, (file, _))| trial.file = file);
    let budget = Budget::new(&plan, options.memory)?;
    trials::run(&plan, &folder, (task..plan.trials.len()).step_by(tasks).collect(), &budget, options)
}

/// Writes the results and report of whatever trials in `out` are finished.
pub fn merge(out: &Path) -> Result<Finished> {
    results::gather(&RunFolder::open(out)?.0)
}
