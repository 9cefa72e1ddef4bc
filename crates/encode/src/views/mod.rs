//! Views: what a network sees of a file. Each makes a row of numbers from one sample alone, so nothing is fitted
//! and no more than a batch needs to be in memory.

mod byte_plot;
mod byte_vectors;
mod bytes;
mod control_flow;
mod simhash;

pub use control_flow::BLOCK_ATTRIBUTES;
use kinless_core::{Kind, Registry, Result};
use xxhash_rust::xxh3::xxh3_128;

use crate::Sample;

/// Adds the views.
pub fn register(registry: Registry) -> Registry {
    registry
        .with::<dyn FileView, byte_plot::BytePlot>()
        .with::<dyn FileView, bytes::Bytes>()
        .with::<dyn FileView, byte_vectors::ByteVectors>()
        .with::<dyn FileView, control_flow::ControlFlow>()
        .with::<dyn FileView, simhash::SimHash>()
}

/// A view's checked settings.
pub trait FileView: Send + Sync {
    /// The number of values in a row.
    fn width(&self) -> usize;

    /// The sample's values, ready for a network. Zeros at the end may be left off.
    fn row(&self, sample: Sample) -> Result<Vec<f32>>;

    /// A hash of all that it sees of the sample.
    fn fingerprint(&self, sample: Sample) -> Result<u128> {
        Ok(xxh3_128(bytemuck::cast_slice(&self.row(sample)?)))
    }

    /// Whether a sample's opcodes are enough for it.
    fn reads_opcodes(&self) -> bool {
        false
    }

    /// Whether rows hold symbols or indices, which only a network made for them can read.
    fn is_coded(&self) -> bool {
        false
    }

    /// Whether a row is worth keeping on disk between epochs.
    fn is_costly(&self) -> bool {
        true
    }
}

impl Kind for dyn FileView {
    const NAME: &str = "view";
}

/// Grey levels from 0 to 1.
fn grey(pixels: &[u8]) -> Vec<f32> {
    pixels.iter().map(|&pixel| f32::from(pixel) / 255.0).collect()
}
