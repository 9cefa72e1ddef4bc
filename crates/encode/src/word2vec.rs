//! Word2Vec's continuous bag of words with negative sampling: the mean `h` of a word's neighbours learns to tell that
//! word from random ones, `-log σ(h · out[word]) - Σ log σ(-h · out[random])`.
//!
//! Mikolov et al., "Distributed Representations of Words and Phrases and their Compositionality", arXiv:1310.4546.

use fearless_simd::{Level, dispatch};
use kinless_core::{Result, Rng, Seed, ensure};
use ndarray::Array2;
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first learning rate. It falls to 0 in a straight line.
const RATE: f32 = 0.05;
/// Words with a larger share than this are thinned.
const COMMON: f32 = 1e-3;
/// Random words are drawn from a table of about this many.
const TABLE: f32 = 16_384.0;
/// Partial sums in a dot product. A fixed number gives the same bits under every instruction set.
const LANES: usize = 16;

/// How word vectors are learned.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Word2Vec {
    /// Numbers per word.
    pub dimensions: usize,
    /// The most neighbours on each side of a word.
    pub window: usize,
    /// Random words per real one.
    pub negatives: usize,
    /// Passes over the sentences.
    pub epochs: usize,
}

impl Word2Vec {
    /// The usual settings.
    pub fn with_dimensions(dimensions: usize) -> Self {
        Self { dimensions, window: 5, negatives: 5, epochs: 1 }
    }

    /// Refuses settings out of range.
    pub fn check(&self) -> Result<()> {
        ensure((2..=1024).contains(&self.dimensions), "dimensions", "from 2 to 1024")?;
        ensure((1..=100).contains(&self.window), "window", "from 1 to 100")?;
        ensure((1..=100).contains(&self.negatives), "negatives", "from 1 to 100")?;
        ensure((1..=100).contains(&self.epochs), "epochs", "from 1 to 100")
    }

    /// `[words, dimensions]`: a vector of unit length for each word below `words`, or zeros if no sentence has it.
    pub fn train<W: Copy + Into<usize>>(&self, sentences: &[&[W]], words: usize, seed: Seed) -> Array2<f32> {
        let mut counts = vec![0_usize; words];
        sentences.iter().copied().flatten().for_each(|&word| counts[word.into()] += 1);
        let total: usize = counts.iter().sum();
        let rarity = counts.iter().map(|&count| COMMON * total as f32 / count as f32);
        let keep: Vec<f32> = rarity.map(|rarity| rarity.sqrt() + rarity).collect();
        let weights: Vec<f32> = counts.iter().map(|&count| (count as f32).powf(0.75)).collect();
        let scale = TABLE / weights.iter().sum::<f32>().max(1.0);
        let places = |word: usize| std::iter::repeat_n(word, (weights[word] * scale).ceil() as usize);

        let (mut rng, width) = (seed.rng(), self.dimensions);
        let mut state = State {
            inner: (0..words * width).map(|_| (rng.random::<f32>() - 0.5) / width as f32).collect(),
            outer: vec![0.0; words * width],
            table: (0..words).flat_map(places).collect(),
            rng,
        };
        // A long sentence goes in pieces, so that the rate falls within it.
        let pieces = (0..self.epochs).flat_map(|_| sentences).flat_map(|sentence| sentence.chunks(1000));
        let (mut done, mut kept) = (0, Vec::new());
        for piece in pieces {
            kept.clear();
            kept.extend(piece.iter().map(|&word| word.into()).filter(|&word| state.rng.random::<f32>() < keep[word]));
            let rate = RATE * (1.0 - done as f32 / (self.epochs * total) as f32);
            dispatch!(Level::new(), _simd => learn(self, &mut state, &kept, rate));
            done += piece.len();
        }

        let mut vectors = Array2::from_shape_vec((words, width), state.inner).expect("one vector per word");
        for (mut vector, count) in vectors.rows_mut().into_iter().zip(counts) {
            vector *= if count == 0 { 0.0 } else { vector.dot(&vector).sqrt().recip() };
        }
        vectors
    }
}

struct State {
    /// Each word as a neighbour. These are the result.
    inner: Vec<f32>,
    /// Each word as the one to predict.
    outer: Vec<f32>,
    table: Vec<usize>,
    rng: Rng,
}

#[inline(always)]
fn learn(settings: &Word2Vec, state: &mut State, sentence: &[usize], rate: f32) {
    let (State { inner, outer, table, rng }, width) = (state, settings.dimensions);
    let (mut mean, mut change) = (vec![0.0; width], vec![0.0; width]);
    for (at, &word) in sentence.iter().enumerate().filter(|_| sentence.len() > 1) {
        let reach = rng.random_range(1..=settings.window);
        let sides = [&sentence[at.saturating_sub(reach)..at], &sentence[at + 1..sentence.len().min(at + 1 + reach)]];
        let share = ((sides[0].len() + sides[1].len()) as f32).recip();
        mean.fill(0.0);
        change.fill(0.0);
        for &near in sides.into_iter().flatten() {
            add(&mut mean, share, &inner[near * width..][..width]);
        }
        for draw in 0..=settings.negatives {
            let target = if draw == 0 { word } else { table[rng.random_range(0..table.len())] };
            if draw == 0 || target != word {
                let out = &mut outer[target * width..][..width];
                let step = rate * (f32::from(draw == 0) - (1.0 + (-dot(&mean, out)).exp()).recip());
                add(&mut change, step, out);
                add(out, step, &mean);
            }
        }
        for &near in sides.into_iter().flatten() {
            add(&mut inner[near * width..][..width], 1.0, &change);
        }
    }
}

#[inline(always)]
fn add(sum: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

#[test]
fn words_of_one_topic_end_up_closer_than_words_of_two() {
    let mut rng = Seed(0).rng();
    let sentences: Vec<Vec<u8>> =
        (0..2000).map(|at| (0..40).map(|_| at as u8 % 2 * 20 + rng.random_range(0..20)).collect()).collect();
    let sentences: Vec<&[u8]> = sentences.iter().map(Vec::as_slice).collect();
    let vectors = Word2Vec::with_dimensions(20).train(&sentences, 41, Seed(1));
    for ((a, b), &cosine) in vectors.dot(&vectors.t()).indexed_iter() {
        let fits = match (a / 20, b / 20) {
            (2, _) | (_, 2) => cosine == 0.0,
            (a, b) if a == b => cosine > 0.9,
            _ => cosine < 0.5,
        };
        assert!(fits, "words {a} and {b}: {cosine}");
    }
}
