//! Running an experiment: plan the trials, run those that are not finished, gather the results.

mod context;
mod drift;
mod folder;
mod merits;
mod names;
mod peak_memory;
mod plan;
mod records;
mod results;
mod scored;
mod slurm;
mod trial;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use context::TrialContext;
use folder::Folder;
use indicatif::{MultiProgress, ProgressDrawTarget};
use kinless_core::Result;
use kinless_core::record::{DrawSummary, Run};
use kinless_data::LoadOptions;
use kinless_models::device::Devices;
use kinless_store::write_file;
use plan::Plan;
pub use results::read_run;
pub use slurm::{Submitted, submit};

use crate::Experiment;

/// Where and how a run goes. None of it changes the results.
#[derive(Clone, Default)]
pub struct RunOptions {
    /// The run's folder, models included. The default is `runs/NAME`, with models under `checkpoints/NAME`.
    pub out: Option<PathBuf>,
    /// Delete the run that the folder holds, in place of resuming or refusing it.
    pub fresh: bool,
    /// Draw progress bars, if standard error is a terminal.
    pub progress: bool,
    /// How to read the data.
    pub load: LoadOptions,
}

/// A run that is over.
pub struct Finished {
    /// Its results. [`Run::failures`] lists what failed; everything else was carried out.
    pub run: Run,
    /// Its folder.
    pub folder: PathBuf,
}

/// Runs an experiment, or what is left of it. As many trials run at once as the ambient rayon pool has threads.
pub fn run(experiment: &Experiment, options: &RunOptions) -> Result<Finished> {
    let plan = Plan::new(experiment, experiment.settings.device.resolve()?, &options.load)?;
    let folder = Folder::claim(&plan, options)?;
    run_trials(&plan, &folder, (0..plan.trials.len()).collect(), options.progress)?;
    Ok(Finished { run: results::gather(folder.path())?, folder: folder.path().into() })
}

/// A trial that a run would carry out: its draw and method.
pub type PlannedRow<'a> = (DrawSummary, &'a kinless_method::Method);

/// Checks everything and lists the trials, without training or writing.
pub fn dry_run<'a>(experiment: &'a Experiment, load: &LoadOptions) -> Result<Vec<PlannedRow<'a>>> {
    let plan = Plan::new(experiment, Devices::Cpu, load)?;
    Ok(plan.trials.iter().map(|it| (plan.draws[it.draw].summary.clone(), &experiment.methods[it.method])).collect())
}

/// Runs every `tasks`th trial from `task` on, in a folder that [`submit`] prepared. Returns what failed.
pub fn run_task(
    experiment: &Experiment,
    options: &RunOptions,
    out: &Path,
    task: usize,
    tasks: usize,
) -> Result<Vec<String>> {
    let plan = Plan::new(experiment, experiment.settings.device.resolve()?, &options.load)?;
    let folder = Folder::join(&plan, out, task)?;
    run_trials(&plan, &folder, (task..plan.trials.len()).step_by(tasks).collect(), false)
}

/// Writes the results and report of whatever trials in `out` are finished.
pub fn merge(out: &Path) -> Result<Finished> {
    let _lock = folder::lock(out, false)?;
    Ok(Finished { run: results::gather(out)?, folder: out.into() })
}

/// Returns the messages of the trials and detectors that failed.
fn run_trials(plan: &Plan, folder: &Folder, mut trials: Vec<usize>, progress: bool) -> Result<Vec<String>> {
    let wanted = trials.len();
    // A failure here only leaves files behind.
    let discard_checkpoints = |file| drop(std::fs::remove_dir_all(folder.checkpoints(file)));
    let finished = trials.extract_if(.., |&mut trial| folder.is_finished(&plan.trials[trial].file));
    finished.for_each(|trial| discard_checkpoints(&plan.trials[trial].file));
    if trials.len() < wanted {
        tracing::info!("{} of {wanted} trials were finished already", wanted - trials.len());
    }
    let bars = MultiProgress::with_draw_target(if progress {
        ProgressDrawTarget::stderr()
    } else {
        ProgressDrawTarget::hidden()
    });
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(wanted - trials.len()));
    let (failures, unrecorded) = (Mutex::new(Vec::new()), Mutex::new(None));
    // Trials get threads of their own. In the pool, one that waits for its parallel work could pick up another whole trial.
    let work = |worker: usize| {
        while let Some(&index) = trials.get(next.fetch_add(1, Ordering::Relaxed)) {
            let planned = &plan.trials[index];
            let context = TrialContext::new(plan, planned, folder, plan.devices.for_worker(worker), &bars);
            let record = trial::run(plan, planned, folder, &context);
            let outcome =
                if record.failures.is_empty() { format!("{:.1} s", context.seconds()) } else { "failed".into() };
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            bars.suspend(|| tracing::info!("[{done}/{wanted}] {}: {outcome}", plan.title(planned)));
            match folder.record(&planned.file, &record) {
                Ok(()) if record.failures.is_empty() => discard_checkpoints(&planned.file),
                Ok(()) => failures.lock().expect("no holder panics").extend(record.failures),
                Err(error) => *unrecorded.lock().expect("no holder panics") = Some(error),
            }
        }
    };
    let workers = rayon::current_num_threads().max(plan.gpus()).min(trials.len());
    std::thread::scope(|scope| (0..workers).for_each(|worker| drop(scope.spawn(move || work(worker)))));
    unrecorded.into_inner().expect("no holder panics").map_or(Ok(failures.into_inner().expect("no holder panics")), Err)
}
