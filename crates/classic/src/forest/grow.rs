//! Grows one tree, depth first.

use kinless_core::{Rng, Seed};
use rand::RngExt;

use super::Split;
use super::columns::Columns;
use super::split::{Cut, Sample, Splitter};
use super::tree::{Tree, TreeBuilder};

/// What every tree of a forest is grown from.
pub(super) struct Growth {
    pub columns: Columns,
    pub families: usize,
    pub split: Split,
    pub features: usize,
    pub min_leaf: u32,
    pub bootstrap: bool,
}

impl Growth {
    pub fn tree(&self, seed: Seed) -> Tree {
        let mut rng = seed.rng();
        let mut samples = self.draw_samples(&mut rng);
        let mut splitter = Splitter::new(&self.columns.labels, self.families, self.min_leaf);
        let mut builder = TreeBuilder::default();
        // A permutation of the columns. It starts with those known to be constant in the node at hand.
        let mut order: Vec<usize> = (0..self.columns.columns.len()).collect();
        let mut spare = samples.clone();
        let mut pending = vec![(0..samples.len(), 0)];
        while let Some((range, mut constants)) = pending.pop() {
            let node = &mut samples[range.clone()];
            let found = splitter
                .enter(node)
                .then(|| self.choose(&mut splitter, &mut order, &mut constants, &mut rng))
                .flatten();
            let Some((column, cut)) = found else {
                builder.leaf(splitter.votes());
                continue;
            };
            builder.split(column as u32, cut.value);
            let middle = range.start + partition(node, &self.columns.columns[column].codes, cut.level, &mut spare);
            pending.extend([(middle..range.end, constants), (range.start..middle, constants)]);
        }
        builder.finish().expect("every split was given two children")
    }

    /// The tree's rows, in order of family. A row that is drawn several times stands once, with that weight.
    fn draw_samples(&self, rng: &mut Rng) -> Vec<Sample> {
        let labels = &self.columns.labels;
        let mut weights = vec![u16::from(!self.bootstrap); labels.len()];
        if self.bootstrap {
            (0..labels.len()).for_each(|_| weights[rng.random_range(0..labels.len())] += 1);
        }
        let samples = weights.into_iter().zip(0..).map(|(weight, row)| Sample { row, weight });
        samples.filter(|sample| sample.weight > 0).collect()
    }

    /// The best cut among randomly drawn columns. As in scikit-learn, a constant column counts as drawn,
    /// and drawing goes on until one that varies is met.
    fn choose(
        &self,
        splitter: &mut Splitter,
        order: &mut [usize],
        constants: &mut usize,
        rng: &mut Rng,
    ) -> Option<(usize, Cut)> {
        let mut best: Option<(usize, Cut)> = None;
        // Undrawn columns are `undrawn_constants` of the known constants, and `order[*constants..end]`.
        let (mut undrawn_constants, mut end) = (*constants, order.len());
        let mut drawn = 0;
        while *constants < end && (drawn < self.features || end == order.len()) {
            drawn += 1;
            let pick = rng.random_range(0..undrawn_constants + end - *constants);
            let Some(offset) = pick.checked_sub(undrawn_constants) else {
                undrawn_constants -= 1;
                continue;
            };
            let (place, index) = (*constants + offset, order[*constants + offset]);
            let column = &self.columns.columns[index];
            if !splitter.read(column) {
                order.swap(place, *constants);
                *constants += 1;
                continue;
            }
            end -= 1;
            order.swap(place, end);
            let to_beat = best.map_or(0.0, |(_, cut)| cut.purity);
            let cut = match self.split {
                Split::Best => splitter.best_cut(column, to_beat),
                Split::Random => splitter.random_cut(column, to_beat, rng.random()),
            };
            best = cut.map(|cut| (index, cut)).or(best);
        }
        best
    }
}

/// Moves the samples at or below `level` to the front, keeps the order on both sides, and returns their number.
fn partition(node: &mut [Sample], codes: &[u16], level: u16, spare: &mut [Sample]) -> usize {
    let mut left = 0;
    for index in 0..node.len() {
        // Writing to both sides and advancing one spares a branch that no processor could predict.
        let sample = node[index];
        node[left] = sample;
        spare[index - left] = sample;
        left += usize::from(codes[sample.row as usize] <= level);
    }
    let right = node.len() - left;
    node[left..].copy_from_slice(&spare[..right]);
    left
}
