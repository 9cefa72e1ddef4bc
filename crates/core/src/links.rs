//! Rows that belong together, directly or through other rows.

use std::hash::Hash;

use foldhash::HashMap;

/// A disjoint-set forest over rows. Each set goes by its first row.
pub struct Links(Vec<usize>);

impl Links {
    /// So many rows, none linked.
    pub fn new(rows: usize) -> Self {
        Self((0..rows).collect())
    }

    /// The first row that `row` is linked to.
    pub fn first(&mut self, mut row: usize) -> usize {
        while self.0[row] != row {
            self.0[row] = self.0[self.0[row]];
            row = self.0[row];
        }
        row
    }

    /// Links two rows.
    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.first(a), self.first(b));
        self.0[a.max(b)] = a.min(b);
    }

    /// Links the rows whose keys are equal.
    pub fn join_equal<K: Hash + Eq>(&mut self, keys: impl IntoIterator<Item = (usize, K)>) {
        let mut firsts = HashMap::default();
        keys.into_iter().for_each(|(row, key)| self.join(*firsts.entry(key).or_insert(row), row));
    }

    /// [`Links::first`] of every row.
    pub fn firsts(mut self) -> Vec<usize> {
        (0..self.0.len()).map(|row| self.first(row)).collect()
    }
}
