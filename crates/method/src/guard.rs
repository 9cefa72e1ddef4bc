//! What is never accepted, whatever its novelty: input of a sort that the detector has no experience of.
//!
//! Trees and scaled inputs treat a value far outside the training range like the edge of that range, so no score
//! notices it. A row's *excess* is `Σ max(0, ln((1 + outside / scale) / 10))` over its columns, where `outside` is the
//! value's distance from the range, and `scale` the largest of the range's width and ends. So only values more than
//! about ten times too large count.

use std::collections::HashSet;

use kinless_core::packed::Floats;
use kinless_core::{Clue, Family, Matrix, Values, ViewSchema};
use serde::{Deserialize, Serialize};

use crate::{KnownRows, Samples};

/// The limit is twice the excess that this share of known rows stay within, each against the range of the others.
const SHARE: f64 = 0.995;
/// It is at least the excess of one value that is 1,500 times too large.
const LEAST_LIMIT: f64 = 5.0;

/// The default objects to nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Guard {
    /// By family, whether all its training samples were programs.
    only_programs: Vec<bool>,
    ranges: Vec<Ranges>,
}

/// Of the columns of one view.
#[derive(Clone, Serialize, Deserialize)]
struct Ranges {
    view: String,
    low: Floats,
    high: Floats,
    limit: f64,
}

impl Guard {
    pub(crate) fn fit(known: &KnownRows) -> Self {
        let mut only_programs = vec![true; known.families.len()];
        known.labels.iter().zip(&known.samples.programs).for_each(|(&it, &is)| only_programs[it as usize] &= is);
        let ranges = known.samples.inputs.views().iter().filter_map(|view| {
            let Values::Matrix(matrix) = &view.values else { return None };
            let (hashes, mut seen) = (view.values.fingerprints(), HashSet::new());
            let distinct: Vec<usize> = (0..hashes.len()).filter(|&row| seen.insert(hashes[row])).collect();
            Some(Ranges::fit(&view.schema(), &matrix.select(&distinct)))
        });
        Self { only_programs, ranges: ranges.collect() }
    }

    /// For each sample, why it cannot be a member of its best family, if it cannot.
    pub(crate) fn objections(&self, samples: &Samples, predicted: &[Family]) -> Vec<Option<Clue>> {
        let guarded = self.ranges.iter().filter_map(|ranges| {
            let view = samples.inputs.views().iter().find(|view| view.schema().name() == ranges.view)?;
            if let Values::Matrix(matrix) = &view.values { Some((ranges, matrix)) } else { None }
        });
        let guarded: Vec<_> = guarded.collect();
        let objection = |(row, &family): (usize, &Family)| {
            if !samples.programs[row] && self.only_programs.get(family as usize) == Some(&true) {
                return Some(Clue::NotAProgram);
            }
            guarded.iter().any(|(ranges, matrix)| ranges.exclude(matrix.row(row))).then_some(Clue::OutOfRange)
        };
        predicted.iter().enumerate().map(objection).collect()
    }
}

impl Ranges {
    fn fit(view: &ViewSchema, rows: &Matrix) -> Self {
        // The two lowest and the two highest values of each column.
        let [mut low, mut next_low] = [(); 2].map(|()| vec![f32::MAX; rows.width()]);
        let [mut high, mut next_high] = [(); 2].map(|()| vec![f32::MIN; rows.width()]);
        for row in rows.rows() {
            for ((&value, low), next) in row.iter().zip(&mut low).zip(&mut next_low) {
                (*low, *next) = (low.min(value), next.min(low.max(value)));
            }
            for ((&value, high), next) in row.iter().zip(&mut high).zip(&mut next_high) {
                (*high, *next) = (high.max(value), next.max(high.min(value)));
            }
        }
        let among_others = |row: &[f32]| {
            let extreme = row.iter().enumerate().filter(|&(at, &value)| value < next_low[at] || value > next_high[at]);
            let of = |(at, &value): (usize, &f32)| match value < next_low[at] {
                true => excess(value, next_low[at], high[at]),
                false => excess(value, low[at], next_high[at]),
            };
            extreme.map(of).sum()
        };
        let mut excesses: Vec<f64> = rows.rows().map(among_others).collect();
        let rank = ((excesses.len() as f64 * SHARE) as usize).min(excesses.len() - 1);
        let limit = LEAST_LIMIT.max(2.0 * *excesses.select_nth_unstable_by(rank, f64::total_cmp).1);
        Self { view: view.name().into(), low: Floats(low), high: Floats(high), limit }
    }

    fn exclude(&self, row: &[f32]) -> bool {
        let columns = row.iter().zip(&self.low.0).zip(&self.high.0);
        columns.map(|((&value, &low), &high)| excess(value, low, high)).sum::<f64>() > self.limit
    }
}

fn excess(value: f32, low: f32, high: f32) -> f64 {
    if low <= value && value <= high {
        return 0.0;
    }
    let [value, low, high] = [value, low, high].map(f64::from);
    let scale = Some((high - low).max(low.abs()).max(high.abs())).filter(|&it| it > 0.0).unwrap_or(1.0);
    ((1.0 + (value - high).max(low - value) / scale) / 10.0).ln().max(0.0)
}

#[test]
fn the_limit_follows_how_wild_the_known_rows_are() {
    let objects = |second: f32, probe: [f32; 2]| {
        let rows = ndarray::array![[0., 0.], [1., 0.], [2., second], [2., second]];
        let guard = Guard::fit(&KnownRows::new(rows, &["a", "a", "b", "b"]).unwrap());
        guard.objections(&ndarray::arr2(&[probe]).into(), &[0]) == [Some(Clue::OutOfRange)]
    };
    assert_eq!(
        [[2000., 0.], [4000., 0.], [-4000., 0.], [500., 500.]].map(|it| objects(0., it)),
        [false, true, true, true]
    );
    // One known row and its copy stand a million times further out than the others.
    assert_eq!([[1e9, 0.], [1e12, 0.]].map(|it| objects(1e6, it)), [false, true]);
}
