//! Byte plots that were saved as images, as in Malimg.

use kinless_features::png_plot;

use super::each_file::{Described, Input};
use crate::target::Target;

pub fn describe(bytes: &[u8], target: Target) -> Result<Described, String> {
    let plot = |side| png_plot(bytes, side).map_err(|why| why.to_string());
    match target {
        Target::BytePlot(side) => Ok(Input::pixels(plot(side)?).into()),
        // A broken image is left out here, so that it cannot end a training.
        Target::Files => plot(1).map(|_| Input::file(bytes).into()),
        _ => unreachable!("images give only byte plots and files"),
    }
}
