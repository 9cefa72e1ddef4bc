//! First weights from a safetensors file with torchvision's names, which timm's ResNets share.

use std::path::Path;

use kinless_core::{Error, Result};

use crate::weights::{Named, from_safetensors};

/// VGG-16, the largest, takes 0.55 GB.
const MAX_BYTES: u64 = 4 << 30;

/// Refuses what cannot be such a file, without reading it.
pub(crate) fn check(path: &Path) -> Result<()> {
    let found = path.metadata().map_err(Error::io(path))?;
    if !found.is_file() || found.len() > MAX_BYTES {
        return Err(Error::file(path, format!("must be a safetensors file of at most {} GiB", MAX_BYTES >> 30)));
    }
    Ok(())
}

/// Fills the `weights` that are named under `prefix`. Every convolution and normalisation must be in the file.
/// A dense layer depends on the image's size and on the families, so it is taken only where it fits.
pub(crate) fn load(path: &Path, prefix: &str, weights: &Named) -> Result<()> {
    check(path)?;
    let file = from_safetensors(&std::fs::read(path).map_err(Error::io(path))?)
        .map_err(|why| Error::file(path, format!("{why}; give a safetensors file, since a pickle is never loaded")))?;
    let fitting = |name: &str| {
        let saved = file.get(name.strip_prefix(prefix)?.strip_prefix('.')?)?;
        // Our kernels have their input channels last.
        let saved = if saved.dim() == 4 { saved.permute([0, 2, 3, 1]) } else { saved.shallow_clone() };
        (saved.size() == weights[name].size()).then_some(saved)
    };
    for (name, weight) in weights {
        let matrix = format!("{}.weight", name.rsplit_once('.').unwrap_or_default().0);
        if weights.get(&matrix).is_some_and(|it| it.dim() == 2) && fitting(&matrix).is_none() {
            continue;
        }
        let lacking = || format!("lacks `{}` in this network's shape; is it for another?", &name[prefix.len() + 1..]);
        weight.shallow_clone().copy_(&fitting(name).ok_or_else(|| Error::file(path, lacking()))?);
    }
    Ok(())
}
