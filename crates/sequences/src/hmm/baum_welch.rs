//! Baum-Welch, with the forward probabilities scaled to sum to 1 at every step.
//!
//! With transitions `A`, the emissions `b(t)` of the symbol at step `t`, and that step's scale `c(t)`:
//!
//! ```text
//! α(t) = c(t) · (α(t-1) A) ∘ b(t)        u(t) = c(t) · β(t) ∘ b(t)        β(t-1) = A u(t)
//! expected states = α(t) ∘ β(t)          expected transitions = A ∘ Σ α(t-1)ᵀ u(t)
//! log-likelihood = -Σ ln c(t)
//! ```

use std::array;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use ndarray::{Array1, Array2};

use super::Hmm;
use super::lanes::{Batch, BySymbol, Square};

const LANES: usize = 8;
/// Scales that are multiplied before one logarithm is taken. Each would have to reach 1e38 to overflow.
const SCALES_PER_LOG: usize = 8;
const STEPS_AT_ONCE: usize = 4;

impl Hmm {
    /// Re-estimates the model `iterations` times, and returns the log-likelihood of `sequences` before each.
    ///
    /// `smoothing`, which must be positive, is added to every expected count, so that nothing is impossible.
    /// A sequence that occurs many times costs as much as one.
    ///
    /// # Panics
    ///
    /// If a symbol has no column in the emissions.
    pub fn fit(&mut self, sequences: &[&[u32]], iterations: usize, smoothing: f64) -> Vec<f64> {
        let mut sorted = sequences.to_vec();
        sorted.sort_unstable();
        let (distinct, copies): (Vec<&[u32]>, Vec<f64>) =
            sorted.chunk_by(PartialEq::eq).map(|equal| (equal[0], equal.len() as f64)).unzip();
        let batches = Batch::all(&distinct, self.emissions.ncols());
        let iterate = |_| dispatch!(Level::new(), simd => reestimate(simd, self, &batches, &copies, smoothing));
        (0..iterations).map(iterate).collect()
    }
}

/// One iteration. It is inlined, with all that it calls, to be compiled for each instruction set.
#[inline(always)]
fn reestimate<S: Simd>(simd: S, hmm: &mut Hmm, batches: &[Batch<LANES>], copies: &[f64], smoothing: f64) -> f64 {
    let (states, steps) = (hmm.states(), batches.first().map_or(0, |longest| longest.steps.len()));
    let zeros = |count| vec![f64x8::splat(simd, 0.0); count];
    let mut pass = Pass {
        simd,
        hmm,
        onward: Square::new(hmm.transitions.view()),
        back: Square::new(hmm.transitions.t()),
        emissions: BySymbol::new(hmm.emissions.view(), 1.0),
        alpha: zeros(steps * states),
        emitted: zeros(steps * states),
        scales: zeros(steps),
    };
    let mut counts = Counts {
        start: zeros(states),
        pairs: zeros(states * states),
        emissions: BySymbol::new(Array2::zeros(hmm.emissions.dim()).view(), 0.0),
    };
    let mut log_likelihood = 0.0;
    for batch in batches {
        let copies = f64x8::from_fn(simd, |lane| batch.rows.get(lane).map_or(0.0, |&row| copies[row]));
        pass.forward(&batch.steps);
        log_likelihood += pass.log_likelihood(batch.steps.len(), copies);
        pass.backward(&batch.steps, copies, &mut counts);
    }
    let total = |lanes: &f64x8<S>| lanes.as_slice().iter().sum::<f64>();
    let pairs = Array2::from_shape_fn((states, states), |(from, to)| total(&counts.pairs[from * states + to]));
    *hmm = Hmm::from_counts(
        Array1::from_iter(counts.start.iter().map(total)) + smoothing,
        pairs * &hmm.transitions + smoothing,
        counts.emissions.values(states) + smoothing,
    );
    log_likelihood
}

/// Expected counts, summed over sequences.
struct Counts<S: Simd> {
    start: Vec<f64x8<S>>,
    /// `[states, states]`, still to be multiplied by the transitions.
    pairs: Vec<f64x8<S>>,
    emissions: BySymbol<f64>,
}

/// A model laid out for the two passes, and what the forward pass leaves for the backward one.
struct Pass<'a, S: Simd> {
    simd: S,
    hmm: &'a Hmm,
    onward: Square<f64>,
    back: Square<f64>,
    /// Every state emits the padding with certainty, so it changes neither the scale nor `β`.
    emissions: BySymbol<f64>,
    /// `[steps, states]`.
    alpha: Vec<f64x8<S>>,
    /// `[steps, states]`: `b`, which the backward pass turns into `u`.
    emitted: Vec<f64x8<S>>,
    /// `[steps]`.
    scales: Vec<f64x8<S>>,
}

