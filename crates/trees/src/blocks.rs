//! Rows go through trees a block at a time. They stay in cache while the trees pass by, and no scaled copy of all
//! of them is made unless a detector asks for one.

use kinless_core::{Inputs, Need, Outputs, Result};
use kinless_encode::Encoder;
use ndarray::{Array2, ArrayView2, Axis, concatenate};
use rayon::prelude::*;

const BLOCK: usize = 512;

/// `work` on the encoded rows of each block of `inputs`. No rows are one empty block.
pub(crate) fn map<T: Send>(
    encoder: &Encoder,
    inputs: &Inputs,
    work: impl Fn(Array2<f32>) -> T + Sync,
) -> Result<Vec<T>> {
    let rows = |index: usize| Vec::from_iter((index * BLOCK..inputs.len()).take(BLOCK));
    let blocks = (0..inputs.len().div_ceil(BLOCK).max(1)).into_par_iter();
    blocks.map(|index| encoder.encode(&inputs.select(&rows(index))).map(&work)).collect()
}

/// What `block` says about the encoded `inputs`.
pub(crate) fn outputs(
    encoder: &Encoder,
    inputs: &Inputs,
    needs: &[Need],
    block: impl Fn(ArrayView2<f32>) -> Outputs + Sync,
) -> Result<Outputs> {
    let blocks = map(encoder, inputs, |values| {
        let outputs = block(values.view());
        Outputs { inputs: needs.contains(&Need::Inputs).then_some(values), ..outputs }
    })?;
    Ok(Outputs {
        logits: stacked(&blocks, |it| Some(&it.logits)).expect("every block has logits"),
        inputs: stacked(&blocks, |it| it.inputs.as_ref()),
        leaves: stacked(&blocks, |it| it.leaves.as_ref()),
        distances: blocks.iter().map(|it| it.distances.as_deref()).collect::<Option<Vec<_>>>().map(|all| all.concat()),
        ..Outputs::default()
    })
}

/// One part of every block, row-major.
pub(crate) fn stacked<B, T: Clone>(blocks: &[B], part: impl Fn(&B) -> Option<&Array2<T>>) -> Option<Array2<T>> {
    let parts: Vec<_> = blocks.iter().map(|block| Some(part(block)?.as_standard_layout())).collect::<Option<_>>()?;
    Some(concatenate(Axis(0), &Vec::from_iter(parts.iter().map(|part| part.view()))).expect("blocks are equally wide"))
}
