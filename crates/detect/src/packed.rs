//! Saves an array as its shape and raw little-endian bytes: `#[serde(with = "kinless_detect::packed")]`.

use bytemuck::Pod;
use ndarray::{Array, Dimension};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::Bytes;

const _: () = assert!(cfg!(target_endian = "little"), "saved arrays are little-endian");

/// Writes `array` in row-major order.
pub fn serialize<T: Pod, D: Dimension + Serialize, S: Serializer>(
    array: &Array<T, D>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let array = array.as_standard_layout();
    let values = array.as_slice().expect("the layout is standard");
    (array.raw_dim(), Bytes::new(bytemuck::cast_slice(values))).serialize(serializer)
}

/// Reads what [`serialize`] wrote.
pub fn deserialize<'de, T: Pod, D: Dimension + Deserialize<'de>, S: Deserializer<'de>>(
    deserializer: S,
) -> Result<Array<T, D>, S::Error> {
    let (shape, bytes): (D, &Bytes) = Deserialize::deserialize(deserializer)?;
    Array::from_shape_vec(shape, bytemuck::pod_collect_to_vec(bytes)).map_err(S::Error::custom)
}
