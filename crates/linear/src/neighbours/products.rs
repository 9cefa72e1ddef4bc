//! Upper bounds on many inner products at once, from rows rounded to 16-bit integers.
//!
//! A processor multiplies those at up to twice the rate of f32, and the sums are exact. With `x = step · (x̂ + e)`,
//!
//! `q · r ≤ step_q · step_r · (q̂ · r̂ + LONGEST · (‖e_q‖ + ‖e_r‖))`
//!
//! because no row, rounded or not, is longer than `LONGEST` steps.

use std::array;

use fearless_simd::{Level, dispatch};
use ndarray::ArrayView2;

use crate::dot;

/// Queries and stored rows in one tile of products. Their sums fill a processor's vector registers.
pub(super) const QUERIES: usize = 6;
pub(super) const ROWS: usize = 32;
/// The greatest length whose square fits in i32.
const LONGEST: f64 = 46_340.0;

/// Two neighbouring values of one row, which one lane multiplies at once.
type Pair = [i16; 2];
/// Bounds on the products of each query with each stored row.
pub(super) type Tile = [[f32; ROWS]; QUERIES];

/// `N` rounded rows, interleaved. Past the last row come zeros.
#[derive(Debug, Clone)]
pub(super) struct Panel<const N: usize> {
    pairs: Vec<[Pair; N]>,
    steps: [f32; N],
    /// `LONGEST · ‖e‖`.
    slacks: [f32; N],
}

impl<const N: usize> Panel<N> {
    /// Rounds `rows`, which is row-major.
    pub fn all(rows: ArrayView2<f32>) -> Vec<Self> {
        let panel = |first: usize| {
            let pairs = vec![[[0; 2]; N]; rows.ncols().div_ceil(2)];
            let mut panel = Self { pairs, steps: [0.0; N], slacks: [0.0; N] };
            for lane in 0..N.min(rows.nrows() - first) {
                panel.round(lane, rows.row(first + lane).to_slice().expect("the rows are contiguous"));
            }
            panel
        };
        (0..rows.nrows()).step_by(N).map(panel).collect()
    }

    fn round(&mut self, lane: usize, row: &[f32]) {
        // Adding and taking away 1.5 · 2^52 rounds to a whole number, without the call that `round` is on x86-64.
        const SHIFT: f64 = (3u64 << 51) as f64;
        let peak = f64::from(row.iter().fold(0f32, |peak, value| peak.max(value.abs())));
        // Rounding lengthens a row by half the root of its width at most.
        let length = LONGEST - (row.len() as f64).sqrt();
        let step = ((dot(row, row).sqrt() / length).max(peak / f64::from(i16::MAX)) as f32).next_up();
        let (factor, mut lost) = (f64::from(step).recip(), 0.0);
        for (column, &value) in row.iter().enumerate() {
            let exact = f64::from(value) * factor;
            let whole = (exact + SHIFT) - SHIFT;
            self.pairs[column / 2][lane][column % 2] = whole as i16;
            lost += (exact - whole) * (exact - whole);
        }
        (self.steps[lane], self.slacks[lane]) = (step, (LONGEST * lost.sqrt()) as f32);
    }
}

/// Up to f32's rounding of the formula itself, no product exceeds its bound. Every `level` gives the same bits.
pub(super) fn bounds(level: Level, queries: &Panel<QUERIES>, rows: &Panel<ROWS>) -> Tile {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = level.as_avx512() {
        return x86::avx512(avx512, queries, rows);
    } else if let Some(avx2) = level.as_avx2() {
        return x86::avx2(avx2, queries, rows);
    }
    dispatch!(level, _ => portable(queries, rows))
}

/// `add(sums, pairs, pair)` adds to each lane its pair's product with `pair`.
#[inline(always)]
fn tile<const LANES: usize>(
    queries: &Panel<QUERIES>,
    rows: &Panel<ROWS>,
    add: impl Fn([i32; LANES], [Pair; LANES], Pair) -> [i32; LANES],
) -> Tile {
    let mut tile = [[0.0; ROWS]; QUERIES];
    for first in (0..ROWS).step_by(2 * LANES) {
        let mut sums = [[[0; LANES]; 2]; QUERIES];
        for (queries, rows) in queries.pairs.iter().zip(&rows.pairs) {
            let halves = rows[first..].as_chunks::<LANES>().0;
            for (sums, &pair) in sums.iter_mut().zip(queries) {
                *sums = [add(sums[0], halves[0], pair), add(sums[1], halves[1], pair)];
            }
        }
        for (query, sums) in sums.iter().enumerate() {
            for (&sum, row) in sums.as_flattened().iter().zip(first..) {
                let slack = queries.slacks[query] + rows.slacks[row];
                tile[query][row] = (sum as f32 + slack) * rows.steps[row] * queries.steps[query];
            }
        }
    }
    tile
}

#[inline(always)]
fn portable(queries: &Panel<QUERIES>, rows: &Panel<ROWS>) -> Tile {
    let product = |a: Pair, b: Pair| i32::from(a[0]) * i32::from(b[0]) + i32::from(a[1]) * i32::from(b[1]);
    tile::<4>(queries, rows, |sums, pairs, pair| array::from_fn(|lane| sums[lane] + product(pairs[lane], pair)))
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Panel, QUERIES, ROWS, Tile, tile};

    fearless_simd::kernel!(
        pub fn avx512(_avx512: Avx512, queries: &Panel<QUERIES>, rows: &Panel<ROWS>) -> Tile {
            tile::<16>(queries, rows, |sums, pairs, pair| {
                cast(_mm512_dpwssd_epi32(cast(sums), cast(pairs), _mm512_set1_epi32(cast(pair))))
            })
        }
    );

    fearless_simd::kernel!(
        pub fn avx2(_avx2: Avx2, queries: &Panel<QUERIES>, rows: &Panel<ROWS>) -> Tile {
            tile::<8>(queries, rows, |sums, pairs, pair| {
                cast(_mm256_add_epi32(cast(sums), _mm256_madd_epi16(cast(pairs), _mm256_set1_epi32(cast(pair)))))
            })
        }
    );
}

#[test]
fn every_kernel_bounds_the_products_closely() {
    use rand::RngExt;

    let mut rng = kinless_core::Seed(0).rng();
    let mut rows = ndarray::Array2::from_shape_fn((ROWS, 301), |_| rng.random_range(-1f32..3.0));
    // The two extremes: all of the length in one value, and spread evenly.
    rows[[0, 300]] = -1e6;
    rows.row_mut(1).fill(7.0);
    let (queries, stored) = (Panel::all(rows.view()), Panel::all(rows.view()));
    let row = |index| rows.row(index).to_slice().unwrap();
    let levels = [
        Some(Level::new()),
        #[cfg(target_arch = "x86_64")]
        Level::new().as_avx2().map(Level::Avx2),
        Some(Level::baseline()),
    ];
    for level in levels.into_iter().flatten() {
        let tile = bounds(level, &queries[0], &stored[0]);
        assert_eq!(tile, portable(&queries[0], &stored[0]));
        for (query, other) in (0..QUERIES).flat_map(|query| (0..ROWS).map(move |other| (query, other))) {
            let (a, b) = (row(query), row(other));
            let excess = (f64::from(tile[query][other]) - dot(a, b)) / (dot(a, a) * dot(b, b)).sqrt();
            assert!((-3e-7..1e-3).contains(&excess), "{query} and {other}: {excess}");
        }
    }
}
