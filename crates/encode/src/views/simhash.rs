//! SimHash (Charikar 2002) of a sample's opcodes, as an image. Each n-gram votes `±(1 + ln count)` on every bit, by
//! its hash, and the sums' signs are the bits. Two samples differ in a share of bits that grows with their angle.

use image::GrayImage;
use image::imageops::{FilterType, resize};
use kinless_core::{Component, Result, Seed, ensure};
use rand::Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{FileView, grey};
use crate::Sample;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SimHash {
    /// Opcodes read from the start of each sample.
    length: usize,
    /// The longest run of opcodes that votes.
    ngram: usize,
    /// The hash is a square of this many bits per side.
    bits_per_side: u32,
    /// Pixels per side after bilinear interpolation.
    side: u32,
}

impl Default for SimHash {
    fn default() -> Self {
        Self { length: 100_000, ngram: 2, bits_per_side: 28, side: 32 }
    }
}

impl Component for SimHash {
    const NAME: &str = "simhash";
    const SUMMARY: &str = "The SimHash bits of a sample's opcodes as a grey image";

    fn check(&self) -> Result<()> {
        ensure((1..=10_000_000).contains(&self.length), "length", "from 1 to 10,000,000")?;
        ensure((1..=8).contains(&self.ngram), "ngram", "from 1 to 8")?;
        ensure((4..=128).contains(&self.bits_per_side), "bits_per_side", "from 4 to 128")?;
        ensure((25..=256).contains(&self.side), "side", "from 25 to 256")
    }
}

kinless_core::builds_itself!(SimHash as dyn FileView);

impl FileView for SimHash {
    fn width(&self) -> usize {
        self.side.pow(2) as usize
    }

    fn row(&self, sample: Sample) -> Result<Vec<f32>> {
        let opcodes = sample.opcodes(self.length)?;
        let hashes: Vec<u64> = opcodes.iter().map(|opcode| xxh3_64(opcode.as_bytes())).collect();
        let runs = (1..=self.ngram).flat_map(|length| hashes.windows(length));
        let extend = |seed: u64, hash: &u64| xxh3_64_with_seed(&hash.to_le_bytes(), seed);
        let mut grams: Vec<u64> = runs.map(|run| run.iter().fold(0, extend)).collect();
        grams.sort_unstable();

        let mut sums = vec![[0.0_f32; 32]; self.bits_per_side.pow(2).div_ceil(32) as usize];
        for same in grams.chunk_by(u64::eq) {
            let (mut rng, vote) = (Seed(same[0]).rng(), 1.0 + (same.len() as f32).ln());
            for sums in &mut sums {
                let bits = rng.next_u32();
                (0..32).for_each(|bit| sums[bit] += if bits & (1 << bit) == 0 { -vote } else { vote });
            }
        }
        let level = |x, y| if sums.as_flattened()[(y * self.bits_per_side + x) as usize] > 0.0 { 255 } else { 0 };
        let bits = GrayImage::from_fn(self.bits_per_side, self.bits_per_side, |x, y| [level(x, y)].into());
        Ok(grey(&resize(&bits, self.side, self.side, FilterType::Triangle)))
    }

    fn reads_opcodes(&self) -> bool {
        true
    }
}

#[test]
fn the_share_of_differing_bits_is_the_angle_over_pi() {
    // Two sets of 200 words that share half have a cosine of 0.5, which is a third of π.
    let names = std::sync::Arc::new((0..400).map(|word| word.to_string()).collect());
    let all = kinless_core::Sequences { names, rows: [0..200, 100..300, 200..400].map(Iterator::collect).into() };
    let view = SimHash { ngram: 1, bits_per_side: 64, side: 64, ..SimHash::default() };
    let [first, half, apart] = [0, 1, 2].map(|row| view.row(Sample::Opcodes(&all, row)).unwrap());
    let share = |other: &[f32]| first.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f32>() / 4096.0;
    assert!((share(&half) - 1.0 / 3.0).abs() < 0.03 && (share(&apart) - 0.5).abs() < 0.03);
}
