//! Per-column scaling. Raw features span ten orders of magnitude, so most scalings start with a signed log.

use ndarray::{Array1, Array2, ArrayView1, Zip};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::signed_log::{signed_log, signed_logs};

/// Standard scores are cut off here, so that one wild value cannot swamp a row.
const STANDARD_LIMIT: f32 = 10.0;
/// Points on each column's distribution under [`Scaling::Rank`].
const KNOTS: usize = 64;

/// The rows that decide whether a column can take the logarithm.
const PROBED_ROWS: usize = 1024;
/// The fewest values that are worth a thread of their own.
const TASK_VALUES: usize = 1 << 18;

/// How each column is scaled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scaling {
    /// Signed log, then mean 0 and deviation 1, cut off at 10. A table of only 0 and 1 keeps its values.
    Standard,
    /// Signed log, then the training range to 0..1, cut off there.
    Unit,
    /// The share of training rows below the value, from 0 to 1.
    Rank,
    /// Values as they are.
    None,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scaler {
    /// `clamp((log(x) - shift) * factor)`, the log being optional.
    Linear {
        log: bool,
        shift: Array1<f32>,
        factor: Array1<f32>,
        limits: (f32, f32),
        /// The columns that do without the log all the same.
        #[serde(default)]
        unlogged: Vec<usize>,
        /// False in format 1, whose logarithm is the C library's. The two can differ in the last bit, which a
        /// detector that looks for equal values would notice.
        #[serde(default)]
        own_log: bool,
    },
    /// Per column, distinct values in order with the rank of each.
    Rank(Vec<Vec<(f32, f32)>>),
}

impl Scaler {
    /// `raw` is false for values that are already on a log scale.
    pub(crate) fn fit_and_apply(scaling: Scaling, raw: bool, values: &mut Array2<f32>) -> Self {
        let width = values.ncols();
        let linear = |(shift, factor), limits| Self::Linear {
            log: false,
            shift,
            factor,
            limits,
            unlogged: Vec::new(),
            own_log: true,
        };
        let identity = || (Array1::zeros(width), Array1::ones(width));
        let standard = (-STANDARD_LIMIT, STANDARD_LIMIT);
        let scaler = match scaling {
            Scaling::None => linear(identity(), (f32::MIN, f32::MAX)),
            // Standardising flags would blow up the rare ones.
            Scaling::Standard if values.iter().all(|&value| value == 0.0 || value == 1.0) => {
                linear(identity(), standard)
            }
            Scaling::Rank => Self::Rank(values.columns().into_iter().map(knots).collect()),
            Scaling::Standard | Scaling::Unit => {
                let unlogged: Vec<usize> = (0..width).filter(|&it| raw && log_blurs(values.column(it))).collect();
                if raw {
                    each_row(values, |row| take_logs(row, &unlogged, true));
                }
                let (line, limits) =
                    if scaling == Scaling::Unit { (range(values), (0.0, 1.0)) } else { (moments(values), standard) };
                linear(line.clone(), limits).apply(values);
                return Self::Linear { log: raw, shift: line.0, factor: line.1, limits, unlogged, own_log: true };
            }
        };
        scaler.apply(values);
        scaler
    }

    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Linear { shift, .. } => shift.len(),
            Self::Rank(columns) => columns.len(),
        }
    }

    pub(crate) fn apply(&self, values: &mut Array2<f32>) {
        each_row(values, |row| match self {
            Self::Linear { log, shift, factor, limits: (low, high), unlogged, own_log } => {
                if *log {
                    take_logs(row, unlogged, *own_log);
                }
                Zip::from(row)
                    .and(shift)
                    .and(factor)
                    .for_each(|x, shift, factor| *x = ((*x - shift) * factor).max(*low).min(*high));
            }
            Self::Rank(columns) => row.iter_mut().zip(columns).for_each(|(x, knots)| *x = rank(knots, *x)),
        });
    }
}

fn each_row(values: &mut Array2<f32>, work: impl Fn(&mut [f32]) + Sync) {
    let width = values.ncols().max(1);
    let rows = values.as_slice_mut().expect("unscaled values are row-major").par_chunks_mut(width);
    rows.with_min_len(TASK_VALUES.div_ceil(width)).for_each(&work);
}

fn take_logs(row: &mut [f32], unlogged: &[usize], own_log: bool) {
    let kept: Vec<f32> = unlogged.iter().map(|&column| row[column]).collect();
    if own_log {
        signed_logs(row);
    } else {
        row.iter_mut().filter(|value| **value != 0.0).for_each(|value| *value = value.abs().ln_1p().copysign(*value));
    }
    unlogged.iter().zip(kept).for_each(|(&column, value)| row[column] = value);
}

/// Whether the logarithm would make a tenth of the rows equal to others that they differ from. As a 32-bit float,
/// that of a Unix time is the same for most of an hour.
fn log_blurs(column: ArrayView1<f32>) -> bool {
    let mut probed: Vec<f32> = column.iter().step_by(column.len().div_ceil(PROBED_ROWS).max(1)).copied().collect();
    // Up to here the logarithm costs no more than two bits.
    if probed.iter().all(|value| value.abs() < 16.0) {
        return false;
    }
    probed.sort_unstable_by(f32::total_cmp);
    let alike = probed.chunk_by(|&a, &b| a == b || signed_log(a) == signed_log(b));
    10 * alike.filter(|run| run.first() != run.last()).map(<[f32]>::len).sum::<usize>() > probed.len()
}

