//! Turns at an endpoint, shared by all trials and members in the process.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Bounds the requests in flight, holds back a request while its twin is in flight, and pauses all when told to.
#[derive(Default)]
pub(crate) struct Gate {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    in_flight: HashSet<u128>,
    paused_until: Option<Instant>,
}

/// The right to make one request, with its retries.
pub(crate) struct Turn<'a> {
    gate: &'a Gate,
    request: u128,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gate {
    pub(crate) fn of(address: String) -> Arc<Self> {
        static GATES: Mutex<BTreeMap<String, Arc<Gate>>> = Mutex::new(BTreeMap::new());
        lock(&GATES).entry(address).or_default().clone()
    }

    /// Waits until fewer than `most` requests are in flight, none of them with the hash `request`.
    pub(crate) fn enter(&self, request: u128, most: usize) -> Turn<'_> {
        let blocked = |state: &mut State| state.in_flight.len() >= most || state.in_flight.contains(&request);
        let mut state = self.freed.wait_while(lock(&self.state), blocked).unwrap_or_else(PoisonError::into_inner);
        state.in_flight.insert(request);
        Turn { gate: self, request }
    }

    /// Lets no attempt start for `duration`.
    pub(crate) fn pause(&self, duration: Duration) {
        let mut state = lock(&self.state);
        state.paused_until = state.paused_until.max(Some(Instant::now() + duration));
    }

    /// Returns once no pause is in force.
    pub(crate) fn wait_out_pause(&self) {
        let left = || lock(&self.state).paused_until?.checked_duration_since(Instant::now());
        while let Some(duration) = left() {
            std::thread::sleep(duration);
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.gate.state).in_flight.remove(&self.request);
        self.gate.freed.notify_all();
    }
}
