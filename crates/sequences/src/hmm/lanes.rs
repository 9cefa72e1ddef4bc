//! Sequences side by side, and the two operations that Baum-Welch and Viterbi spend their time in.
//!
//! A slice of vectors holds one value per state for the sequence in each lane. The operations are inlined, so that
//! each caller compiles them for its own instruction set.

use std::array;
use std::cmp::Reverse;

use fearless_simd::{f64x8, prelude::*};
use ndarray::{Array2, ArrayView2};

/// Columns of a product that are summed at once, to hide the latency of each sum.
const TILE: usize = 4;

/// Up to `LANES` sequences of similar length.
pub(super) struct Batch<const LANES: usize> {
    /// Each lane's place among all sequences.
    pub(super) rows: Vec<usize>,
    /// Each step's symbols. A lane that has ended, or holds no sequence, has the padding.
    pub(super) steps: Vec<[u32; LANES]>,
}

impl<const LANES: usize> Batch<LANES> {
    /// Every sequence that is not empty. The padding is `symbols`, one past the last symbol.
    pub(super) fn all(sequences: &[&[u32]], symbols: usize) -> Vec<Self> {
        let padding = symbols as u32;
        assert!(sequences.iter().copied().flatten().all(|&symbol| symbol < padding), "a symbol is out of range");
        let mut order: Vec<usize> = (0..sequences.len()).filter(|&row| !sequences[row].is_empty()).collect();
        order.sort_by_key(|&row| Reverse(sequences[row].len()));
        let batch = |rows: &[usize]| {
            let mut steps = vec![[padding; LANES]; sequences[rows[0]].len()];
            for (lane, &row) in rows.iter().enumerate() {
                steps.iter_mut().zip(sequences[row]).for_each(|(step, &symbol)| step[lane] = symbol);
            }
            Self { rows: rows.to_vec(), steps }
        };
        order.chunks(LANES).map(batch).collect()
    }
}

/// A matrix of `[states, states]`, stored as strips of [`TILE`] columns.
pub(super) struct Square<T>(Vec<[T; TILE]>);

impl<T: Copy + Default> Square<T> {
    pub(super) fn new(matrix: ArrayView2<T>) -> Self {
        let cells = |row, first: usize| array::from_fn(|at| matrix.get((row, first + at)).copied().unwrap_or_default());
        let strips = (0..matrix.ncols()).step_by(TILE);
        Self(strips.flat_map(|first| (0..matrix.nrows()).map(move |row| cells(row, first))).collect())
    }

    /// `to[j]` becomes the fold of `step(so_far, from[i], self[i, j])` over `i`, starting at `first`.
    #[inline(always)]
    pub(super) fn product<S: Simd, V: SimdBase<S, Element = T>>(
        &self,
        from: &[V],
        to: &mut [V],
        first: V,
        step: impl Fn(V, V, T) -> V,
    ) {
        for (strip, to) in self.0.chunks_exact(from.len()).zip(to.chunks_mut(TILE)) {
            // Four names, where an array would be kept in memory.
            let [mut a, mut b, mut c, mut d] = [first; TILE];
            for (cells, &from) in strip.iter().zip(from) {
                a = step(a, from, cells[0]);
                b = step(b, from, cells[1]);
                c = step(c, from, cells[2]);
                d = step(d, from, cells[3]);
            }
            match to.first_chunk_mut() {
                Some(whole) => *whole = [a, b, c, d],
                None => to.copy_from_slice(&[a, b, c, d][..to.len()]),
            }
        }
    }
}

/// A value for each symbol and state, and for the padding.
pub(super) struct BySymbol<T>(Vec<T>);

impl<T: Copy> BySymbol<T> {
    /// `values` is `[states, symbols]`.
    pub(super) fn new(values: ArrayView2<T>, padding: T) -> Self {
        Self(values.t().iter().copied().chain(std::iter::repeat_n(padding, values.nrows())).collect())
    }

    /// `[states, symbols]`.
    pub(super) fn values(&self, states: usize) -> Array2<T> {
        Array2::from_shape_fn((states, self.0.len() / states - 1), |(state, symbol)| self.0[symbol * states + state])
    }

    /// Fills each lane of `to` with the values of its symbol.
    #[inline(always)]
    pub(super) fn gather<S: Simd, V: SimdBase<S, Element = T>>(&self, symbols: &[u32], to: &mut [V]) {
        let states = to.len();
        for (lane, &symbol) in symbols.iter().enumerate() {
            for (to, &value) in to.iter_mut().zip(&self.0[symbol as usize * states..][..states]) {
                to.as_mut_slice()[lane] = value;
            }
        }
    }
}

impl BySymbol<f64> {
    /// Adds each lane of `from` to the values of its symbol.
    #[inline(always)]
    pub(super) fn scatter<S: Simd>(&mut self, symbols: &[u32; 8], from: &[f64x8<S>]) {
        let states = from.len();
        for (lane, &symbol) in symbols.iter().enumerate() {
            for (from, value) in from.iter().zip(&mut self.0[symbol as usize * states..][..states]) {
                *value += from.as_slice()[lane];
            }
        }
    }
}
