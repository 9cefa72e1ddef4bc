//! Copies between ndarray and LibTorch.

use ndarray::{Array2, ArrayView2};
use tch::{Device, Kind, Tensor};

/// `[rows, columns]` of f32, on the CPU.
pub(crate) fn to_tensor(values: ArrayView2<f32>) -> Tensor {
    let rows = values.as_standard_layout();
    Tensor::from_slice(rows.as_slice().expect("the layout is standard"))
        .view([rows.nrows() as i64, rows.ncols() as i64])
}

/// The values of any tensor, row by row.
pub(crate) fn to_vec(tensor: &Tensor) -> Vec<f32> {
    let mut values = vec![0.0; tensor.numel()];
    tensor.to_device(Device::Cpu).to_kind(Kind::Float).contiguous().copy_data(&mut values, tensor.numel());
    values
}

/// The values of a `[rows, columns]` tensor.
pub(crate) fn to_array(tensor: &Tensor) -> Array2<f32> {
    let size = tensor.size();
    Array2::from_shape_vec((size[0] as usize, size[1] as usize), to_vec(tensor)).expect("the tensor has two dimensions")
}
