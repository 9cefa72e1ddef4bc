//! Randomness as named streams, so that no trial can disturb another.

use std::fmt::Display;

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The generator behind every random choice. Its output is the same on every platform.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// The key of a random stream.
///
/// ```
/// use kinless_core::Seed;
/// let trial = Seed(0).with("draw0").with("mlp");
/// assert_ne!(trial.with(1), trial.with(2));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seed(pub u64);

impl Seed {
    /// The independent stream named `name` under this one.
    pub fn with(self, name: impl Display) -> Self {
        Self(xxh3_64_with_seed(name.to_string().as_bytes(), self.0))
    }

    /// A generator at the start of this stream.
    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}
