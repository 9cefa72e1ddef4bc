//! Finds a node's cut on one column.
//!
//! The cut with the least Gini impurity has the greatest purity: the sum, over both sides, of
//! `Σ weight(family)² / Σ weight(family)`. Moving one sample across changes that in constant time,
//! however many families there are.

use std::hint::select_unpredictable;

use kinless_core::Family;

use super::columns::{Column, LEVEL_BITS};

/// Below this many samples, a comparison sort beats two counting passes.
const RADIX_FROM: usize = 40;
const DIGIT_BITS: u32 = LEVEL_BITS / 2;

/// A training row in one tree.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub row: u32,
    pub weight: u16,
}

/// Rows at or below `level`, that is at or below `value`, go left.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub level: u16,
    pub value: f32,
    pub purity: f64,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    row: u32,
    weight: u16,
    code: u16,
}

/// One side's total weight and the sum of its families' squared weights.
#[derive(Clone, Copy, Default)]
struct Side {
    weight: i64,
    squares: i64,
}

impl Side {
    /// Adds `change` to a family that had `before`.
    fn add(&mut self, before: i64, change: i64) {
        self.weight += change;
        self.squares += change * (2 * before + change);
    }
}

/// Scratch space for one tree, and the node and column at hand.
pub(super) struct Splitter<'a> {
    labels: &'a [Family],
    min_leaf: i64,
    /// The node's rows and their weights, in order of family.
    rows: Vec<u32>,
    weights: Vec<u16>,
    /// The same weights by row, with 0 for every row outside the node.
    weight_of: Vec<u16>,
    /// The node's families with their weights, and where each one's rows end.
    votes: Vec<(Family, u32)>,
    ends: Vec<usize>,
    /// By family: its weight in the node, and how much of that has moved right.
    tallies: Vec<(u32, u32)>,
    whole: Side,
    /// The node's least and greatest level in the column at hand.
    range: (u16, u16),
    /// If the column was read as a sparse one, this many `entries` hold the rows above the least level, sorted.
    listed: Option<usize>,
    /// If it was not, the level of each of `rows`.
    codes: Vec<u16>,
    entries: Vec<Entry>,
    spare: Vec<Entry>,
}

impl<'a> Splitter<'a> {
    pub fn new(labels: &'a [Family], families: usize, min_leaf: u32) -> Self {
        Self {
            labels,
            min_leaf: min_leaf.into(),
            rows: Vec::new(),
            weights: Vec::new(),
            weight_of: vec![0; labels.len()],
            votes: Vec::new(),
            ends: Vec::new(),
            tallies: vec![(0, 0); families],
            whole: Side::default(),
            range: (0, 0),
            listed: None,
            codes: Vec::new(),
            entries: vec![Entry::default(); labels.len()],
            spare: vec![Entry::default(); labels.len()],
        }
    }

    /// Starts on a node. False if it is too pure or too small to split.
    pub fn enter(&mut self, node: &[Sample]) -> bool {
        self.rows.drain(..).for_each(|row| self.weight_of[row as usize] = 0);
        self.weights.clear();
        self.votes.clear();
        self.ends.clear();
        self.whole = Side::default();
        self.rows.extend(node.iter().map(|sample| sample.row));
        self.weights.extend(node.iter().map(|sample| sample.weight));
        node.iter().for_each(|sample| self.weight_of[sample.row as usize] = sample.weight);
        let mut end = 0;
        for run in self.rows.chunk_by(|&a, &b| self.labels[a as usize] == self.labels[b as usize]) {
            let family = self.labels[run[0] as usize];
            let weight: u32 = self.weights[end..end + run.len()].iter().map(|&weight| u32::from(weight)).sum();
            end += run.len();
            self.votes.push((family, weight));
            self.ends.push(end);
            self.tallies[family as usize] = (weight, 0);
            self.whole.add(0, weight.into());
        }
        self.votes.len() > 1 && self.whole.weight >= 2 * self.min_leaf
    }

    /// The node's families with their weights.
    pub fn votes(&self) -> &[(Family, u32)] {
        &self.votes
    }

    /// Starts on a column. False if it is constant in the node.
    pub fn read(&mut self, column: &Column) -> bool {
        // A list shorter than the node is quicker to read, and leaves some of the node's rows at level 0.
        if let Some(raised) = column.raised.as_ref().filter(|raised| raised.len() < self.rows.len()) {
            let entry = |&(row, code)| Entry { row, weight: self.weight_of[row as usize], code };
            let count = keep(raised.iter().map(entry), |entry| entry.weight > 0, &mut self.entries);
            self.range = (0, self.entries[..count].last().map_or(0, |entry| entry.code));
            self.listed = Some(count);
        } else {
            let codes = column.codes.as_slice();
            self.codes.clear();
            self.codes.extend(self.rows.iter().map(|&row| codes[row as usize]));
            // Levels fit in i16, for which every x86-64 processor has vector minima and maxima.
            let levels = self.codes.iter().map(|&code| code as i16);
            let (low, high) = levels.fold((i16::MAX, 0), |(low, high), code| (low.min(code), high.max(code)));
            self.range = (low as u16, high as u16);
            self.listed = None;
        }
        self.range.0 < self.range.1
    }

