//! Byte plots that were saved as images, as in Malimg.

use std::io::Cursor;

use image::{ImageFormat, ImageReader, Limits};
use kinless_features::resize_grey;

use super::each_file::{Described, Input};
use crate::target::Target;

/// The most memory that one decoded image may take.
const MAX_BYTES: u64 = 256 << 20;

pub fn describe(bytes: &[u8], target: Target) -> Result<Described, String> {
    let Target::BytePlot(side) = target else { unreachable!("images give only byte plots") };
    let mut reader = ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_BYTES);
    reader.limits(limits);
    let grey = reader.decode().map_err(|why| format!("cannot be read as a PNG image: {why}"))?.into_luma8();
    Ok(Input::pixels(resize_grey(&grey, grey.width() as usize, grey.height() as usize, side)).into())
}
