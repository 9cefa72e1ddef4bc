//! Where a training's batches come from: a matrix on the device, or files that another thread reads ahead.

use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::Scope;

use kinless_core::{Error, Result};
use ndarray::Array2;
use tch::{Device, Tensor};

use crate::arrays::upload;
use crate::device::{self, Placement};

/// The most rows, and the most values, that are read at once for any purpose but a batch.
const SAMPLE: (usize, usize) = (256, 1 << 22);
/// Rows from files stay on a GPU if they take at most one part in this many of its free memory.
const RESIDENT_PART: u64 = 16;
/// The threads that read files for one training on a GPU.
const READERS: usize = 4;

/// Makes the `[picked, width]` rows with the given numbers.
pub(crate) type Read<'a> = Box<dyn Fn(&[usize]) -> Result<Array2<f32>> + Sync + 'a>;

pub(crate) enum Supply<'a> {
    /// `[rows, width]`.
    Resident(Tensor),
    Streamed {
        read: Read<'a>,
        rows: usize,
        width: usize,
        placement: Placement,
    },
}

impl<'a> Supply<'a> {
    /// Rows from files. They are read once where a GPU has room for them all, and otherwise for each batch.
    pub(crate) fn of_files(read: Read<'a>, (rows, width): (usize, usize), placement: Placement) -> Result<Self> {
        let Placement { device, kind, .. } = placement;
        let bytes = (rows * width * kind.elt_size_in_bytes()) as u64;
        match device {
            Device::Cuda(gpu) if bytes * RESIDENT_PART <= device::gpu_memory(gpu)?.free => {
                let all = Tensor::empty([rows as i64, width as i64], (kind, device));
                for chunk in Vec::from_iter(0..rows).chunks(at_once(width)) {
                    all.narrow(0, chunk[0] as i64, chunk.len() as i64).copy_(&upload(
                        read(chunk)?.view(),
                        kind,
                        device,
                    ));
                }
                Ok(Self::Resident(all))
            }
            _ => Ok(Self::Streamed { read, rows, width, placement }),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Resident(rows) => rows.size()[0] as usize,
            Self::Streamed { rows, .. } => *rows,
        }
    }

    /// Every `n`th row, and `n`. A resident matrix comes whole.
    pub(crate) fn sample(&self) -> Result<(Tensor, usize)> {
        match self {
            Self::Resident(rows) => Ok((rows.shallow_clone(), 1)),
            Self::Streamed { read, rows, width, placement } => {
                let stride = rows.div_ceil(at_once(*width));
                let sample = read(&Vec::from_iter((0..*rows).step_by(stride)))?;
                Ok((upload(sample.view(), placement.kind, placement.device), stride))
            }
        }
    }

    /// Starts to supply `batches`.
    pub(crate) fn feed<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        mut batches: impl Iterator<Item = Vec<usize>> + Send + 'scope,
    ) -> Result<Feed> {
        let (read, Placement { device, kind, .. }) = match self {
            Self::Resident(rows) => return Ok(Feed::Resident(rows.shallow_clone())),
            Self::Streamed { read, placement, .. } => (read, *placement),
        };
        // Threads of its own, since all those of the caller's pool may be trainings that wait for their batches.
        let readers = rayon::ThreadPoolBuilder::new().num_threads(if device.is_cuda() { READERS } else { 1 });
        let readers = readers.build().map_err(Error::failed)?;
        let (sender, ready) = sync_channel(0);
        let prepare = move |picked: Vec<usize>| {
            let rows = readers.install(|| read(&picked))?;
            let _entered = device::enter(device)?;
            Ok(upload(rows.view(), kind, device))
        };
        // It ends when the feed is dropped.
        scope.spawn(move || {
            drop(batches.try_for_each(|picked| sender.send(kinless_core::contained(|| prepare(picked)))))
        });
        Ok(Feed::Streamed(ready))
    }
}

fn at_once(width: usize) -> usize {
    (SAMPLE.1 / width).clamp(2, SAMPLE.0)
}

/// A [`Supply`] at work.
pub(crate) enum Feed {
    Resident(Tensor),
    Streamed(Receiver<Result<Tensor>>),
}

impl Feed {
    /// The next batch, whose rows are `picked`: `[picked, width]`.
    pub(crate) fn take(&self, picked: &Tensor) -> Result<Tensor> {
        match self {
            Self::Resident(rows) => Ok(rows.index_select(0, picked)),
            Self::Streamed(ready) => ready.recv().expect("the reader supplies every batch"),
        }
    }
}
