//! Grey images: the square that a vector fills, and byte plots.

use std::{io::Cursor, ops::Range};

use image::{ImageFormat, ImageReader, Limits};

/// The most memory that one decoded image may take.
const MAX_IMAGE_BYTES: u64 = 256 << 20;
/// The side of the 622-value image. Narrower tables are padded to it, so that one network fits them all.
const SMALLEST_SIDE: usize = 25;

/// The side of the square image that holds `len` values: 25 up to 625 values, else the next whole square root.
pub fn square_side(len: usize) -> usize {
    (len.saturating_sub(1).isqrt() + 1).max(SMALLEST_SIDE)
}

/// A file as a `side` x `side` grey image, row by row (Nataraj et al. 2011, "Malware images").
///
/// Each byte is a pixel, in rows whose width depends on the file's size. An incomplete last row is dropped.
pub fn byte_plot(bytes: &[u8], side: usize) -> Vec<u8> {
    let width = match bytes.len() / 1024 {
        0..10 => bytes.len().clamp(1, 32),
        10..30 => 64,
        30..60 => 128,
        60..100 => 256,
        100..200 => 384,
        200..500 => 512,
        500..1000 => 768,
        _ => 1024,
    };
    let height = bytes.len() / width;
    resize_grey(&bytes[..width * height], width, height, side)
}

/// A byte plot that was saved as a PNG image, as in Malimg, resized to `side` x `side`.
pub fn png_plot(bytes: &[u8], side: usize) -> crate::Result<Vec<u8>> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_IMAGE_BYTES);
    reader.limits(limits);
    let grey = reader.decode()?.into_luma8();
    Ok(resize_grey(&grey, grey.width() as usize, grey.height() as usize, side))
}

/// Resizes a grey image, stored row by row, to `side` x `side`.
///
/// Each new pixel is the rounded mean of the area that it covers, in exact integer arithmetic.
/// An image without pixels comes out black.
///
/// # Panics
/// If there are not `width * height` pixels.
pub fn resize_grey(pixels: &[u8], width: usize, height: usize, side: usize) -> Vec<u8> {
    assert_eq!(pixels.len(), width * height, "a {width} x {height} image");
    if pixels.is_empty() {
        return vec![0; side * side];
    }
    let area = pixels.len() as u64;
    let mut resized = Vec::with_capacity(side * side);
    let mut columns = vec![0_u64; width];
    for y in 0..side {
        columns.fill(0);
        for (row, weight) in overlaps(y, height, side) {
            let row = &pixels[row * width..][..width];
            columns.iter_mut().zip(row).for_each(|(sum, &pixel)| *sum += u64::from(weight) * u64::from(pixel));
        }
        resized.extend((0..side).map(|x| {
            let sum: u64 = overlaps(x, width, side).map(|(column, weight)| u64::from(weight) * columns[column]).sum();
            ((sum + area / 2) / area) as u8
        }));
    }
    resized
}

/// The old pixels under the new pixel `index`, each with its overlap, when `old` pixels become `new`.
/// On a common scale, an old pixel is `new` long and a new pixel is `old` long.
fn overlaps(index: usize, old: usize, new: usize) -> impl Iterator<Item = (usize, u32)> {
    let Range { start, end } = index * old..(index + 1) * old;
    (start / new..end.div_ceil(new))
        .map(move |pixel| (pixel, (end.min((pixel + 1) * new) - start.max(pixel * new)) as u32))
}
