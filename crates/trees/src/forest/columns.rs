//! The training rows as a random forest reads them: column by column, with each value replaced by its rank.

use super::node::{Cut, Entry, Node, Side, keep};
use crate::midway;

/// A column with up to 2^12 distinct values loses nothing. Beyond that, neighbouring values share a level.
const LEVEL_BITS: u32 = 12;
/// Below this many samples, a comparison sort beats two counting passes.
const RADIX_FROM: usize = 40;
const DIGIT_BITS: u32 = LEVEL_BITS / 2;

/// A value's small rank, which sorts quickly. Every x86-64 processor has vector minima and maxima of i16.
pub(super) type Level = i16;

pub(super) struct Column {
    /// By row.
    pub codes: Vec<Level>,
    /// In a sparse column, the rows above level 0 with their levels, in rising order.
    pub raised: Option<Vec<(u32, Level)>>,
    /// Each level's least and greatest value, in rising order.
    levels: Vec<(f32, f32)>,
}

impl Column {
    /// `values` are finite, and none is -0.0.
    pub fn new(values: Vec<f32>) -> Self {
        let mut sorted: Vec<(f32, u32)> = values.into_iter().zip(0..).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let runs = || sorted.chunk_by(|a, b| a.0 == b.0);
        let runs_per_level = runs().count().div_ceil(1 << LEVEL_BITS);
        let (mut codes, mut levels) = (vec![0; sorted.len()], Vec::new());
        for (index, run) in runs().enumerate() {
            let (level, value) = (index / runs_per_level, run[0].0);
            match levels.get_mut(level) {
                Some((_, greatest)) => *greatest = value,
                None => levels.push((value, value)),
            }
            run.iter().for_each(|&(_, row)| codes[row as usize] = level as Level);
        }
        let mut raised: Vec<(u32, Level)> = (0..).zip(codes.iter().copied()).filter(|&(_, code)| code > 0).collect();
        let raised = (raised.len() <= codes.len() / 3).then(|| {
            raised.sort_by_key(|&(_, code)| code);
            raised
        });
        Self { codes, raised, levels }
    }

    /// The purest cut of `node`, which has just read this column, if that is purer than `to_beat`.
    pub fn cut(&self, node: &mut Node, to_beat: f64) -> Option<Cut> {
        let (low, high) = node.range;
        // The least level always stays left, so its rows are neither sorted nor moved.
        let count = node.listed.unwrap_or_else(|| {
            let rows = node.rows.iter().zip(&node.weights).zip(&node.codes);
            let entries = rows.map(|((&row, &weight), &code)| Entry { row, weight, code });
            let count = keep(entries, |entry| entry.code > low, &mut node.entries);
            if high - low > 1 {
                sort(&mut node.entries[..count], &mut node.spare[..count]);
            }
            count
        });
        let (mut left, mut right) = (node.whole, Side::default());
        let (mut purity, mut levels) = (to_beat, None);
        for index in (0..count).rev() {
            let entry = node.entries[index];
            node.move_right(entry, &mut left, &mut right);
            let below = if index > 0 { node.entries[index - 1].code } else { low };
            // One rarely taken branch; `&&` would branch on ties, which follow no pattern.
            if (below != entry.code) & node.beats(left, right, purity) {
                (purity, levels) = (left.purity() + right.purity(), Some((below, entry.code)));
            }
        }
        node.move_back();
        let (level, above) = levels?;
        let value = midway(self.levels[level as usize].1, self.levels[above as usize].0);
        Some(Cut { level, value, purity })
    }
}

/// Sorts by level. `spare` is as long as `entries`.
fn sort(entries: &mut [Entry], spare: &mut [Entry]) {
    if entries.len() < RADIX_FROM {
        entries.sort_unstable_by_key(|entry| entry.code);
    } else {
        sort_by_digit(entries, spare, 0);
        sort_by_digit(spare, entries, DIGIT_BITS);
    }
}

/// One stable counting pass.
fn sort_by_digit(from: &[Entry], to: &mut [Entry], shift: u32) {
    let digit = |entry: &Entry| (entry.code >> shift) as usize % (1 << DIGIT_BITS);
    let mut places = [0u32; 1 << DIGIT_BITS];
    from.iter().for_each(|entry| places[digit(entry)] += 1);
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    for entry in from {
        let place = &mut places[digit(entry)];
        to[*place as usize] = *entry;
        *place += 1;
    }
}
