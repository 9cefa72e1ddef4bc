//! The time that some work costs, without the time that it stood in a queue.

use std::cell::Cell;
use std::time::{Duration, Instant};

thread_local!(static QUEUED: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// Times work on the thread that starts it.
#[derive(Debug, Clone, Copy)]
pub struct Stopwatch {
    started: Instant,
    queued: Duration,
}

impl Stopwatch {
    /// Starts one.
    pub fn start() -> Self {
        Self { started: Instant::now(), queued: QUEUED.get() }
    }

    /// The seconds since the start, less those that this thread [queued](Self::queued).
    pub fn seconds(&self) -> f64 {
        self.started.elapsed().saturating_sub(QUEUED.get().saturating_sub(self.queued)).as_secs_f64()
    }

    /// Says that this thread has just waited for its turn behind other trials, such as for the Python interpreter.
    pub fn queued(wait: Duration) {
        QUEUED.set(QUEUED.get() + wait);
    }
}

#[test]
fn only_waits_since_the_start_are_left_out() {
    Stopwatch::queued(Duration::from_secs(3600));
    let watch = Stopwatch::start();
    std::thread::sleep(Duration::from_millis(2));
    assert!(watch.seconds() >= 0.002);
    Stopwatch::queued(Duration::from_secs(3600));
    assert_eq!(watch.seconds(), 0.0);
}
