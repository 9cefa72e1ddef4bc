//! Each sample as a grey PNG image, to look at.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::{ColorType, ImageFormat};
use kinless_core::{Error, FeatureSet, Result, Values, ensure};
use kinless_features::square_side;
use kinless_store::{Owned, resolve};

use crate::Features;
use crate::rows::Rows;

/// Refuses a folder in which images would be taken for samples.
pub fn claim(folder: &Path, inputs: &[PathBuf], features: Option<Features>) -> Result<Owned> {
    let numeric = matches!(features, None | Some(Features::Pe622 | Features::Ember | Features::BytePlot));
    ensure(numeric, "images", "left out unless the features are numbers")?;
    let real = resolve(folder);
    let mut inputs = inputs.iter().filter_map(|input| input.canonicalize().ok());
    ensure(
        !inputs.any(|input| real.starts_with(&input) || input.starts_with(&real)),
        "images",
        "a folder apart from the inputs",
    )?;
    Ok(Owned::open(folder, "extract"))
}

/// Writes `FAMILY/ID.png` under `folder` for each row.
pub fn write(folder: &Owned, rows: &Rows) -> Result<()> {
    let Values::Matrix(matrix) = rows.inputs.values() else { return Ok(()) };
    for (sample, values) in rows.samples.iter().zip(matrix.rows()) {
        let family = sample.family.as_ref().map(|family| file_name(family) + "/").unwrap_or_default();
        let (pixels, side) = pixels(values, &matrix.features);
        let (mut png, side) = (Cursor::new(Vec::new()), side as u32);
        image::write_buffer_with_format(&mut png, &pixels, side, side, ColorType::L8, ImageFormat::Png)
            .map_err(Error::failed)?;
        folder.write_file(&format!("{family}{}.png", file_name(&sample.id)), png.get_ref())?;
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
