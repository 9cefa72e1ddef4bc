//! The detectors' neighbour searches and Gaussians, through LibTorch. All products are in f64, which TF32 never touches.

use std::sync::Arc;

use kinless_core::{Algebra, Error, Result, Shortlists, contained};
use ndarray::{Array2, ArrayView2, Axis};
use tch::kind::Element;
use tch::{Device, Kind, Tensor};

use crate::device;

/// The most values in one block of products: 256 MB.
const BLOCK_VALUES: usize = 1 << 25;

/// What a context on this CUDA device gives as [`kinless_core::Context::algebra`]. `None` is LibTorch's CPU device.
pub fn algebra(cuda: Option<usize>) -> Arc<dyn Algebra> {
    Arc::new(Products(cuda.map_or(Device::Cpu, Device::Cuda)))
}

#[derive(Debug)]
struct Products(Device);

impl Products {
    fn upload<T: Element + Copy>(&self, values: ArrayView2<T>) -> Tensor {
        let rows = values.as_standard_layout();
        let flat = Tensor::from_slice(rows.as_slice().expect("the layout is standard"));
        flat.view([rows.nrows() as i64, rows.ncols() as i64]).to_device(self.0).to_kind(Kind::Double)
    }

    /// `rows` on the device, so many at a time that `width` values for each fit a block.
    fn blocks(&self, rows: &ArrayView2<f32>, width: usize) -> impl Iterator<Item = Tensor> {
        let size = (BLOCK_VALUES / width.max(rows.ncols()).max(1)).max(1);
        rows.axis_chunks_iter(Axis(0), size).map(|block| self.upload(block))
    }
}

fn download<T: Element + Copy>(tensor: &Tensor) -> Result<Vec<T>> {
    Vec::try_from(tensor.flatten(0, -1).to_device(Device::Cpu)).map_err(Error::failed)
}

impl Algebra for Products {
    fn shortlists(
        &self,
        queries: ArrayView2<f32>,
        rows: ArrayView2<f32>,
        offsets: &[f64],
        count: usize,
    ) -> Result<Shortlists> {
        contained(|| {
            let _entered = device::enter(self.0)?;
            let (stored, offsets) = (self.upload(rows).tr(), Tensor::from_slice(offsets).to_device(self.0));
            let (mut found, mut worst) = (Vec::new(), Vec::new());
            for block in self.blocks(&queries, rows.nrows()) {
                let (values, places) = offsets.addmm(&-block, &stored).topk(count as i64, 1, false, false);
                found.extend(download::<i64>(&places)?.into_iter().map(|row| row as usize));
                worst.extend(download::<f64>(&values.amax(1, false))?);
            }
            Ok(Shortlists { rows: Array2::from_shape_vec((worst.len(), count), found).map_err(Error::failed)?, worst })
        })
    }

    fn nearest_centre(
        &self,
        rows: ArrayView2<f32>,
        whitening: ArrayView2<f64>,
        centres: ArrayView2<f64>,
    ) -> Result<Vec<f64>> {
        contained(|| {
            let _entered = device::enter(self.0)?;
            let (count, whitening, centres) = (centres.nrows(), self.upload(whitening).tr(), self.upload(centres));
            let squares = |rows: &Tensor| rows.square().sum_dim_intlist(1, false, Kind::Double);
            let offsets = squares(&centres) / -2.0;
            let mut least = Vec::with_capacity(rows.nrows());
            for block in self.blocks(&rows, count) {
                let white = block.matmul(&whitening);
                // Products pick the centre. The distance is then taken from the differences, which cancel nothing.
                let nearest = offsets.addmm(&white, &centres.tr()).argmax(1, false);
                least.extend(download::<f64>(&squares(&(white - centres.index_select(0, &nearest))))?);
            }
            Ok(least)
        })
    }
}
