//! Each sample as a grey PNG image, to look at.

use std::path::{Path, PathBuf};

use image::{ColorType, ImageFormat};
use kinless_core::{Error, FeatureSet, Result, Values, ensure};
use kinless_features::square_side;

use crate::Features;
use crate::rows::Rows;

/// Refuses a folder in which images would be taken for samples, or could replace some.
pub fn check(folder: &Path, inputs: &[PathBuf], features: Option<Features>) -> Result<()> {
    ensure(features != Some(Features::Opcodes), "images", "left out when the features are opcodes")?;
    let absolute = std::path::absolute(folder).map_err(Error::io(folder))?;
    let real =
        absolute.ancestors().find_map(|part| Some(part.canonicalize().ok()?.join(absolute.strip_prefix(part).ok()?)));
    let real = real.unwrap_or(absolute);
    let mut inputs = inputs.iter().filter_map(|input| input.canonicalize().ok());
    ensure(
        !inputs.any(|input| real.starts_with(&input) || input.starts_with(&real)),
        "images",
        "a folder apart from the inputs",
    )
}

/// Writes `FAMILY/ID.png` under `folder` for each row.
pub fn write(folder: &Path, rows: &Rows) -> Result<()> {
    let Values::Matrix(matrix) = rows.inputs.values() else { return Ok(()) };
    for (sample, values) in rows.samples.iter().zip(matrix.rows()) {
        let folder = sample.family.as_ref().map_or_else(|| folder.into(), |family| folder.join(file_name(family)));
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let path = folder.join(file_name(&sample.id) + ".png");
        let (pixels, side) = pixels(values, &matrix.features);
        image::save_buffer_with_format(&path, &pixels, side as u32, side as u32, ColorType::L8, ImageFormat::Png)
            .map_err(|cause| Error::file(&path, cause))?;
    }
    Ok(())
}

/// A byte plot is an image already. A vector's values span ten orders of magnitude, and there are no training rows
/// to fit a scale on, so each is shown by its logarithm, against the largest in its group.
fn pixels(values: &[f32], features: &FeatureSet) -> (Vec<u8>, usize) {
    if features.groups.is_empty() {
        return (values.iter().map(|&grey| grey as u8).collect(), values.len().isqrt());
    }
    let side = square_side(values.len());
    let mut pixels = Vec::with_capacity(side * side);
    for group in &features.groups {
        let logs = || values[group.columns.clone()].iter().map(|value| (value.abs() * 1e4).ln_1p());
        let largest = logs().fold(f32::MIN_POSITIVE, f32::max);
        pixels.extend(logs().map(|log| (log / largest * 255.0).round() as u8));
    }
    pixels.resize(side * side, 0);
    (pixels, side)
}

/// `text` as one harmless part of a path. Different texts get different names.
fn file_name(text: &str) -> String {
    let safe = |(at, it): (usize, char)| it.is_alphanumeric() || it == '_' || (at > 0 && ".-".contains(it));
    if text.len() <= 100 && text.char_indices().all(safe) {
        return text.into();
    }
    let plain: String = text.char_indices().take(40).map(|it| if safe(it) { it.1 } else { '_' }).collect();
    format!("{plain}~{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}