/// One over `spread`, or 1 for a constant column.
fn reciprocal(spread: f64) -> f32 {
    if spread > 1e-20 { spread.recip() as f32 } else { 1.0 }
}

fn moments(values: &Array2<f32>) -> (Array1<f32>, Array1<f32>) {
    let count = values.nrows() as f64;
    let (mut mean, mut squares) = (Array1::<f64>::zeros(values.ncols()), Array1::<f64>::zeros(values.ncols()));
    for row in values.rows() {
        Zip::from(&mut mean).and(row).for_each(|sum, &x| *sum += f64::from(x));
    }
    let mean = mean.mapv(|sum| (sum / count) as f32);
    for row in values.rows() {
        Zip::from(&mut squares).and(row).and(&mean).for_each(|sum, &x, &mean| *sum += f64::from(x - mean).powi(2));
    }
    (mean, squares.mapv(|sum| reciprocal((sum / count).sqrt())))
}

fn range(values: &Array2<f32>) -> (Array1<f32>, Array1<f32>) {
    let (mut low, mut high) = (values.row(0).to_owned(), values.row(0).to_owned());
    for row in values.rows() {
        Zip::from(&mut low).and(&mut high).and(row).for_each(|low, high, &x| (*low, *high) = (low.min(x), high.max(x)));
    }
    let factor = (high - &low).mapv(|span| reciprocal(span.into()));
    (low, factor)
}

/// Evenly spaced order statistics. A value that repeats gets the middle of its ranks.
fn knots(column: ArrayView1<f32>) -> Vec<(f32, f32)> {
    let mut sorted = column.to_vec();
    sorted.sort_unstable_by(f32::total_cmp);
    let mut values: Vec<f32> = (0..=KNOTS).map(|knot| sorted[knot * (sorted.len() - 1) / KNOTS]).collect();
    values.dedup();
    let middle = |value: f32| sorted.partition_point(|&x| x < value) + sorted.partition_point(|&x| x <= value);
    values.into_iter().map(|value| (value, middle(value) as f32 / (2 * sorted.len()) as f32)).collect()
}

fn rank(knots: &[(f32, f32)], value: f32) -> f32 {
    let above = knots.partition_point(|&(knot, _)| knot <= value);
    let Some(&(low, low_rank)) = above.checked_sub(1).map(|below| &knots[below]) else { return 0.0 };
    match knots.get(above) {
        Some(&(high, high_rank)) => {
            let along = (f64::from(value) - f64::from(low)) / (f64::from(high) - f64::from(low));
            low_rank + (high_rank - low_rank) * along as f32
        }
        None if value > low => 1.0,
        None => low_rank,
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn scaled(scaling: Scaling, mut train: Array2<f32>, mut other: Array2<f32>) -> (Array2<f32>, Array2<f32>) {
        let mut again = train.clone();
        let scaler = Scaler::fit_and_apply(scaling, true, &mut train);
        scaler.apply(&mut again);
        assert_eq!(train, again, "fitting and applying scale alike");
        scaler.apply(&mut other);
        (train, other)
    }

    #[test]
    fn unit_scaling_takes_logs_and_cuts_off_at_the_training_range() {
        let (train, other) =
            scaled(Scaling::Unit, array![[0., 5.], [9., 5.], [99., 5.]], array![[1e30, 5.], [-4., 5.]]);
        assert!((train[[1, 0]] - 0.5).abs() < 1e-6);
        assert_eq!(other, array![[1., 0.], [0., 0.]]);
    }

    #[test]
    fn standard_scaling_leaves_constants_harmless_and_flags_alone() {
        let (train, other) = scaled(Scaling::Standard, array![[-3., 7.], [3., 7.]], array![[f32::MAX, 7.]]);
        assert!((train[[0, 0]] + 1.0).abs() < 1e-6);
        assert_eq!(other, array![[10., 0.]]);
        let flags = array![[0., 1.], [0., 0.]];
        assert_eq!(scaled(Scaling::Standard, flags.clone(), flags.clone()).0, flags);
    }

    #[test]
    fn times_twenty_minutes_apart_stay_apart_even_beside_zeros() {
        let times = |row: usize, column| if row < column { 0.0 } else { 1.7e9 + 1200.0 * row as f32 };
        for scaling in [Scaling::Standard, Scaling::Unit] {
            let train = Array2::from_shape_fn((6, 2), |(row, column)| times(row, column));
            let (train, _) = scaled(scaling, train.clone(), train);
            assert!(train.columns().into_iter().all(|it| it.iter().is_sorted_by(|a, b| a < b)), "{train}");
        }
    }

    #[test]
    fn ranks_share_ties_and_interpolate() {
        let (train, other) = scaled(Scaling::Rank, array![[0.], [0.], [2.], [4.]], array![[-1.], [3.], [9.]]);
        assert_eq!(train, array![[0.25], [0.25], [0.625], [0.875]]);
        assert_eq!(other, array![[0.], [0.75], [1.]]);
    }
}
