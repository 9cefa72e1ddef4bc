//! What a candidate's members have in common, and the training rows seldom have.

use kinless_core::Matrix;
use serde::Serialize;

/// The most columns that are listed, and the most members that are looked at.
const LISTED: usize = 5;
const MEMBERS: usize = 200;
/// A range that holds more of the training rows than this sets nothing apart.
const COMMON: f64 = 0.25;

/// A column in which a candidate's members agree.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SharedColumn {
    /// Its index.
    pub column: usize,
    /// The least value of the members, without the lowest tenth of them.
    pub low: f32,
    /// The greatest, without the highest tenth.
    pub high: f32,
    /// The share of training rows from `low` to `high`.
    pub known_share: f64,
}

/// The training rows' values, sorted within each column.
pub(super) struct Columns(Vec<Vec<f32>>);

fn sorted(rows: &Matrix, column: usize, most: usize) -> Vec<f32> {
    let mut values: Vec<f32> = rows.rows().take(most).map(|row| row[column]).collect();
    values.sort_unstable_by(f32::total_cmp);
    values
}

impl Columns {
    pub fn new(learned: &Matrix) -> Self {
        Self((0..learned.width()).map(|column| sorted(learned, column, usize::MAX)).collect())
    }

    /// There is at least one member, and they are in random order.
    pub fn shared_by(&self, members: &Matrix) -> Vec<SharedColumn> {
        let range = |(column, known): (usize, &Vec<f32>)| {
            let values = sorted(members, column, MEMBERS);
            let (low, high) = (values[values.len() / 10], values[values.len() - 1 - values.len() / 10]);
            let (below, up_to) = (known.partition_point(|&it| it < low), known.partition_point(|&it| it <= high));
            // A few members fall in a narrow range by chance, so one at the edge of the known values tells more.
            let (within, outwards) = (up_to - below, up_to.min(known.len() - below));
            let share = within as f64 / known.len() as f64;
            (share <= COMMON).then_some((within + outwards, column, low, high, share))
        };
        let mut ranges: Vec<_> = self.0.iter().enumerate().filter_map(range).collect();
        ranges.sort_unstable_by_key(|&(commonness, column, ..)| (commonness, column));
        let shared = |(_, column, low, high, known_share)| SharedColumn { column, low, high, known_share };
        ranges.into_iter().take(LISTED).map(shared).collect()
    }
}