    /// The purest cut, midway between two of the node's values, if it is purer than `to_beat`.
    pub fn best_cut(&mut self, column: &Column, to_beat: f64) -> Option<Cut> {
        let (low, high) = self.range;
        // The least level always stays left, so its rows are neither sorted nor moved.
        let count = self.listed.unwrap_or_else(|| {
            let rows = self.rows.iter().zip(&self.weights).zip(&self.codes);
            let entries = rows.map(|((&row, &weight), &code)| Entry { row, weight, code });
            let count = keep(entries, |entry| entry.code > low, &mut self.entries);
            if high - low > 1 {
                sort(&mut self.entries[..count], &mut self.spare[..count]);
            }
            count
        });
        let (mut left, mut right) = (self.whole, Side::default());
        let (mut purity, mut levels) = (to_beat, None);
        for index in (0..count).rev() {
            let entry = self.entries[index];
            self.move_right(entry, &mut left, &mut right);
            let below = if index > 0 { self.entries[index - 1].code } else { low };
            // One rarely taken branch; `&&` would branch on ties, which follow no pattern.
            if (below != entry.code) & self.beats(left, right, purity) {
                (purity, levels) = (purity_of(left, right), Some((below, entry.code)));
            }
        }
        self.move_back();
        levels.map(|(level, above)| Cut { level, value: column.between(level, above, 0.5), purity })
    }

    /// The cut at `share` of the node's range, if it is purer than `to_beat`.
    pub fn random_cut(&mut self, column: &Column, to_beat: f64, share: f64) -> Option<Cut> {
        let (low, high) = self.range;
        let (level, value) = column.cut_at(low, high, column.between(low, high, share));
        let (mut left, mut right) = (self.whole, Side::default());
        if let Some(count) = self.listed {
            for index in self.entries[..count].partition_point(|entry| entry.code <= level)..count {
                self.move_right(self.entries[index], &mut left, &mut right);
            }
            self.move_back();
        } else {
            let mut start = 0;
            for (&(_, total), &end) in self.votes.iter().zip(&self.ends) {
                let rows = self.weights[start..end].iter().zip(&self.codes[start..end]);
                let moved: u32 =
                    rows.map(|(&weight, &code)| u32::from(select_unpredictable(code > level, weight, 0))).sum();
                left.add(total.into(), -i64::from(moved));
                right.add(0, moved.into());
                start = end;
            }
        }
        self.beats(left, right, to_beat).then(|| Cut { level, value, purity: purity_of(left, right) })
    }

    fn move_right(&mut self, entry: Entry, left: &mut Side, right: &mut Side) {
        let (total, moved) = &mut self.tallies[self.labels[entry.row as usize] as usize];
        left.add((*total - *moved).into(), -i64::from(entry.weight));
        right.add((*moved).into(), entry.weight.into());
        *moved += u32::from(entry.weight);
    }

    fn move_back(&mut self) {
        self.votes.iter().for_each(|&(family, _)| self.tallies[family as usize].1 = 0);
    }

    /// Whether both sides are large enough and together purer than `purity`, without dividing.
    fn beats(&self, left: Side, right: Side, purity: f64) -> bool {
        let (left_weight, right_weight) = (left.weight as f64, right.weight as f64);
        let scaled = left.squares as f64 * right_weight + right.squares as f64 * left_weight;
        (scaled > purity * left_weight * right_weight) & (left.weight.min(right.weight) >= self.min_leaf)
    }
}

fn purity_of(left: Side, right: Side) -> f64 {
    left.squares as f64 / left.weight as f64 + right.squares as f64 / right.weight as f64
}

/// Writes the `wanted` entries to the front of `kept` without branching, and returns their number.
fn keep(entries: impl Iterator<Item = Entry>, wanted: impl Fn(Entry) -> bool, kept: &mut [Entry]) -> usize {
    entries.fold(0, |count, entry| {
        kept[count] = entry;
        count + usize::from(wanted(entry))
    })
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
    let digit = |entry: &Entry| usize::from(entry.code >> shift) % (1 << DIGIT_BITS);
    let mut places = [0u32; 1 << DIGIT_BITS];
    from.iter().for_each(|entry| places[digit(entry)] += 1);
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    for entry in from {
        let place = &mut places[digit(entry)];
        to[*place as usize] = *entry;
        *place += 1;
    }
}
