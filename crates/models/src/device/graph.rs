//! A CUDA graph: the kernels of one training step, recorded once and then launched by a single call.
//!
//! A small network's kernels take a few microseconds each, which is less than it takes to launch them one by one.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;

use kinless_core::Result;

use super::gpus::{CAPTURE, gpu_memory};
use super::native::{self, Handle};

/// The most bytes that may lie unused before a capture.
const IDLE: u64 = 2 << 30;

pub(crate) struct Graph(Handle);

impl Graph {
    /// Records `work` without running it. This thread must have entered `gpu`, and have run the same work there.
    /// `work` may not read a value or copy from the host, and the tensors that it uses must outlive the graph.
    pub(crate) fn capture(gpu: usize, work: impl FnOnce()) -> Result<Self> {
        let alone = CAPTURE.lock();
        // A graph gets memory of its own, which is not reused after it, and nothing can be released during a capture.
        let memory = gpu_memory(gpu)?;
        if memory.reserved - memory.allocated > IDLE.min(memory.free / 4) {
            native::kinless_empty_cache().result()?;
        }
        let mut graph = null_mut();
        native::kinless_begin_graph(&mut graph).result()?;
        let outcome = catch_unwind(AssertUnwindSafe(work));
        // SAFETY: this thread began the capture. One that fails to end is leaked, as the allocator may still refer to it.
        let ended = unsafe { native::kinless_end_graph(graph) }.result().map(|()| Self(graph));
        drop(alone);
        outcome.map_or_else(|panic| resume_unwind(panic), |()| ended)
    }

    /// Queues the recorded work on this thread's stream.
    pub(crate) fn replay(&self) -> Result<()> {
        // SAFETY: the graph is complete.
        unsafe { native::kinless_replay_graph(self.0) }.result()
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let _alone = CAPTURE.lock();
        // SAFETY: the graph is complete, and is freed once.
        let _ = unsafe { native::kinless_free_graph(self.0) };
    }
}
