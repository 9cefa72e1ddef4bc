//! A forest's training rows in one byte a value, and a sample's distances from some of them.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const LANES: usize = 16;
/// A sample's value is cut off this many steps away, so that its square stays finite.
const FURTHEST: f32 = 1e6;

/// The 256 even steps of each column's training range.
#[derive(Serialize, Deserialize)]
pub(super) struct Grid {
    /// The greatest size of any training value. The ranges are in this unit, so nothing can overflow.
    unit: f32,
    /// By column, padded to whole vectors.
    lows: Vec<[f32; LANES]>,
    steps: Vec<[f32; LANES]>,
}

impl Grid {
    pub fn fit(values: ArrayView2<f32>) -> Self {
        let padded = values.ncols().next_multiple_of(LANES);
        let (mut lows, mut highs) = (values.row(0).to_vec(), values.row(0).to_vec());
        for row in values.rows() {
            for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(row) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        let unit = lows.iter().chain(&highs).fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
        // A sample may differ in a column that never varied.
        let step = |(low, high): (&f32, &f32)| Some((high / unit - low / unit) / 255.0).filter(|step| step.is_normal());
        let mut steps: Vec<f32> = lows.iter().zip(&highs).map(|range| step(range).unwrap_or(1.0 / 255.0)).collect();
        lows.iter_mut().for_each(|low| *low /= unit);
        lows.resize(padded, 0.0);
        steps.resize(padded, 0.0);
        Self { unit, lows: lows.as_chunks().0.into(), steps: steps.as_chunks().0.into() }
    }

    /// Whether it is the grid of `width` columns, and gives finite distances.
    pub fn suits(&self, width: usize) -> bool {
        let sound = |part: &[[f32; LANES]]| {
            part.len() == width.div_ceil(LANES) && part.as_flattened().iter().all(|value| value.abs() <= 1.0)
        };
        sound(&self.lows) && sound(&self.steps) && self.unit.is_normal() && self.unit > 0.0
    }

    /// The bytes of one row.
    pub fn width(&self) -> usize {
        self.lows.len() * LANES
    }

    /// Each value's nearest step. One outside the range has a step below 0 or above 255.
    #[inline(always)]
    #[expect(clippy::manual_clamp, reason = "`clamp` would let the NaN of a column without a step through")]
    fn round(&self, row: &[f32], rounded: &mut [f32]) {
        let grid = self.lows.as_flattened().iter().zip(self.steps.as_flattened());
        for ((rounded, value), (low, step)) in rounded.iter_mut().zip(row).zip(grid) {
            *rounded = ((value / self.unit - low) / step).max(-FURTHEST).min(FURTHEST).round_ties_even();
        }
    }

    /// The bytes of training rows, one row after another.
    pub fn bytes(&self, values: ArrayView2<f32>) -> Vec<u8> {
        let mut bytes = vec![0; values.nrows() * self.width()];
        let scratch = || vec![0.0; self.width()];
        bytes.par_chunks_mut(self.width()).enumerate().for_each_init(scratch, |rounded, (row, bytes)| {
            dispatch!(Level::new(), _simd => self.round(slice(values.row(row)), rounded));
            bytes.iter_mut().zip(rounded).for_each(|(byte, step)| *byte = *step as u8);
        });
        bytes
    }

    /// The distance from `sample` to each of `rows` when both are scaled to length 1, and the sum over the columns of
    /// the gap to the closest of their values. The sample is rounded as they were, so a copy is at distance 0.
    pub fn distances(&self, sample: ArrayView1<f32>, rows: &[&[u8]]) -> (Vec<f32>, f64) {
        let (distances, gaps) = dispatch!(Level::new(), simd => self.measure(simd, slice(sample), rows));
        (distances, f64::from(gaps) * f64::from(self.unit))
    }

    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, sample: &[f32], rows: &[&[u8]]) -> (Vec<f32>, f32) {
        let (mut own, mut other) = (vec![[0.0; LANES]; self.lows.len()], vec![[0.0; LANES]; self.lows.len()]);
        // Reading a byte of every cache line first lets the processor fetch all rows at once.
        std::hint::black_box(rows.iter().flat_map(|row| row.iter().step_by(64)).max());
        self.round(sample, own.as_flattened_mut());
        let own_scale = self.restore(simd, &mut own);
        let (mut distances, mut gaps) = (Vec::new(), vec![f32x16::splat(simd, f32::MAX); own.len()]);
        for row in rows {
            for (step, &byte) in other.as_flattened_mut().iter_mut().zip(*row) {
                *step = byte.into();
            }
            let scale = self.restore(simd, &mut other);
            let mut squares = f32x16::splat(simd, 0.0);
            for ((own, other), gap) in own.iter().zip(&other).zip(&mut gaps) {
                let (own, other) = (f32x16::load_array_ref(simd, own), f32x16::load_array_ref(simd, other));
                let apart = own * own_scale - other * scale;
                squares += apart * apart;
                *gap = gap.min((own - other).abs());
            }
            distances.push(squares.as_slice().iter().sum::<f32>().sqrt());
        }
        let mut total = f32x16::splat(simd, 0.0);
        for gap in gaps {
            total += gap;
        }
        (distances, total.as_slice().iter().sum())
    }

    /// Turns steps into values, and returns what scales them to length 1.
    #[inline(always)]
    fn restore<S: Simd>(&self, simd: S, row: &mut [[f32; LANES]]) -> f32 {
        let mut squares = f32x16::splat(simd, 0.0);
        for ((line, low), step) in row.iter_mut().zip(&self.lows).zip(&self.steps) {
            let steps = f32x16::load_array_ref(simd, line) * f32x16::load_array_ref(simd, step);
            let values = steps + f32x16::load_array_ref(simd, low);
            squares += values * values;
            values.store_array(line);
        }
        squares.as_slice().iter().sum::<f32>().max(1e-30).sqrt().recip()
    }
}

fn slice(row: ArrayView1<'_, f32>) -> &[f32] {
    row.to_slice().expect("an encoder yields row-major values")
}

#[test]
fn distances_follow_their_formulas_at_any_scale() {
    for scale in [1.0, 1e30, 1e-30] {
        let rows = ndarray::array![[255., 0., 0.], [0., 255., 0.], [30., 40., 0.]] * scale;
        let grid = Grid::fit(rows.view());
        let bytes = grid.bytes(rows.view());
        let stored: Vec<&[u8]> = bytes.chunks(grid.width()).collect();
        // The gaps are 0 to the third row's 30, 2 to its 40, and 300 in a column that never varied.
        let (_, gaps) = grid.distances((ndarray::array![30., 42., 300.] * scale).view(), &stored);
        assert!((gaps / f64::from(scale) - 302.0).abs() < 1e-3, "{gaps}");
        let (distances, gaps) = grid.distances(rows.row(2), &stored);
        assert!((distances[0] - 0.8f32.sqrt()).abs() < 1e-6 && (distances[1] - 0.4f32.sqrt()).abs() < 1e-6);
        assert_eq!((distances[2], gaps, grid.suits(3)), (0.0, 0.0, true));
        assert!(grid.distances(ndarray::array![f32::MAX, f32::MIN, 0.].view(), &stored).1.is_finite());
    }
}
