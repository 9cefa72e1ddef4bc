//! Candidate families among rejected samples.
//!
//! Groups are joined while the mean distance between their members is small, so no chain of samples can join two
//! unrelated ones. What counts as small is learned from the known families.

mod cut;
mod linkage;
mod shared;

use std::cmp::Reverse;

use kinless_core::{Context, Family, Inputs, Matrix, Result, Seed, Values};
use kinless_linear::{dot, means, rows_by_family, unit_rows};
use ndarray::{Array2, aview1, s};
use rayon::prelude::*;
use serde::Serialize;

use crate::Learned;
use crate::rows::{keys, scaled};
use linkage::apart;
use shared::Columns;
pub use shared::SharedColumn;

/// Fewer samples than this are no candidate.
const SMALLEST: usize = 3;
/// The training rows that the cut is learned on.
const LEARNED_SAMPLE: usize = 1500;

/// Rejected samples that resemble each other.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Candidate {
    /// Its rows among the rejected, in order. Their number is its size.
    pub members: Vec<usize>,
    /// The member that is most like the others.
    pub typical: usize,
    /// The columns that best set it apart from the training rows, the most telling first.
    pub shared: Vec<SharedColumn>,
    /// The commonest best known family of its members.
    pub nearest: Family,
    /// A hint at what it is.
    pub looks: Looks,
}

/// What a candidate looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Looks {
    /// It stands apart from its nearest known family.
    NewFamily,
    /// Two thirds of its members point to that family, and it lies near enough to some of its rows to have been
    /// grouped with them, and no further from those than the family's rows are from each other.
    NewWave,
}

impl Looks {
    /// Its spelling in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::NewFamily => "new-family",
            Self::NewWave => "new-wave",
        }
    }
}

/// The groups of three or more among the `rejected` rows, the largest first. `predicted` is each one's best known family.
pub fn candidates(
    learned: Learned,
    rejected: &Matrix,
    predicted: &[Family],
    seed: Seed,
    context: &dyn Context,
) -> Result<Vec<Candidate>> {
    let (known, labels) = learned.sample(seed.with("learned"))?;
    learned.matches(rejected, predicted.len())?;
    if rejected.len() < SMALLEST {
        return Ok(Vec::new());
    }
    let (keys, mut order) = (keys(rejected, seed.with("rejected")), Vec::from_iter(0..rejected.len()));
    order.sort_by_key(|&row| keys[row]);
    let sample = known.select(&Vec::from_iter(0..known.len().min(LEARNED_SAMPLE)));
    // Few enough that a large new family cannot draw the centre to itself, about which its rows would point every way.
    let some = Vec::from_iter(order.iter().take(sample.len().div_ceil(5)).map(|&row| rejected.row(row)));
    let (encoder, _) = scaled(&sample, &some)?;
    let unit =
        |rows: Matrix| encoder.encode(&Inputs::from(Values::Matrix(rows))).map(|values| unit_rows(values.view()));
    let (known, points) = (unit(known)?, unit(rejected.select(&order))?);

    let cut = cut::learn(known.slice(s![..sample.len(), ..]), &labels[..sample.len()]);
    let mut groups = linkage::groups(points.view(), cut, context)?;
    groups.retain(|group| group.len() >= SMALLEST);
    groups.sort_by_key(|group| Reverse(group.len()));

    let families = rows_by_family(&labels, labels.iter().chain(predicted).max().map_or(0, |&last| last as usize + 1));
    let (centres, columns) = (means(points.view(), &groups), Columns::new(&sample));
    let middles = means(known.view(), &families);
    let describe = |(index, group): (usize, &Vec<usize>)| {
        let centre = centres.row(index).to_vec();
        let likeness = |rows: &Array2<f32>, row| dot(rows.row(row).to_slice().expect("row-major"), &centre);
        let typical = group.iter().map(|&row| (likeness(&points, row), row)).max_by(|a, b| a.0.total_cmp(&b.0));
        let mut members: Vec<usize> = group.iter().map(|&row| order[row]).collect();
        let shared = columns.shared_by(&rejected.select(&members));
        members.sort_unstable();

        let (nearest, backers) = commonest(members.iter().map(|&row| predicted[row]).collect());
        let mut distances: Vec<f64> =
            families[nearest as usize].iter().map(|&row| apart(likeness(&known, row))).collect();
        distances.sort_unstable_by(f64::total_cmp);
        let middle = middles.row(nearest as usize);
        let reach = cut.min(apart(middle.dot(&middle)));
        let near = aview1(&distances[..distances.len().min(SMALLEST)]).mean().is_some_and(|mean| mean <= reach);
        let looks = if near && 3 * backers >= 2 * members.len() { Looks::NewWave } else { Looks::NewFamily };
        Candidate { typical: order[typical.expect("a group has members").1], members, shared, nearest, looks }
    };
    Ok(groups.par_iter().enumerate().map(describe).collect())
}

/// The family that stands most often among some, and how often. A tie goes to the first.
fn commonest(mut families: Vec<Family>) -> (Family, usize) {
    families.sort_unstable();
    let runs = families.chunk_by(Family::eq).map(|run| (run[0], run.len()));
    runs.min_by_key(|&(_, count)| Reverse(count)).unwrap_or_default()
}
