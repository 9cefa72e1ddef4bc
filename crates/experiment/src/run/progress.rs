//! Passes the trials' progress on to the terminal's bars, the log and the caller's callback.

use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::options::{OnProgress, Progress, RunOptions, Stage};

/// The progress of a whole run.
pub(super) struct RunProgress {
    bars: MultiProgress,
    callback: Option<OnProgress>,
    finished: AtomicUsize,
    trials: usize,
}

impl RunProgress {
    pub(super) fn new(options: &RunOptions, finished: usize, trials: usize) -> Self {
        let target = if options.progress { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let bars = MultiProgress::with_draw_target(target);
        Self { bars, callback: options.on_progress.clone(), finished: finished.into(), trials }
    }

    /// The trial's bar, which goes when it is dropped.
    pub(super) fn started(&self, trial: &str) -> ProgressBar {
        let style =
            ProgressStyle::with_template("{msg:32!} {bar:30} {pos}/{len} {elapsed}").expect("the template is valid");
        let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
        let bar = self.bars.add(bar.with_message(kinless_core::printable(trial)));
        bar.tick();
        self.tell(trial, Stage::Started);
        bar
    }

    pub(super) fn stepped(&self, trial: &str, bar: &ProgressBar, done: usize, total: usize) {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        self.tell(trial, Stage::Steps { done, total });
    }

    /// `seconds` is `None` if it failed.
    pub(super) fn ended(&self, trial: &str, seconds: Option<f64>) {
        let finished = self.finished.fetch_add(1, Ordering::Relaxed) + 1;
        let outcome = seconds.map_or("failed".into(), |seconds| format!("{seconds:.1} s"));
        self.log(&format!("[{finished}/{}] {trial}: {outcome}", self.trials));
        self.tell(trial, seconds.map_or(Stage::Failed, |_| Stage::Finished));
    }

    pub(super) fn log(&self, line: &str) {
        self.bars.suspend(|| tracing::info!("{line}"));
    }

    fn tell(&self, trial: &str, stage: Stage) {
        let progress = Progress { finished: self.finished.load(Ordering::Relaxed), trials: self.trials, trial, stage };
        self.callback.iter().for_each(|callback| callback(&progress));
    }
}
