//! Saves an array as its shape and raw little-endian bytes: `#[serde(with = "kinless_core::packed")]`.

use bytemuck::Pod;
use ndarray::{Array, ArrayRef, ArrayView1, Dimension, Ix1};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::Bytes;

const _: () = assert!(cfg!(target_endian = "little"), "saved arrays are little-endian");

/// Writes `array` in row-major order.
pub fn serialize<T: Pod, D: Dimension + Serialize, S: Serializer>(
    array: &ArrayRef<T, D>,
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

/// A list of numbers that is saved in the same way, and so reads many times faster than a list.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Floats(pub Vec<f32>);

impl Serialize for Floats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(&ArrayView1::from(&self.0), serializer)
    }
}

impl<'de> Deserialize<'de> for Floats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(deserialize::<f32, Ix1, D>(deserializer)?.into_raw_vec_and_offset().0))
    }
}
