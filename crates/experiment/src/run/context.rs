//! What a running trial gets from its surroundings: a device, a progress bar and checkpoints.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use kinless_core::{Archive, Context, Result, Seed};

use super::folder::Folder;
use super::plan::{Plan, PlannedTrial};
use kinless_store::archive_file;

/// Checkpoints are at least this far apart, and further if they would take over 2% of the time.
const INTERVAL: Duration = Duration::from_secs(3);

pub(super) struct TrialContext {
    cuda: Option<usize>,
    bar: ProgressBar,
    checkpoints: PathBuf,
    started: Instant,
    due: Mutex<Instant>,
}

impl TrialContext {
    pub(super) fn new(
        plan: &Plan,
        trial: &PlannedTrial,
        folder: &Folder,
        cuda: Option<usize>,
        bars: &MultiProgress,
    ) -> Self {
        let style =
            ProgressStyle::with_template("{msg:32!} {bar:30} {pos}/{len} {elapsed}").expect("the template is valid");
        let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
        let bar = bars.add(bar.with_message(kinless_core::printable(&plan.title(trial))));
        bar.tick();
        let started = Instant::now();
        Self { cuda, bar, checkpoints: folder.checkpoints(&trial.file), started, due: Mutex::new(started + INTERVAL) }
    }

    pub(super) fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    fn file(&self, seed: Seed) -> PathBuf {
        self.checkpoints.join(format!("{:016x}", seed.0))
    }
}

impl Context for TrialContext {
    fn cuda(&self) -> Option<usize> {
        self.cuda
    }

    fn algebra(&self) -> Option<std::sync::Arc<dyn kinless_core::Algebra>> {
        self.cuda.map(|gpu| kinless_models::algebra(Some(gpu)))
    }

    fn progress(&self, done: usize, total: usize) {
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
    }

    fn checkpoint(&self, seed: Seed, state: &dyn Fn() -> Result<Archive>) -> Result<()> {
        let (mut due, started) = (self.due.lock().expect("no holder panics"), Instant::now());
        if started >= *due {
            archive_file::write(&self.file(seed), &state()?)?;
            *due = Instant::now() + INTERVAL.max(started.elapsed() * 50);
        }
        Ok(())
    }

    fn resume(&self, seed: Seed) -> Option<Archive> {
        // A damaged checkpoint costs only the time to train again.
        let archive = archive_file::read(&self.file(seed)).ok()?;
        // The bar is locked while it is suspended.
        let title = self.bar.message();
        self.bar.suspend(|| tracing::info!("{title} resumes from its checkpoint"));
        Some(archive)
    }
}
