//! Where to stop joining groups: a little short of where the training rows would best fall into their own families.

use std::collections::BTreeMap;

use kinless_core::Family;
use ndarray::ArrayView2;

use super::linkage;

/// The cut lies this share of the way from an early join to the best one. A mixed candidate costs an analyst more than
/// a family in two pieces. The way does not start at 0, since in many noisy columns even the closest rows are far apart.
const CAUTION: f64 = 0.7;
/// With no two rows of one family to learn from, only copies are grouped.
const COPIES: f64 = 1e-5;

/// A group's rows, counted by family.
type Counts = BTreeMap<Family, usize>;

/// The pairs of rows within groups, and those among them that are of one family.
#[derive(Default)]
struct Pairs {
    joined: f64,
    right: f64,
}

fn pairs(rows: usize) -> f64 {
    (rows * rows.saturating_sub(1) / 2) as f64
}

impl Pairs {
    /// Counts the pairs between two groups, and returns them as one.
    fn join(&mut self, mut one: Counts, other: Counts) -> Counts {
        self.joined += (one.values().sum::<usize>() * other.values().sum::<usize>()) as f64;
        for (family, count) in other {
            let own = one.entry(family).or_insert(0);
            self.right += (*own * count) as f64;
            *own += count;
        }
        one
    }

    /// The adjusted Rand index (Hubert and Arabie 1985), where `kin` of `all` pairs are of one family.
    fn rand_index(&self, kin: f64, all: f64) -> f64 {
        let chance = self.joined * kin / all;
        (self.right - chance) / ((self.joined + kin) / 2.0 - chance).max(f64::MIN_POSITIVE)
    }
}

pub(super) fn learn(points: ArrayView2<f32>, labels: &[Family]) -> f64 {
    let mut sizes = Counts::new();
    labels.iter().for_each(|&family| *sizes.entry(family).or_insert(0) += 1);
    let (kin, all) = (sizes.into_values().map(pairs).sum(), pairs(labels.len()));
    let mut groups: Vec<_> = labels.iter().map(|&family| Counts::from([(family, 1)])).collect();
    let (joins, mut found, mut best) = (linkage::joins(points), Pairs::default(), (0.0, 0.0));
    for [join, next] in joins.steps().windows(2).map(|pair| [&pair[0], &pair[1]]) {
        let [one, other] = [join.cluster1, join.cluster2].map(|group| std::mem::take(&mut groups[group]));
        groups.push(found.join(one, other));
        if found.rand_index(kin, all) > best.0 {
            best = (found.rand_index(kin, all), join.dissimilarity.midpoint(next.dissimilarity));
        }
    }
    let early = joins.steps().get(joins.len() / 4).map_or(0.0, |join| join.dissimilarity.min(best.1));
    COPIES.max(early + CAUTION * (best.1 - early))
}

#[test]
fn the_index_is_that_of_scikit_learn() {
    // adjusted_rand_score([0, 0, 1, 2], [0, 0, 1, 1]) is 4/7.
    let (mut found, row) = (Pairs::default(), |family| Counts::from([(family, 1)]));
    found.join(row(0), row(0));
    found.join(row(1), row(2));
    assert!((found.rand_index(1.0, 6.0) - 4.0 / 7.0).abs() < 1e-12);
}
