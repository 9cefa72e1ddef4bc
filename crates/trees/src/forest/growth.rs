//! What growing a tree takes, however its cuts are chosen.

use kinless_core::Family;

use super::Forest;

/// A training row in one tree. A row that was drawn several times stands once, with that weight.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub row: u32,
    pub weight: u16,
}

/// What every tree of a forest is grown from.
pub(super) struct Growth {
    /// Rows are renumbered in order of family, so a deep node reads a few short stretches of memory.
    /// These are their first numbers.
    pub order: Vec<usize>,
    pub labels: Vec<Family>,
    pub classes: usize,
    /// Columns drawn at each node.
    pub tries: usize,
    /// The most samples that choose a random cut.
    pub node_rows: usize,
    pub min_leaf: u32,
}

impl Growth {
    pub fn new(settings: &Forest, width: usize, labels: &[Family], classes: usize) -> Self {
        let order = crate::by_family(labels);
        Self {
            labels: order.iter().map(|&row| labels[row]).collect(),
            order,
            classes,
            tries: match settings.features {
                Some(share @ ..1.0) => (share * width as f64).ceil() as usize,
                Some(count) => count as usize,
                None => width.isqrt(),
            }
            .min(settings.features_cap.unwrap_or(usize::MAX)),
            node_rows: settings.node_rows.unwrap_or(usize::MAX),
            min_leaf: settings.min_leaf,
        }
    }

    /// The rows of a [`Forest::bag`], in order of family.
    pub fn samples(&self, bag: &[u16]) -> Vec<Sample> {
        let samples = self.order.iter().zip(0..).map(|(&first, row)| Sample { row, weight: bag[first] });
        samples.filter(|sample| sample.weight > 0).collect()
    }
}

/// Moves the samples whose row goes left to the front, keeps the order on both sides, and returns their number.
pub(super) fn partition(node: &mut [Sample], spare: &mut [Sample], goes_left: impl Fn(usize) -> bool) -> usize {
    let mut left = 0;
    for index in 0..node.len() {
        // Writing to both sides and advancing one spares a branch that no processor could predict.
        let sample = node[index];
        node[left] = sample;
        spare[index - left] = sample;
        left += usize::from(goes_left(sample.row as usize));
    }
    let right = node.len() - left;
    node[left..].copy_from_slice(&spare[..right]);
    left
}
