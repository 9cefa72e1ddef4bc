//! A random forest's trees. Each cut is the purest one of some random columns, midway between two of the node's values.

use kinless_core::Rng;
use ndarray::Array2;
use rand::RngExt;
use rayon::prelude::*;

use super::columns::Column;
use super::growth::{Growth, Sample, partition};
use super::node::{Cut, Node};
use super::tree::{Tree, TreeBuilder};

pub(super) struct BestCuts<'a> {
    growth: &'a Growth,
    columns: Vec<Column>,
}

impl<'a> BestCuts<'a> {
    pub fn new(growth: &'a Growth, values: Array2<f32>) -> Self {
        // Adding zero turns -0.0 into 0.0, which no cut could separate from it.
        let column = |column| Column::new(growth.order.iter().map(|&row| values[[row, column]] + 0.0).collect());
        Self { growth, columns: (0..values.ncols()).into_par_iter().map(column).collect() }
    }

    /// Grows one tree, depth first.
    pub fn tree(&self, mut samples: Vec<Sample>, mut rng: Rng) -> Tree {
        let mut node = Node::new(&self.growth.labels, self.growth.classes, self.growth.min_leaf);
        let mut builder = TreeBuilder::default();
        // A permutation of the columns. It starts with those known to be constant in the node at hand.
        let mut order: Vec<usize> = (0..self.columns.len()).collect();
        let mut spare = samples.clone();
        let mut pending = vec![(0..samples.len(), 0)];
        while let Some((range, mut constants)) = pending.pop() {
            let own = &mut samples[range.clone()];
            let found = node.enter(own).then(|| self.choose(&mut node, &mut order, &mut constants, &mut rng)).flatten();
            let Some((column, cut)) = found else {
                builder.leaf(&node.votes);
                continue;
            };
            builder.split(column as u32, cut.value);
            let codes = &self.columns[column].codes;
            let middle = range.start + partition(own, &mut spare, |row| codes[row] <= cut.level);
            pending.extend([(middle..range.end, constants), (range.start..middle, constants)]);
        }
        builder.finish().expect("every split was given two children")
    }

    /// The best cut among randomly drawn columns. As in scikit-learn, a constant column counts as drawn,
    /// and drawing goes on until one that varies is met.
    fn choose(
        &self,
        node: &mut Node,
        order: &mut [usize],
        constants: &mut usize,
        rng: &mut Rng,
    ) -> Option<(usize, Cut)> {
        let mut best: Option<(usize, Cut)> = None;
        // Undrawn columns are `undrawn_constants` of the known constants, and `order[*constants..end]`.
        let (mut undrawn_constants, mut end) = (*constants, order.len());
        let mut drawn = 0;
        while *constants < end && (drawn < self.growth.tries || end == order.len()) {
            drawn += 1;
            let pick = rng.random_range(0..undrawn_constants + end - *constants);
            let Some(offset) = pick.checked_sub(undrawn_constants) else {
                undrawn_constants -= 1;
                continue;
            };
            let (place, index) = (*constants + offset, order[*constants + offset]);
            if !node.read(&self.columns[index]) {
                order.swap(place, *constants);
                *constants += 1;
                continue;
            }
            end -= 1;
            order.swap(place, end);
            let to_beat = best.map_or(0.0, |(_, cut)| cut.purity);
            best = self.columns[index].cut(node, to_beat).map(|cut| (index, cut)).or(best);
        }
        best
    }
}
