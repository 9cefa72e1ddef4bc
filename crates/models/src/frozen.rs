//! A trained network that scores rows in f32, each with the same bits in any batch.
//!
//! A library's rounding depends on the shape of a product, and on some processors on a row's place in it. So rows are
//! scored in blocks of one shape, and a hash of each row's values picks its place there. Empty places hold zeros.

use std::collections::HashMap;

use kinless_core::{Error, Probe, Result, Seed};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use tch::{Kind, Tensor};
use xxhash_rust::xxh3::xxh3_128;

use crate::arrays::{to_vec, upload};
use crate::device::{self, Placement};
use crate::weights::{Named, restore};
use crate::{Net, Network, Pass, Weights};

/// What the classifier's weights are named under.
pub(crate) const NAME: &str = "classifier";
/// The most values in a block.
const BLOCK_VALUES: usize = 1 << 24;
/// A GPU's blocks have this many times the rows of the CPU's.
const GPU_BLOCKS: usize = 8;

pub(crate) struct Frozen {
    pub(crate) net: Net,
    pub(crate) weights: Named,
    placement: Placement,
    /// Rows per block.
    block: usize,
}

// SAFETY: the tensors are never written after `Frozen::new`, and LibTorch allows concurrent reads of a tensor.
unsafe impl Sync for Frozen {}