#[inline(always)]
fn add_product<S: Simd>(sum: f64x8<S>, lanes: f64x8<S>, factor: f64) -> f64x8<S> {
    lanes.mul_add_precise(factor, sum)
}

impl<S: Simd> Pass<'_, S> {
    #[inline(always)]
    fn forward(&mut self, steps: &[[u32; LANES]]) {
        let (states, zero) = (self.hmm.states(), f64x8::splat(self.simd, 0.0));
        let rows = self.alpha.chunks_exact_mut(states).zip(self.emitted.chunks_exact_mut(states));
        let mut previous: Option<&[f64x8<S>]> = None;
        for ((symbols, (alpha, emitted)), scale) in steps.iter().zip(rows).zip(&mut self.scales) {
            self.emissions.gather(symbols, emitted);
            match previous {
                Some(previous) => self.onward.product(previous, alpha, zero, add_product),
                None => alpha.iter_mut().zip(&self.hmm.start).for_each(|(alpha, &start)| *alpha = zero + start),
            }
            let mut total = zero;
            for (alpha, &emitted) in alpha.iter_mut().zip(&*emitted) {
                *alpha *= emitted;
                total += *alpha;
            }
            *scale = f64x8::splat(self.simd, 1.0) / total;
            for alpha in &mut *alpha {
                *alpha *= *scale;
            }
            previous = Some(alpha);
        }
    }

    #[inline(always)]
    fn log_likelihood(&self, steps: usize, copies: f64x8<S>) -> f64 {
        let mut total = 0.0;
        for scales in self.scales[..steps].chunks(SCALES_PER_LOG) {
            let mut product = scales[0];
            for &scale in &scales[1..] {
                product *= scale;
            }
            total -= (0..LANES).map(|lane| copies[lane] * product[lane].ln()).sum::<f64>();
        }
        total
    }

    #[inline(always)]
    fn backward(&mut self, steps: &[[u32; LANES]], copies: f64x8<S>, counts: &mut Counts<S>) {
        let (states, padding) = (self.hmm.states(), self.hmm.emissions.ncols() as u32);
        // Everything below is linear in β, so starting it at a sequence's copies counts the sequence that often.
        let (mut beta, mut expected) = (vec![copies; states], vec![copies; states]);
        let mut uncounted = steps.len();
        for (step, symbols) in steps.iter().enumerate().rev() {
            for ((expected, &alpha), &beta) in expected.iter_mut().zip(&self.alpha[step * states..]).zip(&beta) {
                *expected = alpha * beta;
            }
            counts.emissions.scatter(symbols, &expected);
            if step == 0 {
                break;
            }
            let ahead = &mut self.emitted[step * states..][..states];
            for (ahead, &beta) in ahead.iter_mut().zip(&beta) {
                *ahead *= beta * self.scales[step];
            }
            self.back.product(ahead, &mut beta, f64x8::splat(self.simd, 0.0), add_product);
            let live = f64x8::from_fn(self.simd, |lane| f64::from(symbols[lane] != padding));
            for ahead in ahead {
                *ahead *= live;
            }
            // Most of the cost of counting pairs is in loading and storing the counts, so steps share that.
            if step + STEPS_AT_ONCE <= uncounted {
                self.count_pairs::<STEPS_AT_ONCE>(step, counts);
                uncounted = step;
            }
        }
        for step in 1..uncounted {
            self.count_pairs::<1>(step, counts);
        }
        for (start, &expected) in counts.start.iter_mut().zip(&expected) {
            *start += expected;
        }
    }

    /// Adds `α(t-1)ᵀ u(t)` for `STEPS` steps `t`, from `first` on.
    #[inline(always)]
    fn count_pairs<const STEPS: usize>(&self, first: usize, counts: &mut Counts<S>) {
        let states = self.hmm.states();
        let ahead: [_; STEPS] = array::from_fn(|at| &self.emitted[(first + at) * states..][..states]);
        for (from, pairs) in counts.pairs.chunks_exact_mut(states).enumerate() {
            let before: [_; STEPS] = array::from_fn(|at| self.alpha[(first + at - 1) * states + from]);
            for (to, pair) in pairs.iter_mut().enumerate() {
                let mut sum = *pair;
                for at in 0..STEPS {
                    sum = before[at].mul_add_precise(ahead[at][to], sum);
                }
                *pair = sum;
            }
        }
    }
}
