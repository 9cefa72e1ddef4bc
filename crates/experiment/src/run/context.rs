//! What a running trial gets from its surroundings: a device, threads, memory, a progress bar and checkpoints.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use kinless_core::{Algebra, Archive, Context, Result, Seed};

use super::folder::RunFolder;
use super::options::RunOptions;
use super::plan::PlannedTrial;
use super::progress::RunProgress;

/// Checkpoints are at least this far apart, and further if they would take over 2% of the time.
const INTERVAL: Duration = Duration::from_secs(3);

/// What all trials of a run share.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub(super) folder: &'a RunFolder,
    pub(super) options: &'a RunOptions,
    pub(super) progress: &'a RunProgress,
}

pub(super) struct TrialContext<'a> {
    around: Surroundings<'a>,
    trial: &'a PlannedTrial,
    cuda: Option<usize>,
    memory: Option<u64>,
    bar: ProgressBar,
    started: Instant,
    stepped: AtomicBool,
    due: Mutex<Instant>,
}

impl<'a> TrialContext<'a> {
    pub(super) fn new(
        around: Surroundings<'a>,
        trial: &'a PlannedTrial,
        cuda: Option<usize>,
        memory: Option<u64>,
    ) -> Self {
        let (bar, started) = (around.progress.started(&trial.title), Instant::now());
        Self { around, trial, cuda, memory, bar, started, stepped: false.into(), due: Mutex::new(started + INTERVAL) }
    }

    pub(super) fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    /// Whether training has got far enough to show how much memory it takes.
    pub(super) fn has_stepped(&self) -> bool {
        self.stepped.load(Ordering::Relaxed)
    }

    /// A checkpoint of other settings, data or code is never found.
    fn checkpoint_key(&self, seed: Seed) -> u64 {
        seed.with(self.trial.identity.of_training()).0
    }
}

impl Context for TrialContext<'_> {
    fn cuda(&self) -> Option<usize> {
        self.cuda
    }

    fn algebra(&self) -> Option<Arc<dyn Algebra>> {
        self.cuda.map(|gpu| kinless_models::algebra(Some(gpu)))
    }

    fn pool(&self) -> Option<&rayon::ThreadPool> {
        self.around.options.pool.as_deref()
    }

    fn memory(&self) -> Option<u64> {
        self.memory
    }

    fn proceed(&self) -> Result<()> {
        self.around.options.proceed()
    }

    fn progress(&self, done: usize, total: usize) {
        self.stepped.fetch_or(done > 0, Ordering::Relaxed);
        self.around.progress.stepped(&self.trial.title, &self.bar, done, total);
    }

    fn checkpoint(&self, seed: Seed, state: &dyn Fn() -> Result<Archive>) -> Result<()> {
        let (mut due, started) = (self.due.lock().expect("no holder panics"), Instant::now());
        if started >= *due {
            self.around.folder.write_checkpoint(&self.trial.file, self.checkpoint_key(seed), &state()?)?;
            *due = Instant::now() + INTERVAL.max(started.elapsed() * 50);
        }
        Ok(())
    }

    fn resume(&self, seed: Seed) -> Option<Archive> {
        // A damaged checkpoint costs only the time to train again.
        let archive = self.around.folder.read_checkpoint(&self.trial.file, self.checkpoint_key(seed)).ok()?;
        self.around.progress.log(&format!("{} resumes from its checkpoint", self.trial.title));
        Some(archive)
    }
}
