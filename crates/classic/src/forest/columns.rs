//! The training rows as trees read them: column by column, with each value replaced by its small rank.

use kinless_core::Family;
use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;

/// A column with up to 2^12 distinct values loses nothing. Beyond that, neighbouring values share a level.
pub(super) const LEVEL_BITS: u32 = 12;

pub(super) struct Columns {
    pub columns: Vec<Column>,
    /// Rows are renumbered in order of family, so a deep node reads a few short stretches of each column.
    pub labels: Vec<Family>,
}

pub(super) struct Column {
    /// Each row's level.
    pub codes: Vec<u16>,
    /// In a sparse column, the rows above level 0 with their levels, in rising order.
    pub raised: Option<Vec<(u32, u16)>>,
    /// Each level's least and greatest value, in rising order.
    levels: Vec<(f32, f32)>,
}

impl Columns {
    pub fn new(values: Array2<f32>, labels: &[Family]) -> Self {
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by_key(|&row| labels[row]);
        Self {
            columns: (0..values.ncols()).into_par_iter().map(|at| Column::new(values.column(at), &order)).collect(),
            labels: order.iter().map(|&row| labels[row]).collect(),
        }
    }
}

impl Column {
    fn new(values: ArrayView1<f32>, order: &[usize]) -> Self {
        // Adding zero turns -0.0 into 0.0, which no cut could separate from it.
        let mut sorted: Vec<(f32, u32)> = order.iter().map(|&row| values[row] + 0.0).zip(0..).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let runs = || sorted.chunk_by(|a, b| a.0 == b.0);
        let runs_per_level = runs().count().div_ceil(1 << LEVEL_BITS);
        let mut column = Self { codes: vec![0; order.len()], raised: None, levels: Vec::new() };
        for (index, run) in runs().enumerate() {
            let (level, value) = (index / runs_per_level, run[0].0);
            match column.levels.get_mut(level) {
                Some((_, greatest)) => *greatest = value,
                None => column.levels.push((value, value)),
            }
            run.iter().for_each(|&(_, row)| column.codes[row as usize] = level as u16);
        }
        let raised = &sorted[sorted.partition_point(|&(value, _)| value <= column.levels[0].1)..];
        if raised.len() <= order.len() / 3 {
            column.raised = Some(raised.iter().map(|&(_, row)| (row, column.codes[row as usize])).collect());
        }
        column
    }

    /// The value that lies `share` of the way from the top of level `low` to the bottom of level `high`, and below it.
    pub fn between(&self, low: u16, high: u16, share: f64) -> f32 {
        let (from, to) = (self.levels[usize::from(low)].1, self.levels[usize::from(high)].0);
        let value = (f64::from(from) + share * (f64::from(to) - f64::from(from))) as f32;
        if value < to { value } else { from }
    }

    /// The last level from `low` to `high` that starts at or below `value`, and a cut that keeps that level whole.
    pub fn cut_at(&self, low: u16, high: u16, value: f32) -> (u16, f32) {
        let above = &self.levels[usize::from(low) + 1..usize::from(high)];
        let level = low + above.partition_point(|&(least, _)| least <= value) as u16;
        (level, value.max(self.levels[usize::from(level)].1))
    }
}
