//! Units: the sets of rows that a split never parts.

use std::collections::HashMap;
use std::hash::Hash;

use kinless_core::{Dataset, Label};

use super::Copies;

/// The rows of a dataset, parted into units. Units are numbered in the order of their least ids.
pub struct Units {
    /// The unit of each row.
    pub of_row: Vec<usize>,
    /// The number of rows in each unit.
    pub sizes: Vec<usize>,
    /// For each family, the units that hold rows of it, and how many.
    pub of_family: Vec<Vec<(usize, usize)>>,
}

impl Units {
    /// Links rows that are equal, equal in any of `views` or of one group, and whatever those are linked to.
    pub fn new(dataset: &Dataset, copies: Copies, views: &[Vec<u128>]) -> Self {
        let rows = dataset.ids.len();
        let mut links = Links((0..rows).collect());
        if copies == Copies::Together {
            for view in [&dataset.inputs.fingerprints()].into_iter().chain(views) {
                links.join_equal(view.iter().map(Some));
            }
            links.join_equal(dataset.groups.iter().map(Option::as_ref));
        }
        let mut by_id: Vec<usize> = (0..rows).collect();
        by_id.sort_unstable_by_key(|&row| &dataset.ids[row]);
        let (mut of_root, mut of_row, mut sizes) = (vec![None; rows], vec![0; rows], Vec::new());
        let mut members = vec![Vec::new(); dataset.families.len()];
        for row in by_id {
            let unit = *of_root[links.root(row)].get_or_insert_with(|| {
                sizes.push(0);
                sizes.len() - 1
            });
            of_row[row] = unit;
            sizes[unit] += 1;
            if let Label::Family(family) = dataset.labels[row] {
                members[family as usize].push(unit);
            }
        }
        let tally = |mut units: Vec<usize>| {
            units.sort_unstable();
            units.chunk_by(usize::eq).map(|same| (same[0], same.len())).collect()
        };
        Self { of_row, sizes, of_family: members.into_iter().map(tally).collect() }
    }
}

/// A disjoint-set forest: each row's parent.
struct Links(Vec<usize>);

impl Links {
    fn root(&mut self, mut row: usize) -> usize {
        while self.0[row] != row {
            self.0[row] = self.0[self.0[row]];
            row = self.0[row];
        }
        row
    }

    fn join_equal<K: Hash + Eq>(&mut self, keys: impl Iterator<Item = Option<K>>) {
        let mut firsts = HashMap::new();
        for (row, key) in keys.enumerate().filter_map(|(row, key)| Some((row, key?))) {
            let (first, own) = (self.root(*firsts.entry(key).or_insert(row)), self.root(row));
            self.0[own] = first;
        }
    }
}
