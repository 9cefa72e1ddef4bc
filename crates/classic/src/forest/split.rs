//! Finds a node's cut on one column.
//!
//! The cut with the least Gini impurity has the greatest purity: the sum, over both sides, of
//! `Σ weight(family)² / Σ weight(family)`. Moving one sample across changes that in constant time,
//! however many families there are.

use kinless_core::Family;

use super::columns::{Column, LEVEL_BITS};

/// Below this many samples, a comparison sort beats two counting passes.
const RADIX_FROM: usize = 40;
const DIGIT_BITS: u32 = LEVEL_BITS / 2;

/// A training row in one tree.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub row: u32,
    pub family: Family,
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
    family: Family,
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
pub(super) struct Splitter {
    min_leaf: i64,
    /// The node's families.
    present: Vec<usize>,
    /// By family: its weight in the node, and how much of that has moved right.
    weights: Vec<(u32, u32)>,
    whole: Side,
    /// The node's levels in the column at hand, and their least and greatest.
    codes: Vec<u16>,
    range: (u16, u16),
    entries: Vec<Entry>,
    spare: Vec<Entry>,
}

impl Splitter {
    pub fn new(families: usize, min_leaf: u32, samples: usize) -> Self {
        Self {
            min_leaf: min_leaf.into(),
            present: Vec::new(),
            weights: vec![(0, 0); families],
            whole: Side::default(),
            codes: Vec::with_capacity(samples),
            range: (0, 0),
            entries: vec![Entry::default(); samples],
            spare: vec![Entry::default(); samples],
        }
    }

    /// Starts on a node with these weights by family. False if it is too pure or too small to split.
    pub fn enter(&mut self, votes: &[(Family, u32)]) -> bool {
        self.whole = Side::default();
        self.present.clear();
        for &(family, weight) in votes {
            self.present.push(family as usize);
            self.weights[family as usize] = (weight, 0);
            self.whole.add(0, weight.into());
        }
        votes.len() > 1 && self.whole.weight >= 2 * self.min_leaf
    }

    /// Starts on a column. False if it is constant in the node.
    pub fn read(&mut self, column: &Column, node: &[Sample]) -> bool {
        self.codes.clear();
        self.codes.extend(node.iter().map(|sample| column.codes[sample.row as usize]));
        // Levels fit in i16, for which every x86-64 processor has vector minima and maxima.
        let (low, high) =
            self.codes.iter().fold((i16::MAX, 0), |(low, high), &code| (low.min(code as i16), high.max(code as i16)));
        self.range = (low as u16, high as u16);
        low < high
    }

    /// The purest cut, midway between two of the node's values, if it is purer than `to_beat`.
    pub fn best_cut(&mut self, column: &Column, node: &[Sample], to_beat: f64) -> Option<Cut> {
        let (low, high) = self.range;
        // The lowest level always stays left, so the zeros of a sparse column are neither sorted nor moved.
        let count = self.gather_above(node, low);
        if high - low > 1 {
            sort(&mut self.entries[..count], &mut self.spare[..count]);
        }
        let (mut left, mut right) = (self.whole, Side::default());
        let (mut purity, mut levels) = (to_beat, None);
        for index in (0..count).rev() {
            let Entry { family, weight, code } = self.entries[index];
            let (total, moved) = &mut self.weights[family as usize];
            left.add((*total - *moved).into(), -i64::from(weight));
            right.add((*moved).into(), weight.into());
            *moved += u32::from(weight);
            let below = if index > 0 { self.entries[index - 1].code } else { low };
            // One rarely taken branch; `&&` would branch on ties, which follow no pattern.
            if (below != code) & self.beats(left, right, purity) {
                (purity, levels) = (purity_of(left, right), Some((below, code)));
            }
        }
        self.present.iter().for_each(|&family| self.weights[family].1 = 0);
        levels.map(|(level, above)| Cut { level, value: column.between(level, above, 0.5), purity })
    }

    /// The cut at `share` of the node's range, if it is purer than `to_beat`.
    pub fn random_cut(&mut self, column: &Column, node: &[Sample], to_beat: f64, share: f64) -> Option<Cut> {
        let (low, high) = self.range;
        let (level, value) = column.cut_at(low, high, column.between(low, high, share));
        // Samples stand in order of family, so each family's sum is a difference of this running one.
        let mut running = 0;
        for (sample, &code) in node.iter().zip(&self.codes) {
            running += u32::from(sample.weight) * u32::from(code > level);
            self.weights[sample.family as usize].1 = running;
        }
        let (mut left, mut right) = (Side::default(), Side::default());
        for &family in &self.present {
            let (total, running) = &mut self.weights[family];
            let moved = i64::from(std::mem::take(running)) - right.weight;
            left.add(0, i64::from(*total) - moved);
            right.add(0, moved);
        }
        self.beats(left, right, to_beat).then(|| Cut { level, value, purity: purity_of(left, right) })
    }

    /// Fills the front of `entries` with the samples above `level`, and returns their number.
    fn gather_above(&mut self, node: &[Sample], level: u16) -> usize {
        let mut count = 0;
        for (&Sample { family, weight, .. }, &code) in node.iter().zip(&self.codes) {
            self.entries[count] = Entry { family, weight, code };
            count += usize::from(code > level);
        }
        count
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
