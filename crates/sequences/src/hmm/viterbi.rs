//! Viterbi, in fixed point.
//!
//! A score is a log-probability in steps of 2⁻¹⁸, relative to the best path so far, in the upper bits of an `i32`. The
//! lower bits name the state that it belongs to, so one integer maximum finds both the best score and where it came
//! from. Of equally good states the first wins.

use fearless_simd::{Level, dispatch, i32x16, prelude::*};
use kinless_core::{Error, Result};

use super::Hmm;
use super::lanes::{Batch, BySymbol, Square};

/// The most states that can be decoded.
pub const MOST_STATES: usize = 64;

const LANES: usize = 16;
const STATE_BITS: i32 = MOST_STATES as i32 - 1;
const STEPS_PER_NAT: f64 = (1 << 18) as f64;
/// Rarer events count as this rare. A score is then never under three times this, and an `i32` holds down to -128.
const LEAST_LOG: f64 = -40.0;

/// A model, ready to find the likeliest states behind sequences.
pub struct Decoder {
    start: Vec<i32>,
    transitions: Square<i32>,
    emissions: BySymbol<i32>,
    symbols: usize,
}

impl Hmm {
    /// Refuses a model whose shapes disagree, or that has more than [`MOST_STATES`].
    pub fn decoder(&self) -> Result<Decoder> {
        let states = self.states();
        let shaped = self.transitions.dim() == (states, states) && self.emissions.nrows() == states;
        if !shaped || !(1..=MOST_STATES).contains(&states) {
            return Err(Error::failed(format!("an HMM must have 1 to {MOST_STATES} states, the same in each table")));
        }
        let score = |p: f64| (p.ln().clamp(LEAST_LOG, 0.0) * STEPS_PER_NAT).round() as i32 * MOST_STATES as i32;
        Ok(Decoder {
            start: self.start.iter().copied().map(score).collect(),
            transitions: Square::new(self.transitions.mapv(score).view()),
            emissions: BySymbol::new(self.emissions.mapv(score).view(), 0),
            symbols: self.emissions.ncols(),
        })
    }
}

impl Decoder {
    /// The likeliest states of each sequence, one per symbol.
    ///
    /// # Panics
    ///
    /// If a symbol has no column in the emissions.
    pub fn paths(&self, sequences: &[&[u32]]) -> Vec<Vec<u8>> {
        let mut paths: Vec<Vec<u8>> = sequences.iter().map(|sequence| vec![0; sequence.len()]).collect();
        let (states, mut trail) = (self.start.len(), Vec::new());
        for batch in Batch::all(sequences, self.symbols) {
            trail.resize(batch.steps.len() * (states + 1), [0; LANES]);
            dispatch!(Level::new(), simd => advance(simd, self, &batch.steps, &mut trail));
            for (lane, &row) in batch.rows.iter().enumerate() {
                let mut column = states;
                for (state, step) in paths[row].iter_mut().zip(trail.chunks_exact(states + 1)).rev() {
                    // The last state is the best at its step; any other is the origin of the state after it.
                    *state = if column == states { step[states][lane] } else { column as u8 };
                    column = usize::from(step[usize::from(*state)][lane]);
                }
            }
        }
        paths
    }
}

/// Fills `trail`, `[steps, states + 1]`, with the state before each state on its best path, and then the best state.
#[inline(always)]
fn advance<S: Simd>(simd: S, decoder: &Decoder, steps: &[[u32; LANES]], trail: &mut [[u8; LANES]]) {
    let (states, least) = (decoder.start.len(), i32x16::splat(simd, i32::MIN));
    let mut reached: Vec<_> = decoder.start.iter().map(|&score| i32x16::splat(simd, score)).collect();
    let mut scores = reached.clone();
    for (symbols, trail) in steps.iter().zip(trail.chunks_exact_mut(states + 1)) {
        decoder.emissions.gather(symbols, &mut scores);
        let mut best = least;
        for (state, ((score, &reached), origins)) in (0..).zip(scores.iter_mut().zip(&reached).zip(&mut *trail)) {
            *origins = states_of(reached);
            *score += (reached & !STATE_BITS) + (STATE_BITS - state);
            best = best.max(*score);
        }
        trail[states] = states_of(best);
        for score in &mut scores {
            *score -= best & !STATE_BITS;
        }
        decoder.transitions.product(&scores, &mut reached, least, better);
    }
}

#[inline(always)]
fn better<S: Simd>(best: i32x16<S>, scores: i32x16<S>, transition: i32) -> i32x16<S> {
    best.max(scores + transition)
}

#[inline(always)]
fn states_of<S: Simd>(scores: i32x16<S>) -> [u8; LANES] {
    <[i32; LANES]>::from(!scores & STATE_BITS).map(|state| state as u8)
}
