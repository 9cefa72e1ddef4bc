//! Rows go through trees a block at a time. They stay in cache while the trees pass by, and no scaled copy of all
//! of them is made unless a detector asks for one.

use kinless_core::{Inputs, Need, Outputs, Result};
use kinless_encode::Encoder;
use ndarray::{Array2, ArrayView2, Axis, concatenate};
use rayon::prelude::*;

const BLOCK: usize = 512;

/// What `block` says about the encoded `inputs`.
pub(crate) fn outputs(
    encoder: &Encoder,
    inputs: &Inputs,
    needs: &[Need],
    block: impl Fn(ArrayView2<f32>) -> Outputs + Sync,
) -> Result<Outputs> {
    let one = |index: usize| {
        let values = encoder.encode(&inputs.select(&Vec::from_iter((index * BLOCK..inputs.len()).take(BLOCK))))?;
        let outputs = block(values.view());
        Ok(Outputs { inputs: needs.contains(&Need::Inputs).then_some(values), ..outputs })
    };
    let blocks: Vec<Outputs> =
        (0..inputs.len().div_ceil(BLOCK).max(1)).into_par_iter().map(one).collect::<Result<_>>()?;
    Ok(Outputs {
        logits: stacked(&blocks, |it| Some(&it.logits)).expect("every block has logits"),
        inputs: stacked(&blocks, |it| it.inputs.as_ref()),
        leaves: stacked(&blocks, |it| it.leaves.as_ref()),
        ..Outputs::default()
    })
}

/// One part of every block, row-major.
fn stacked<T: Clone>(blocks: &[Outputs], part: impl Fn(&Outputs) -> Option<&Array2<T>>) -> Option<Array2<T>> {
    let parts: Vec<_> = blocks.iter().map(|block| Some(part(block)?.as_standard_layout())).collect::<Option<_>>()?;
    Some(concatenate(Axis(0), &Vec::from_iter(parts.iter().map(|part| part.view()))).expect("blocks are equally wide"))
}