/// A row's place in its block, its values, and where its results go.
type Placed<'a, const N: usize> = (usize, &'a [f32], [&'a mut [f32]; N]);

impl Frozen {
    /// The calling thread must have entered the device.
    pub(crate) fn new(
        network: &dyn Network,
        (width, families): (usize, usize),
        saved: &Named,
        placement: Placement,
    ) -> Result<Self> {
        let placement = Placement { kind: Kind::Float, ..placement };
        let block = network.block() * if placement.queued { GPU_BLOCKS } else { 1 };
        let mut weights = Weights::for_restoring(placement);
        let net = Net::new(network, &mut weights, NAME, width as i64, families as i64);
        restore(weights.named(), saved)?;
        Ok(Self { net, weights: weights.named(), placement, block: block.min(BLOCK_VALUES / width.max(1)).max(1) })
    }

    /// The numbers of logits and of values in the embedding.
    pub(crate) fn widths(&self) -> [usize; 2] {
        [self.net.head.bias.numel(), self.net.body.width() as usize]
    }

    /// The logits and the embedding.
    pub(crate) fn score(&self, inputs: ArrayView2<f32>) -> Result<[Array2<f32>; 2]> {
        self.in_blocks(inputs, self.widths(), |net, block| {
            let (embedding, logits) = net.forward(&block, &mut Pass::Score);
            [logits, embedding]
        })
    }

    /// Applies `work`, from `[block, input width]` to a `[block, width]` for each of `widths`, to all of `inputs`.
    fn in_blocks<const N: usize>(
        &self,
        inputs: ArrayView2<f32>,
        widths: [usize; N],
        work: impl Fn(&Net, Tensor) -> [Tensor; N] + Sync,
    ) -> Result<[Array2<f32>; N]> {
        let inputs = inputs.as_standard_layout();
        let rows: Vec<&[f32]> = inputs.rows().into_iter().map(|row| row.to_slice().expect("it is row-major")).collect();
        let hashes: Vec<u128> =
            rows.par_iter().with_min_len(256).map(|row| xxh3_128(bytemuck::cast_slice(row))).collect();
        let mut results = widths.map(|width| vec![0.0; rows.len() * width]);

        // Copies of a row would all queue for one place, so only the first is scored.
        let (mut first, mut copies) = (HashMap::with_capacity(rows.len()), Vec::new());
        let (mut taken, mut blocks) = (vec![0; self.block], Vec::<Vec<Placed<N>>>::new());
        let mut unfilled = results.each_mut().map(Vec::as_mut_slice);
        for (index, (&row, hash)) in rows.iter().zip(hashes).enumerate() {
            let own = std::array::from_fn(|part| unfilled[part].split_off_mut(..widths[part]).expect("there is room"));
            let original = *first.entry(hash).or_insert(index);
            if original < index {
                copies.push((original, index));
                continue;
            }
            let place = (hash % self.block as u128) as usize;
            taken[place] += 1;
            blocks.resize_with(blocks.len().max(taken[place]), Vec::new);
            blocks[taken[place] - 1].push((place, row, own));
        }

        let score = |block| self.score_block(block, inputs.ncols(), &work);
        if self.placement.device.is_cuda() {
            // Each further thread would have cuDNN plan every convolution anew.
            blocks.into_iter().try_for_each(score)?;
        } else {
            blocks.into_par_iter().try_for_each(score)?;
        }
        for (values, width) in results.iter_mut().zip(widths) {
            copies.iter().for_each(|&(from, to)| values.copy_within(from * width..(from + 1) * width, to * width));
        }
        let shaped =
            |part: usize| Array2::from_shape_vec((rows.len(), widths[part]), std::mem::take(&mut results[part]));
        Ok(std::array::from_fn(shaped).map(|array| array.expect("the sizes agree")))
    }

    fn score_block<const N: usize>(
        &self,
        mut rows: Vec<Placed<N>>,
        width: usize,
        work: &impl Fn(&Net, Tensor) -> [Tensor; N],
    ) -> Result<()> {
        let _entered = device::enter(self.placement.device)?;
        let mut block = vec![0.0; self.block * width];
        rows.iter().for_each(|(place, row, _)| block[place * width..][..width].copy_from_slice(row));
        let block = ArrayView2::from_shape((self.block, width), &block).expect("the sizes agree");
        let parts = work(&self.net, upload(block, Kind::Float, self.placement.device)).map(|part| to_vec(&part));
        for (place, _, results) in &mut rows {
            for (result, part) in results.iter_mut().zip(&parts) {
                result.copy_from_slice(&part[*place * result.len()..][..result.len()]);
                if !result.iter().fold(true, |finite, value| finite & value.is_finite()) {
                    return Err(Error::failed(
                        "the network's output is not finite; try a lower `rate`, or scale the inputs",
                    ));
                }
            }
        }
        Ok(())
    }
}

impl Probe for Frozen {
    fn logits(&self, inputs: ArrayView2<f32>, dropout: Option<Seed>) -> Result<Array2<f32>> {
        let work =
            |net: &Net, block| [net.forward(&block, &mut dropout.map_or(Pass::Score, |it| Pass::Sample(it.rng()))).1];
        self.in_blocks(inputs, [self.widths()[0]], work).map(|[logits]| logits)
    }

    fn gradient(&self, inputs: ArrayView2<f32>, temperature: f64) -> Result<Array2<f32>> {
        let work = |net: &Net, block: Tensor| {
            let block = block.set_requires_grad(true);
            let logits = net.forward(&block, &mut Pass::Score).1;
            let loss = -(logits / temperature).log_softmax(1, Kind::Double).max_dim(1, false).0.sum(Kind::Double);
            [Tensor::run_backward(&[loss], &[block], false, false).remove(0)]
        };
        self.in_blocks(inputs, [inputs.ncols()], work).map(|[gradient]| gradient)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;
    use rand::RngExt;

    use super::*;
    use crate::networks::Mlp;

    #[test]
    fn a_row_keeps_its_result_in_any_batch_though_every_place_gives_another() {
        let network = Mlp { hidden: vec![1], ..Mlp::default() };
        let mut weights = Weights::new(Placement::CPU, Seed(0));
        Net::new(&network, &mut weights, NAME, 2, 2);
        let frozen = Frozen::new(&network, (2, 2), &weights.named(), Placement::CPU).unwrap();
        let work = |_: &Net, block: Tensor| [Tensor::arange(block.size()[0], tch::kind::FLOAT_CPU).unsqueeze(1), block];
        let mut rng = Seed(0).rng();
        let rows = Array2::from_shape_simple_fn((500, 2), || rng.random::<f32>());
        let [places, same] = frozen.in_blocks(rows.view(), [1, 2], work).unwrap();
        assert_eq!(same, rows);
        assert!(places.iter().any(|&place| place != places[[0, 0]]));
        for count in [0, 1, 7, 2000] {
            let picked = Vec::from_iter((0..count).map(|_| rng.random_range(0..500)));
            let again = frozen.in_blocks(rows.select(Axis(0), &picked).view(), [1, 2], work).unwrap();
            assert_eq!(again, [places.select(Axis(0), &picked), rows.select(Axis(0), &picked)]);
        }
    }
}
