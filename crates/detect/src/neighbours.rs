//! What the detectors that look at neighbours have in common.

use kinless_core::{Result, ensure};

pub(crate) fn check_k(k: usize) -> Result<()> {
    ensure((1..=10_000).contains(&k), "k", "from 1 to 10,000")
}
