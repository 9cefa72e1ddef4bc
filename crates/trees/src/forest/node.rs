//! The node that a random forest is cutting, and the purity of a cut.
//!
//! The cut with the least Gini impurity has the greatest purity: the sum, over both sides, of
//! `Σ weight(family)² / Σ weight(family)`. Moving one sample across changes that in constant time,
//! however many families there are.

use kinless_core::Family;

use super::columns::{Column, Level};
use super::growth::Sample;

/// Rows at or below `level`, that is at or below `value`, go left.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub level: Level,
    pub value: f32,
    pub purity: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub row: u32,
    pub weight: u16,
    pub code: Level,
}

/// One side's total weight and the sum of its families' squared weights.
#[derive(Clone, Copy, Default)]
pub(super) struct Side {
    weight: i64,
    squares: i64,
}

impl Side {
    /// Adds `change` to a family that had `before`.
    pub fn add(&mut self, before: i64, change: i64) {
        self.weight += change;
        self.squares += change * (2 * before + change);
    }

    pub fn purity(self) -> f64 {
        self.squares as f64 / self.weight as f64
    }
}

/// Scratch space for one tree, and the node and column at hand.
pub(super) struct Node<'a> {
    labels: &'a [Family],
    min_leaf: i64,
    /// The node's rows and their weights, in order of family.
    pub rows: Vec<u32>,
    pub weights: Vec<u16>,
    /// The same weights by row, with 0 for every row outside the node.
    weight_of: Vec<u16>,
    /// The node's families with their weights.
    pub votes: Vec<(Family, u32)>,
    /// By family: its weight in the node, and how much of that has moved right.
    tallies: Vec<(u32, u32)>,
    pub whole: Side,
    /// The node's least and greatest level in the column at hand.
    pub range: (Level, Level),
    /// If the column was read as a sparse one, this many `entries` hold the rows above the least level, sorted.
    pub listed: Option<usize>,
    /// If it was not, the level of each of `rows`.
    pub codes: Vec<Level>,
    pub entries: Vec<Entry>,
    pub spare: Vec<Entry>,
}

impl<'a> Node<'a> {
    pub fn new(labels: &'a [Family], families: usize, min_leaf: u32) -> Self {
        Self {
            labels,
            min_leaf: min_leaf.into(),
            rows: Vec::new(),
            weights: Vec::new(),
            weight_of: vec![0; labels.len()],
            votes: Vec::new(),
            tallies: vec![(0, 0); families],
            whole: Side::default(),
            range: Default::default(),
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
            self.tallies[family as usize] = (weight, 0);
            self.whole.add(0, weight.into());
        }
        self.votes.len() > 1 && self.whole.weight >= 2 * self.min_leaf
    }

    /// Starts on a column. False if it is constant in the node.
    pub fn read(&mut self, column: &Column) -> bool {
        // A list shorter than the node is quicker to read, and leaves some of the node's rows at the least level.
        if let Some(raised) = column.raised.as_ref().filter(|raised| raised.len() < self.rows.len()) {
            let entry = |&(row, code)| Entry { row, weight: self.weight_of[row as usize], code };
            let count = keep(raised.iter().map(entry), |entry| entry.weight > 0, &mut self.entries);
            self.range = (0, self.entries[..count].last().map_or(0, |entry| entry.code));
            self.listed = Some(count);
        } else {
            let codes = column.codes.as_slice();
            self.codes.clear();
            self.codes.extend(self.rows.iter().map(|&row| codes[row as usize]));
            let first = (self.codes[0], self.codes[0]);
            self.range = self.codes.iter().fold(first, |(low, high), &code| (low.min(code), high.max(code)));
            self.listed = None;
        }
        self.range.0 < self.range.1
    }

    pub fn move_right(&mut self, entry: Entry, left: &mut Side, right: &mut Side) {
        let (total, moved) = &mut self.tallies[self.labels[entry.row as usize] as usize];
        left.add((*total - *moved).into(), -i64::from(entry.weight));
        right.add((*moved).into(), entry.weight.into());
        *moved += u32::from(entry.weight);
    }

    pub fn move_back(&mut self) {
        self.votes.iter().for_each(|&(family, _)| self.tallies[family as usize].1 = 0);
    }

    /// Whether both sides are large enough and together purer than `purity`, without dividing.
    pub fn beats(&self, left: Side, right: Side, purity: f64) -> bool {
        let (left_weight, right_weight) = (left.weight as f64, right.weight as f64);
        let scaled = left.squares as f64 * right_weight + right.squares as f64 * left_weight;
        (scaled > purity * left_weight * right_weight) & (left.weight.min(right.weight) >= self.min_leaf)
    }
}

/// Writes the `wanted` entries to the front of `kept` without branching, and returns their number.
pub(super) fn keep<T: Copy>(entries: impl Iterator<Item = T>, wanted: impl Fn(T) -> bool, kept: &mut [T]) -> usize {
    entries.fold(0, |count, entry| {
        kept[count] = entry;
        count + usize::from(wanted(entry))
    })
}
