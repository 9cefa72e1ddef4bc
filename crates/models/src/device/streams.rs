//! Each thread works on a CUDA stream of its own, so that the kernels of small trials run side by side.

use std::cell::RefCell;
use std::ptr::null_mut;
use std::sync::Mutex;

use kinless_core::Result;
use tch::Device;

use super::native::{self, Handle};

/// A GPU, and the address of one of its streams.
type Stream = (usize, usize);

/// The streams of threads that have ended. None is destroyed, since LibTorch keeps freed memory by stream.
static SPARE: Mutex<Vec<Stream>> = Mutex::new(Vec::new());

/// A thread's streams, one for each GPU that it has used.
struct Own(Vec<Stream>);

thread_local!(static OWN: RefCell<Own> = const { RefCell::new(Own(Vec::new())) });

impl Own {
    fn on(&mut self, gpu: usize) -> Result<Handle> {
        if let Some(&(_, address)) = self.0.iter().find(|stream| stream.0 == gpu) {
            return Ok(address as Handle);
        }
        let spare = SPARE.lock().expect("no holder panics").extract_if(.., |stream| stream.0 == gpu).next();
        let mut stream = spare.map_or(null_mut(), |(_, address)| address as Handle);
        if stream.is_null() {
            native::kinless_new_stream(gpu as i32, &mut stream).result()?;
        }
        self.0.push((gpu, stream as usize));
        Ok(stream)
    }
}

impl Drop for Own {
    fn drop(&mut self) {
        SPARE.lock().expect("no holder panics").append(&mut self.0);
    }
}

/// While it lives, this thread's work on a GPU goes to its own stream, and f32 products are never rounded to TF32.
/// Dropping it waits for that work, after which any thread may read the results.
#[must_use]
pub(crate) struct Entered(Handle);

/// Prepares this thread for work on `device`.
pub(crate) fn enter(device: Device) -> Result<Entered> {
    super::prepare_thread();
    let mut scope = null_mut();
    if let Device::Cuda(gpu) = device {
        super::load_cuda().map_err(kinless_core::Error::failed)?;
        let stream = OWN.with_borrow_mut(|own| own.on(gpu))?;
        // SAFETY: the stream belongs to that GPU, and lasts for ever.
        unsafe { native::kinless_enter(gpu as i32, stream, &mut scope) }.result()?;
    }
    Ok(Entered(scope))
}

impl Drop for Entered {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the scope is this thread's, and is left once. A failed kernel also fails whatever reads its result.
            let _ = unsafe { native::kinless_leave(self.0) };
        }
    }
}

/// A point in this thread's stream. Dropping it waits until the GPU has passed that point.
pub(crate) struct Mark(Handle);

impl Mark {
    /// After all the work that is queued on `device`, which this thread has entered.
    pub(crate) fn new(device: Device) -> Result<Self> {
        let mut mark = null_mut();
        if device.is_cuda() {
            native::kinless_new_mark(&mut mark).result()?;
        }
        Ok(Self(mark))
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the mark is awaited once. A failed kernel also fails whatever reads its result.
            let _ = unsafe { native::kinless_await_mark(self.0) };
        }
    }
}
