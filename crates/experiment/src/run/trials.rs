//! Runs a plan's unfinished trials side by side, as the schedule allows, and records each as it ends.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::Duration;

use kinless_core::{Context, Result};
use kinless_models::device::{self, GpuMemory};

use super::context::{Surroundings, TrialContext};
use super::folder::RunFolder;
use super::memory::{self, Budget};
use super::options::RunOptions;
use super::plan::{PlannedTrial, RunPlan};
use super::progress::RunProgress;
use super::records::{TrialRecord, read_record};
use super::schedule::{GpuUse, Job, Limits, Schedule};
use super::trial;

/// How often the memory in use is looked at.
const SAMPLING: Duration = Duration::from_millis(25);

/// A running trial, with the memory that the process has held since it began.
struct Watched<'a> {
    context: Arc<TrialContext<'a>>,
    peak: Option<u64>,
    on_gpu: Option<GpuUse>,
}

/// Looks at the memory in use, for every running trial.
fn sample(running: &mut BTreeMap<usize, Watched>, gpus: &[usize]) {
    let resident = memory::resident();
    running.values_mut().for_each(|watched| watched.peak = watched.peak.max(resident));
    for &gpu in gpus {
        let Ok(GpuMemory { allocated, reserved, .. }) = device::gpu_memory(gpu) else { continue };
        for watched in running.values_mut().filter(|watched| watched.context.cuda() == Some(gpu)) {
            watched.on_gpu.get_or_insert_default().add(allocated, reserved);
        }
    }
}

/// Whether a failure is LibTorch's or Python's word that memory ran out. Rust's own allocator ends the process instead.
fn ran_out_of_memory(failure: &str) -> bool {
    device::is_out_of_memory(failure) || ["can't allocate memory", "MemoryError"].iter().any(|it| failure.contains(it))
}

/// Runs those of `trials` that are not finished. Returns the messages of the trials and detectors that failed.
pub(super) fn run(
    plan: &RunPlan,
    folder: &RunFolder,
    mut trials: Vec<usize>,
    budget: &Budget,
    options: &RunOptions,
) -> Result<Vec<String>> {
    let wanted = trials.len();
    let is_finished =
        |it: &PlannedTrial| read_record(folder.path(), &it.file).is_ok_and(|record| record.is_finished(&it.identity));
    trials.retain(|&trial| !is_finished(&plan.trials[trial]));
    if trials.len() < wanted {
        tracing::info!("{} of {wanted} trials were finished already", wanted - trials.len());
    }
    let progress = RunProgress::new(options, wanted - trials.len(), wanted);
    let around = Surroundings { folder, options, progress: &progress };
    let limits = Limits {
        threads: options.in_pool(rayon::current_num_threads),
        trials: options.trials_at_once.map_or(usize::MAX, Into::into),
        memory: budget.room.unwrap_or(u64::MAX),
        gpus: plan.gpus().iter().map(|&gpu| Ok((gpu, device::gpu_memory(gpu)?.free))).collect::<Result<_>>()?,
    };
    let share = budget.room.map(|room| room / limits.threads.min(limits.trials).min(trials.len()).max(1) as u64);
    let job = |trial: usize| {
        let (method, memory) = (plan.trials[trial].method, budget.estimates[trial]);
        Job { trial, method, memory, uses_gpu: plan.experiment.methods[method].classifier.uses_gpu() }
    };
    let mut schedule = Schedule::new(limits, trials.into_iter().map(job));

    let (mut running, mut failures, mut unrecorded) = (BTreeMap::<usize, Watched>::new(), Vec::new(), None);
    let (send, ended) = channel::<(usize, TrialRecord)>();
    // Trials get threads of their own. In the pool, one that waits for its parallel work could pick up another whole trial.
    std::thread::scope(|scope| {
        loop {
            while let Some((job, gpu)) = options.proceed().ok().and_then(|()| schedule.start()) {
                let (planned, send) = (&plan.trials[job.trial], send.clone());
                let context = Arc::new(TrialContext::new(around, planned, gpu, share.map(|it| it.max(job.memory))));
                running.insert(job.trial, Watched { context: context.clone(), peak: None, on_gpu: None });
                sample(&mut running, plan.gpus());
                let work = move || trial::run(plan, planned, folder, &*context);
                // A GPU's trials mostly wait for it, so they take none of the caller's threads.
                scope.spawn(move || {
                    drop(send.send((job.trial, if job.uses_gpu { work() } else { options.in_pool(work) })))
                });
            }
            if running.is_empty() {
                break;
            }
            let ended = ended.recv_timeout(SAMPLING).ok();
            sample(&mut running, plan.gpus());
            for (&trial, watched) in &running {
                let shown = watched.context.has_stepped() || ended.as_ref().is_some_and(|(over, _)| *over == trial);
                watched.on_gpu.filter(|_| shown).into_iter().for_each(|used| schedule.measure(trial, used));
            }
            let Some((index, mut record)) = ended else { continue };
            let Watched { context, peak, on_gpu } = running.remove(&index).expect("only a running trial ends");
            let planned = &plan.trials[index];
            if on_gpu.is_some() {
                // Freed memory that LibTorch keeps for reuse would count toward the next trial's peak.
                _ = device::release_gpu_memory();
            }
            if schedule.end(index, record.failures.iter().any(|failure| ran_out_of_memory(failure))) {
                progress.log(&format!("{} ran out of memory, and will be tried again alone", planned.title));
                continue;
            }
            let succeeded = record.failures.is_empty();
            if !succeeded && options.proceed().is_err() {
                continue;
            }
            let megabytes = |bytes: u64| bytes as f64 / 1e6;
            record.trial.cost.peak_mb = peak.map(megabytes);
            record.trial.cost.gpu_peak_mb = on_gpu.map(|used| megabytes(used.reserved));
            record.identity = planned.identity.clone();
            let recorded = folder.write_record(&planned.file, &record);
            if succeeded && recorded.is_ok() {
                // A failure here only leaves files behind.
                _ = folder.discard_checkpoints(&planned.file);
            }
            progress.ended(&planned.title, (succeeded && recorded.is_ok()).then(|| context.seconds()));
            unrecorded = recorded.err().or(unrecorded.take());
            failures.extend(record.failures);
        }
    });
    options.proceed()?;
    unrecorded.map_or(Ok(failures), Err)
}
