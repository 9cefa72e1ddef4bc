//! Where and how a run goes, and what it tells its caller on the way.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kinless_core::{Error, Result};
use kinless_data::LoadOptions;

/// Where and how a run goes. None of it changes the results.
#[derive(Clone, Default)]
pub struct RunOptions {
    /// The run's folder, models included. The default is `runs/NAME`, with models under `checkpoints/NAME`.
    pub out: Option<PathBuf>,
    /// Delete the run that the folder holds, in place of resuming or refusing it.
    pub fresh: bool,
    /// Draw progress bars, if standard error is a terminal.
    pub progress: bool,
    /// Is called, from any thread, whenever a trial gets further.
    pub on_progress: Option<OnProgress>,
    /// Set it to end the run with an error. Finished trials and checkpoints are kept for the next run.
    pub stop: Arc<AtomicBool>,
    /// The threads to use, in place of rayon's global pool. As many trials run at once on the CPU.
    pub pool: Option<Arc<rayon::ThreadPool>>,
    /// The most trials at once, where threads and memory would allow more.
    pub trials_at_once: Option<NonZeroUsize>,
    /// The bytes of memory that the process may use. The default is what it holds plus what is available.
    pub memory: Option<u64>,
    /// How to read the data.
    pub load: LoadOptions,
}

impl RunOptions {
    pub(super) fn proceed(&self) -> Result<()> {
        match self.stop.load(Ordering::Relaxed) {
            true => Err(Error::failed("the run was stopped; run it again to go on from here")),
            false => Ok(()),
        }
    }

    /// Does `work` on the run's threads.
    pub(super) fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// A callback for [`RunOptions::on_progress`].
pub type OnProgress = Arc<dyn Fn(&Progress) + Send + Sync>;

/// News of one trial.
#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    /// The run's trials that are over, those of earlier runs included.
    pub finished: usize,
    /// All of its trials.
    pub trials: usize,
    /// The trial's title, such as `mlp on draw0`.
    pub trial: &'a str,
    /// How far it is.
    pub stage: Stage,
}

/// How far a trial is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// It has begun. A trial that ran out of memory begins a second time.
    Started,
    /// It is training.
    Steps {
        /// The epochs or other steps that are over.
        done: usize,
        /// All of them.
        total: usize,
    },
    /// Its results are on disk.
    Finished,
    /// It failed, or one of its detectors did.
    Failed,
}
