//! Grows one tree, depth first.

use kinless_core::{Family, Rng, Seed};
use ndarray::Array2;
use rand::RngExt;
use rayon::prelude::*;

use super::columns::Feature;
use super::node::{Cut, Node, Sample};
use super::tree::{Tree, TreeBuilder};
use super::{Forest, Split};

/// What every tree of a forest is grown from.
pub(super) struct Growth<F> {
    features: Vec<F>,
    /// Rows are renumbered in order of family, so a deep node reads a few short stretches of each column.
    labels: Vec<Family>,
    classes: usize,
    /// Features drawn at each node.
    tries: usize,
    min_leaf: u32,
    bootstrap: bool,
}

impl<F: Feature> Growth<F> {
    /// `values` is `[labels.len(), width]`, and each label is below `classes`.
    pub fn new(settings: &Forest, values: Array2<f32>, labels: &[Family], classes: usize) -> Self {
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by_key(|&row| labels[row]);
        // Adding zero turns -0.0 into 0.0, which no cut could separate from it.
        let feature = |column| F::new(order.iter().map(|&row| values[[row, column]] + 0.0).collect());
        Self {
            features: (0..values.ncols()).into_par_iter().map(feature).collect(),
            labels: order.iter().map(|&row| labels[row]).collect(),
            classes,
            tries: match settings.features {
                Some(share @ ..1.0) => (share * values.ncols() as f64).ceil() as usize,
                Some(count) => count as usize,
                None => values.ncols().isqrt(),
            },
            min_leaf: settings.min_leaf,
            bootstrap: settings.bootstrap.unwrap_or(settings.split == Split::Best),
        }
    }

    pub fn tree(&self, seed: Seed) -> Tree {
        let mut rng = seed.rng();
        let mut samples = self.draw_samples(&mut rng);
        let mut node = Node::new(&self.labels, self.classes, self.min_leaf);
        let mut builder = TreeBuilder::default();
        // A permutation of the columns. It starts with those known to be constant in the node at hand.
        let mut order: Vec<usize> = (0..self.features.len()).collect();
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
            let middle = range.start + partition(own, &self.features[column].column().codes, cut.level, &mut spare);
            pending.extend([(middle..range.end, constants), (range.start..middle, constants)]);
        }
        builder.finish().expect("every split was given two children")
    }

    /// The tree's rows, in order of family. A row that is drawn several times stands once, with that weight.
    fn draw_samples(&self, rng: &mut Rng) -> Vec<Sample> {
        let labels = &self.labels;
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
        node: &mut Node<F::Code>,
        order: &mut [usize],
        constants: &mut usize,
        rng: &mut Rng,
    ) -> Option<(usize, Cut<F::Code>)> {
        let mut best: Option<(usize, Cut<F::Code>)> = None;
        // Undrawn columns are `undrawn_constants` of the known constants, and `order[*constants..end]`.
        let (mut undrawn_constants, mut end) = (*constants, order.len());
        let mut drawn = 0;
        while *constants < end && (drawn < self.tries || end == order.len()) {
            drawn += 1;
            let pick = rng.random_range(0..undrawn_constants + end - *constants);
            let Some(offset) = pick.checked_sub(undrawn_constants) else {
                undrawn_constants -= 1;
                continue;
            };
            let (place, index) = (*constants + offset, order[*constants + offset]);
            let feature = &self.features[index];
            if !node.read(feature.column()) {
                order.swap(place, *constants);
                *constants += 1;
                continue;
            }
            end -= 1;
            order.swap(place, end);
            let to_beat = best.map_or(0.0, |(_, cut)| cut.purity);
            best = feature.cut(node, to_beat, rng).map(|cut| (index, cut)).or(best);
        }
        best
    }
}

/// Moves the samples at or below `level` to the front, keeps the order on both sides, and returns their number.
fn partition<C: Ord>(node: &mut [Sample], codes: &[C], level: C, spare: &mut [Sample]) -> usize {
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
