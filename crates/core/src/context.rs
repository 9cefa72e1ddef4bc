//! What the surroundings offer to fitting and scoring.

use std::sync::Arc;

use crate::{Algebra, Archive, Result, Seed};

/// The device, threads and memory that some work may use, with a progress display and a place for checkpoints.
pub trait Context: Sync {
    /// The CUDA device to use, or `None` for the CPU.
    fn cuda(&self) -> Option<usize> {
        None
    }

    /// The device for the detectors' neighbour searches and Gaussians, or `None` for their own code on the CPU.
    fn algebra(&self) -> Option<Arc<dyn Algebra>> {
        None
    }

    /// The threads to use, or `None` for the caller's rayon pool. A method is fitted inside it.
    fn pool(&self) -> Option<&rayon::ThreadPool> {
        None
    }

    /// The bytes of memory that the work should stay within, if there is a budget.
    fn memory(&self) -> Option<u64> {
        None
    }

    /// An error once the user has asked to stop. Long loops call it several times a second.
    fn proceed(&self) -> Result<()> {
        Ok(())
    }

    /// Reports that `done` of `total` epochs or other steps are over.
    fn progress(&self, _done: usize, _total: usize) {}

    /// Offers the state of the training that `seed` drives. `state` is only called when a checkpoint is due.
    fn checkpoint(&self, _seed: Seed, _state: &dyn Fn() -> Result<Archive>) -> Result<()> {
        Ok(())
    }

    /// The last checkpoint of the training that `seed` drives.
    fn resume(&self, _seed: Seed) -> Option<Archive> {
        None
    }
}

/// A [`Context`] on the CPU that shows and keeps nothing.
pub struct Unattended;

impl Context for Unattended {}

/// The same on this CUDA device, if any.
pub struct OnDevice(pub Option<usize>);

impl Context for OnDevice {
    fn cuda(&self) -> Option<usize> {
        self.0
    }
}
