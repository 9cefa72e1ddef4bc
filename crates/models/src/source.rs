//! Where a training's batches come from: a matrix on the device, or the disk.

use kinless_core::{Error, Result};
use kinless_encode::Viewed;
use tch::{Device, Kind, Tensor};

use crate::arrays::to_tensor;

/// The most rows, and the most values, that [`Source::sample`] reads from disk.
const SAMPLE: (usize, usize) = (256, 1 << 22);

pub(crate) enum Source<'a> {
    /// `[rows, width]`.
    Resident(Tensor),
    Streamed {
        viewed: Viewed<'a>,
        kind: Kind,
        device: Device,
    },
}

impl Source<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Resident(rows) => rows.size()[0] as usize,
            Self::Streamed { viewed, .. } => viewed.shape().0,
        }
    }

    /// `[picked, width]`, on the device.
    pub(crate) fn take(&self, picked: &Tensor) -> Result<Tensor> {
        match self {
            Self::Resident(rows) => Ok(rows.index_select(0, picked)),
            Self::Streamed { viewed, kind, device } => {
                let picked = Vec::<i64>::try_from(picked).map_err(Error::failed)?;
                let rows = viewed.rows(&picked.into_iter().map(|row| row as usize).collect::<Vec<_>>())?;
                Ok(to_tensor(rows.view()).to_kind(*kind).to_device(*device))
            }
        }
    }

    /// Every `n`th row, and `n`. A resident matrix comes whole.
    pub(crate) fn sample(&self) -> Result<(Tensor, usize)> {
        match self {
            Self::Resident(rows) => Ok((rows.shallow_clone(), 1)),
            Self::Streamed { viewed, .. } => {
                let (rows, width) = viewed.shape();
                let stride = rows.div_ceil((SAMPLE.1 / width).clamp(2, SAMPLE.0));
                Ok((self.take(&Tensor::from_slice(&Vec::from_iter((0..rows as i64).step_by(stride))))?, stride))
            }
        }
    }
}
