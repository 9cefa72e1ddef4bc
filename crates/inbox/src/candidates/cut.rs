//! Where to stop joining groups: where the training rows would best fall into their own families.

use std::collections::BTreeMap;

use kinless_core::Family;
use ndarray::ArrayView2;

use super::{SMALLEST, linkage};

/// The share of grouped rows that should be of their group's commonest family.
const PURITY: f64 = 0.9;

/// How the groups after some joins agree with the families.
#[derive(Default, Clone, Copy)]
struct Agreement {
    /// Pairs of rows in one group, and those among them of one family.
    pairs: f64,
    right_pairs: f64,
    /// Rows in groups that are large enough, and those among them of their group's commonest family.
    grouped: f64,
    pure: f64,
}

fn pairs(rows: usize) -> f64 {
    (rows * rows.saturating_sub(1) / 2) as f64
}

impl Agreement {
    /// Adds a group, given by its families' counts, or with a `sign` of -1 takes it away.
    fn add(&mut self, group: &BTreeMap<Family, usize>, sign: f64) {
        let size = group.values().sum();
        self.pairs += sign * pairs(size);
        self.right_pairs += sign * group.values().map(|&count| pairs(count)).sum::<f64>();
        if size >= SMALLEST {
            self.grouped += sign * size as f64;
            self.pure += sign * group.values().max().map_or(0.0, |&most| most as f64);
        }
    }

    /// The adjusted Rand index (Hubert and Arabie 1985), where `kin` of `all` pairs are of one family.
    fn rand_index(&self, kin: f64, all: f64) -> f64 {
        let chance = self.pairs * kin / all;
        (self.right_pairs - chance) / ((self.pairs + kin) / 2.0 - chance).max(f64::MIN_POSITIVE)
    }
}

/// The distance with the best adjusted Rand index, among those that group half of the rows at [`PURITY`] if any does.
pub(super) fn learn(points: ArrayView2<f32>, labels: &[Family]) -> f64 {
    let mut sizes = BTreeMap::new();
    labels.iter().for_each(|&family| *sizes.entry(family).or_insert(0) += 1);
    let (kin, all) = (sizes.into_values().map(pairs).sum(), pairs(labels.len()));
    let mut groups: Vec<_> = labels.iter().map(|&family| BTreeMap::from([(family, 1)])).collect();
    let (joins, mut agreement) = (linkage::joins(points), Agreement::default());
    // With nothing to learn from, only copies are grouped.
    let mut best = ((false, 0.0), 1e-5);
    for (index, join) in joins.steps().iter().enumerate() {
        let [mut joined, other] = [join.cluster1, join.cluster2].map(|group| std::mem::take(&mut groups[group]));
        agreement.add(&joined, -1.0);
        agreement.add(&other, -1.0);
        other.into_iter().for_each(|(family, count)| *joined.entry(family).or_insert(0) += count);
        agreement.add(&joined, 1.0);
        groups.push(joined);
        let separable = 2.0 * agreement.grouped >= labels.len() as f64 && agreement.pure >= PURITY * agreement.grouped;
        let merit = (separable, agreement.rand_index(kin, all));
        if merit > best.0 {
            let next = joins.steps().get(index + 1).unwrap_or(join);
            best = (merit, join.dissimilarity.midpoint(next.dissimilarity));
        }
    }
    best.1
}

#[test]
fn the_index_is_that_of_scikit_learn() {
    // adjusted_rand_score([0, 0, 1, 2], [0, 0, 1, 1]) is 4/7.
    let mut agreement = Agreement::default();
    agreement.add(&BTreeMap::from([(0, 2)]), 1.0);
    agreement.add(&BTreeMap::from([(1, 1), (2, 1)]), 1.0);
    assert!((agreement.rand_index(1.0, 6.0) - 4.0 / 7.0).abs() < 1e-12);
}
