//! The most memory that the process held while some work ran.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// Runs `work`, and returns the peak in megabytes where the system tells it. Trials that run at once share the figure.
pub(super) fn during<T>(work: impl FnOnce() -> T) -> (T, Option<f64>) {
    let (running, over) = channel::<()>();
    std::thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            let mut peak = resident_mb()?;
            while over.recv_timeout(Duration::from_millis(25)) == Err(RecvTimeoutError::Timeout) {
                peak = peak.max(resident_mb()?);
            }
            Some(peak)
        });
        let outcome = work();
        drop(running);
        (outcome, watcher.join().ok().flatten())
    })
}

fn resident_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: f64 = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}
