//! Real and synthetic rows as square grey images, for the report.

use kinless_core::Training;
use kinless_core::record::Picture;
use kinless_features::square_side;
use tch::Tensor;

use crate::arrays::{to_array, to_vec};
use crate::{Net, Pass};

/// Pictures of each sort.
pub(crate) const COUNT: usize = 12;

/// The first row of each of the first families, and the `synthetic` rows.
/// `inputs` holds every `stride`th training row.
pub(crate) fn of(
    net: &Net,
    (inputs, stride): (&Tensor, usize),
    synthetic: Option<Tensor>,
    training: Training,
) -> (Vec<Picture>, Vec<Picture>) {
    let (low, high) = (inputs.min().double_value(&[]) as f32, inputs.max().double_value(&[]) as f32);
    let side = square_side(inputs.size()[1] as usize);
    let picture = |row: Tensor, family: usize| {
        let mut pixels: Vec<u8> =
            to_vec(&row).iter().map(|value| ((value - low) / (high - low) * 255.0).round() as u8).collect();
        pixels.resize(side * side, 0);
        Picture { caption: training.families[family].clone(), side, pixels }
    };
    let first_row =
        |family: usize| training.train.labels.iter().step_by(stride).position(|&label| label as usize == family);
    let real = (0..COUNT).filter_map(|family| Some(picture(inputs.get(first_row(family)? as i64), family))).collect();
    let synthetic = synthetic.map_or(Vec::new(), |rows| {
        let logits = to_array(&net.forward(&rows, &mut Pass::Score).1);
        (0..).zip(logits.rows()).map(|(row, logits)| picture(rows.get(row), kinless_core::argmax(logits))).collect()
    });
    (real, synthetic)
}
