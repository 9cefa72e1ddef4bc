//! Discrete hidden Markov models: scaled Baum-Welch and Viterbi (Rabiner 1989).
//!
//! Each step of one sequence waits for the step before, so both algorithms advance several sequences together, one in
//! each lane of a vector register. Lanes never mix, and the results have the same bits on every instruction set.
//!
//! ```
//! use kinless_sequences::hmm::Hmm;
//! use kinless_core::Seed;
//!
//! let sequences: [&[u32]; 2] = [&[0, 1, 0, 1, 0, 1], &[0, 1, 0]];
//! let mut hmm = Hmm::random(2, 2, Seed(0));
//! hmm.fit(&sequences, 50, 0.01);
//! let path = &hmm.decoder()?.paths(&sequences)[1];
//! assert!(path[0] != path[1] && path[0] == path[2]);
//! # Ok::<(), kinless_core::Error>(())
//! ```

mod baum_welch;
mod lanes;
mod viterbi;

use kinless_core::Seed;
use ndarray::{Array1, Array2, Axis};
use rand::RngExt;
use serde::{Deserialize, Serialize};

pub use viterbi::{Decoder, MOST_STATES};

/// A model's probabilities.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hmm {
    /// `[states]`: of the first state.
    pub start: Array1<f64>,
    /// `[states, states]`: of the column's state after the row's.
    pub transitions: Array2<f64>,
    /// `[states, symbols]`: of the column's symbol in the row's state.
    pub emissions: Array2<f64>,
}

impl Hmm {
    /// A starting point for [`Hmm::fit`].
    pub fn random(states: usize, symbols: usize, seed: Seed) -> Self {
        let mut rng = seed.rng();
        // From nearly equal states, Baum-Welch would spend its first dozens of rounds telling them apart.
        let mut draw = || rng.random_range(0.1..1.0_f64).powi(3);
        Self::from_counts(
            Array1::from_shape_simple_fn(states, &mut draw),
            Array2::from_shape_simple_fn((states, states), &mut draw),
            Array2::from_shape_simple_fn((states, symbols), &mut draw),
        )
    }

    fn from_counts(start: Array1<f64>, transitions: Array2<f64>, emissions: Array2<f64>) -> Self {
        let shares = |counts: Array2<f64>| &counts / &counts.sum_axis(Axis(1)).insert_axis(Axis(1));
        Self { start: &start / start.sum(), transitions: shares(transitions), emissions: shares(emissions) }
    }

    fn states(&self) -> usize {
        self.start.len()
    }
}
