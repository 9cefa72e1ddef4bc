//! The thread that called from Python waits for the work, and serves it meanwhile.
//!
//! Users' objects run there one at a time, as they would in a script: under the user's thread settings, with
//! their output in the right cell, open to Ctrl-C, and without two trials drawing from one global random generator.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, OnceLock, mpsc};
use std::time::{Duration, Instant};

use kinless_core::{Algebra, Context, Error, Result, Stopwatch, contained};
use kinless_data::LoadOptions;
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;

use crate::exceptions::{failure, raise};
use crate::log;

/// How often signals, messages and progress are looked at.
const PULSE: Duration = Duration::from_millis(50);
/// How long stopped work is waited for. After that it is left to end by itself.
const GRACE: Duration = Duration::from_millis(600);
/// That of a program's main thread.
const STACK: usize = 8 << 20;

/// An error ends the whole call. The flag stops the work.
type Job = Box<dyn FnOnce(Python, &AtomicBool) -> PyResult<()> + Send>;

/// Where work asks for Python.
#[derive(Default)]
pub(crate) struct Host {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    /// The threads that are in [`Host::serve`].
    serving: usize,
}

/// What is being done, how much of it is over, and out of how much.
type Progress = (String, u64, Option<u64>);

/// One call from Python, as its work sees it.
#[derive(Clone, Default)]
pub(crate) struct Call {
    pub(crate) stop: Arc<AtomicBool>,
    cuda: Option<usize>,
    progress: Arc<Mutex<Option<Progress>>>,
}

impl Call {
    /// The same on this GPU, if any.
    pub(crate) fn on(self, cuda: Option<usize>) -> Self {
        Self { cuda, ..self }
    }

    pub(crate) fn show(&self, what: impl Into<String>, done: u64, total: Option<u64>) {
        *self.progress.lock().expect("no holder panics") = Some((what.into(), done, total));
    }

    /// Reading as the command does.
    pub(crate) fn load_options(&self) -> LoadOptions {
        let call = self.clone();
        LoadOptions {
            cache: kinless_store::cache_folder().map(|cache| cache.join("features")),
            progress: Some(Arc::new(move |done, total| call.show("reading", done, total))),
            stop: Some(self.stop.clone()),
        }
    }
}

impl Context for Call {
    fn cuda(&self) -> Option<usize> {
        self.cuda
    }

    fn algebra(&self) -> Option<Arc<dyn Algebra>> {
        self.cuda.map(|gpu| kinless::models::algebra(Some(gpu)))
    }

    fn proceed(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(stopped()) } else { Ok(()) }
    }

    fn progress(&self, done: usize, total: usize) {
        self.show("fitting", done as u64, Some(total as u64));
    }
}

fn stopped() -> Error {
    Error::failed("stopped")
}

impl Host {
    /// Does `work` on another thread. `show` is called with its [`Progress`].
    pub(crate) fn call<T: Send + 'static>(
        self: &Arc<Self>,
        py: Python,
        show: Option<&Bound<PyAny>>,
        work: impl FnOnce(Call) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        static PREPARED: Once = Once::new();
        PREPARED.call_once(|| {
            log::start();
            keep_freed_memory();
        });
        self.serve(py, show, work)
    }

    /// The same, for work that has its own log.
    pub(crate) fn serve<T: Send + 'static>(
        self: &Arc<Self>,
        py: Python,
        show: Option<&Bound<PyAny>>,
        work: impl FnOnce(Call) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        refuse_fork()?;
        let (call, outcome) = (Call::default(), Arc::new(OnceLock::new()));
        let worker = {
            let (host, call, outcome) = (self.clone(), call.clone(), outcome.clone());
            move || {
                let result = contained(|| work(call));
                let _state = host.state();
                outcome.get_or_init(|| Mutex::new(Some(result)));
                host.changed.notify_all();
            }
        };
        let is_over = || outcome.get().is_some();
        self.state().serving += 1;
        let served = (|| {
            std::thread::Builder::new().name("kinless".into()).stack_size(STACK).spawn(worker)?;
            loop {
                let job = py.detach(|| self.wait(PULSE, |state| is_over() || !state.jobs.is_empty()).jobs.pop_front());
                let over = is_over();
                log::forward(py)?;
                let progress = call.progress.lock().expect("no holder panics").take();
                show.zip(progress).map(|(show, progress)| show.call1(progress)).transpose()?;
                job.map(|job| job(py, &call.stop)).transpose()?;
                py.check_signals()?;
                if over {
                    return Ok(());
                }
            }
        })();
        call.stop.store(served.is_err(), Ordering::SeqCst);
        self.leave();
        served.inspect_err(|_: &PyErr| py.detach(|| drop(self.wait(GRACE, |_| is_over()))))?;
        let result = outcome.get().and_then(|result| result.lock().expect("no holder panics").take());
        result.expect("the work is over").map_err(raise)
    }

    /// Has the calling thread do `job`, and waits for it. An exception becomes a failure with its traceback.
    pub(crate) fn ask<T: Send + 'static>(&self, job: impl FnOnce(Python) -> PyResult<T> + Send + 'static) -> Result<T> {
        let (asked, (reply, replied)) = (Instant::now(), mpsc::channel());
        let job: Job = Box::new(move |py, stop| {
            let queued = asked.elapsed();
            match job(py) {
                // The flag is set while the work still waits, so that no trial takes this for a failure.
                Err(interrupt) if interrupt.is_instance_of::<PyKeyboardInterrupt>(py) => {
                    stop.store(true, Ordering::SeqCst);
                    return Err(interrupt);
                }
                result => drop(reply.send((queued, result.map_err(|exception| failure(py, exception))))),
            }
            Ok(())
        });
        {
            let mut state = self.state();
            if state.serving == 0 {
                return Err(stopped());
            }
            state.jobs.push_back(job);
        }
        self.changed.notify_all();
        let (queued, result) = replied.recv().map_err(|_| stopped())?;
        Stopwatch::queued(queued);
        result
    }

    /// The last to leave drops the waiting jobs, which tells their work that it was stopped.
    fn leave(&self) {
        let mut state = self.state();
        state.serving -= 1;
        let unserved = if state.serving == 0 { std::mem::take(&mut state.jobs) } else { VecDeque::new() };
        // Dropping a Python object can run its code.
        drop(state);
        drop(unserved);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    fn wait(&self, limit: Duration, until: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        self.changed.wait_timeout_while(self.state(), limit, |state| !until(state)).expect("no holder panics").0
    }
}

/// A forked process has the thread pool but none of its threads, and would wait for them for ever.
fn refuse_fork() -> PyResult<()> {
    static FIRST: OnceLock<u32> = OnceLock::new();
    if *FIRST.get_or_init(std::process::id) == std::process::id() {
        return Ok(());
    }
    Err(PyRuntimeError::new_err(
        "kinless cannot work in a fork of a process that has used it; use multiprocessing.get_context(\"spawn\")",
    ))
}

/// A training frees and allocates the same tensors at every step, and glibc would hand them back to the system each
/// time. It keeps blocks up to the largest that was ever freed, 32 MB at most. So freeing one does what the command
/// does with `mallopt`, and overrides no setting of the user's.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20)));
}
