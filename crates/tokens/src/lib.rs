//! Classifiers of sets of tokens, and of file digests.

mod digest;
mod overlap;

use kinless_core::{Classifier, Error, Inputs, Nearest, Registry, Result, TokenSet};

pub use digest::{Digest, DigestKind};
pub use overlap::Overlap;

/// Adds this crate's classifiers.
pub fn register(registry: Registry) -> Registry {
    registry.with::<dyn Classifier, Overlap>().with::<dyn Classifier, Digest>()
}

fn token_sets(inputs: &Inputs) -> Result<Vec<TokenSet>> {
    inputs.values().token_sets().ok_or_else(|| Error::failed(format!("the model was not trained on {}", inputs.kind())))
}

/// The `k` nearest of `all`, nearest first. A tie goes to the earlier row.
fn nearest(mut all: Nearest, k: usize) -> Nearest {
    let order = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0));
    if k < all.len() {
        all.select_nth_unstable_by(k, order);
    }
    let mut nearest = all[..k.min(all.len())].to_vec();
    nearest.sort_unstable_by(order);
    nearest
}
