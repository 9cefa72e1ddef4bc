//! Copies between ndarray and LibTorch.

use ndarray::{Array2, ArrayView2};
use tch::{Device, Kind, Tensor};

/// A copy as a `[rows, columns]` tensor.
pub(crate) fn upload(values: ArrayView2<f32>, kind: Kind, device: Device) -> Tensor {
    let (rows, [count, width]) = (values.as_standard_layout(), [values.nrows() as i64, values.ncols() as i64]);
    // SAFETY: the tensor describes `rows`, is only read, and is copied before `rows` is dropped.
    let borrowed =
        unsafe { Tensor::from_blob(rows.as_ptr().cast(), &[count, width], &[width, 1], Kind::Float, Device::Cpu) };
    // A GPU converts faster than the host, and on the CPU converting is copying.
    borrowed.to_device(device).to_dtype(kind, false, device == Device::Cpu)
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
