//! Each family's range in each numeric column, to say what ties a row to a family and what sets it apart.

use kinless_core::{Among, Clue, Family, Matrix, packed};
use ndarray::{Array1, Array2, Zip};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::largest::largest;

/// How particular a range is to its family is judged on about this many rows of all families.
const SAMPLED: usize = 500;
/// The most particular columns that are kept for each family.
const PARTICULAR: usize = 24;

#[derive(Serialize, Deserialize)]
pub(super) struct FamilyRanges {
    /// `[families, columns]`.
    #[serde(with = "packed")]
    low: Array2<f32>,
    #[serde(with = "packed")]
    high: Array2<f32>,
    /// Of each column, the deviation of the signed logarithm.
    #[serde(with = "packed")]
    spread: Array1<f32>,
    /// By family, the columns in whose range the fewest rows of other families lie, and how many do.
    particular: Vec<Vec<(usize, Among)>>,
}

impl FamilyRanges {
    pub(super) fn fit(rows: &Matrix, labels: &[Family], families: usize) -> Self {
        let shape = (families, rows.width());
        let (mut low, mut high) = (Array2::from_elem(shape, f32::MAX), Array2::from_elem(shape, f32::MIN));
        for (row, &family) in rows.rows().zip(labels) {
            Zip::from(low.row_mut(family as usize))
                .and(high.row_mut(family as usize))
                .and(row)
                .for_each(|low, high, &value| (*low, *high) = (low.min(value), high.max(value)));
        }
        let sampled: Vec<usize> = (0..rows.len()).step_by(rows.len().div_ceil(SAMPLED)).collect();
        let sorted = |column: usize| {
            let mut values: Vec<f32> = sampled.iter().map(|&row| rows.row(row)[column]).collect();
            values.sort_unstable_by(f32::total_cmp);
            values
        };
        let columns: Vec<Vec<f32>> = (0..rows.width()).into_par_iter().map(sorted).collect();
        let particular = |family: usize| {
            let own = sampled.iter().filter(|&&row| labels[row] as usize == family).count();
            let elsewhere = |(column, values): (usize, &Vec<f32>)| {
                let inside = values.partition_point(|&it| it <= high[[family, column]])
                    - values.partition_point(|&it| it < low[[family, column]]);
                (column, Among { some: inside - own, of: sampled.len() - own })
            };
            let mut all: Vec<_> = columns.iter().enumerate().map(elsewhere).filter(|(_, it)| it.some < it.of).collect();
            all.sort_by_key(|(_, elsewhere)| elsewhere.some);
            all[..all.len().min(PARTICULAR)].to_vec()
        };
        let spread = |values: &Vec<f32>| values.iter().map(|&it| signed_log(it)).collect::<Array1<f32>>().std(0.0);
        let particular = (0..families).into_par_iter().map(particular).collect();
        Self { spread: columns.par_iter().map(spread).collect::<Vec<_>>().into(), particular, low, high }
    }

    /// The columns in which `row` lies within a range that is particular to `family`.
    pub(super) fn inside(&self, row: &[f32], names: &[String], family: usize, most: usize) -> Vec<Clue> {
        let inside = |&(column, elsewhere): &(usize, Among)| {
            let (value, range) = (row[column], self.range(family, column));
            let clue = || Clue::Inside { column: names[column].clone(), value, range, elsewhere };
            (range.0..=range.1).contains(&value).then(clue)
        };
        self.particular[family].iter().filter_map(inside).take(most).collect()
    }

    /// The columns in which `row` lies furthest outside the range of `family`, by the spread of all training rows.
    pub(super) fn outside(&self, row: &[f32], names: &[String], family: usize, most: usize) -> Vec<Clue> {
        let distance = |(column, &value): (usize, &f32)| {
            let (low, high) = self.range(family, column);
            let edge = value.max(low).min(high);
            // The floor keeps a column that never varied from winning by a hair's change.
            let distance = || (signed_log(value) - signed_log(edge)).abs() / (self.spread[column] + 0.01);
            (value != edge).then(|| (column, distance()))
        };
        let furthest = largest(row.iter().enumerate().filter_map(distance), most);
        let clue = |(column, _): (usize, f32)| Clue::Outside {
            column: names[column].clone(),
            value: row[column],
            range: self.range(family, column),
        };
        furthest.into_iter().map(clue).collect()
    }

    fn range(&self, family: usize, column: usize) -> (f32, f32) {
        (self.low[[family, column]], self.high[[family, column]])
    }
}

fn signed_log(value: f32) -> f32 {
    value.abs().ln_1p().copysign(value)
}

#[test]
fn the_columns_that_are_cited_are_those_that_tell_the_families_apart() {
    let rows = Matrix::from(ndarray::array![[1., 7., 0.], [2., 7., 5.], [8., 7., 1.], [9., 7., 9.]]);
    let (ranges, names) = (FamilyRanges::fit(&rows, &[0, 0, 1, 1], 2), &rows.features.columns);
    let said = |clues: Vec<Clue>| clues.iter().map(Clue::to_string).collect::<Vec<_>>();
    assert_eq!(
        said(ranges.inside(&[1.5, 7., 3.], names, 0, 3)),
        [r#"column "f0" is 1.5 (family 1 to 2, others 0 of 2)"#, r#"column "f2" is 3 (family 0 to 5, others 1 of 2)"#]
    );
    assert_eq!(
        said(ranges.outside(&[3., 8., 3.], names, 0, 3)),
        [r#"column "f1" is 8 (family always 7)"#, r#"column "f0" is 3 (family 1 to 2)"#]
    );
}
