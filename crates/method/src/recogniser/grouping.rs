//! Candidate new families among rejected samples.
//!
//! Two samples are linked when one is among the other's nearest, and they are clearly closer to each other
//! than either is to any known sample. A candidate is a connected set of linked samples.

use kinless_core::{Links, Result};
use kinless_detect::Neighbours;
use ndarray::ArrayView2;

use super::reference::Reference;

/// The links tried per sample.
const NEAREST: usize = 30;
/// A link is at most this share of the distance to the nearest known sample.
const CLOSER: f64 = 0.7;
/// Fewer samples than this are no candidate.
const MIN_SIZE: usize = 3;

/// Each point's candidate, numbered from 1 by falling size. `to_known` is its distance to the nearest known sample.
pub(super) fn candidates(points: ArrayView2<f32>, to_known: &[f64]) -> Result<Vec<Option<usize>>> {
    let mut links = Links::new(to_known.len());
    for (point, nearest) in Neighbours::new(points, Reference::METRIC).nearest(points, NEAREST + 1)?.iter().enumerate()
    {
        for other in nearest.iter().filter(|other| other.distance <= CLOSER * to_known[point].min(to_known[other.row]))
        {
            links.join(point, other.row);
        }
    }
    let roots = links.firsts();
    let mut sizes = vec![0; roots.len()];
    roots.iter().for_each(|&root| sizes[root] += 1);
    let mut largest: Vec<usize> = (0..sizes.len()).filter(|&root| sizes[root] >= MIN_SIZE).collect();
    largest.sort_by_key(|&root| std::cmp::Reverse(sizes[root]));
    let mut numbers = vec![None; roots.len()];
    largest.into_iter().enumerate().for_each(|(place, root)| numbers[root] = Some(place + 1));
    Ok(roots.into_iter().map(|root| numbers[root]).collect())
}

#[test]
fn clumps_become_candidates_and_strays_do_not() {
    let points =
        ndarray::array![[1., 0.], [0., 1.], [1., 0.01], [0.01, 1.], [-1., 0.], [1., 0.02], [0.02, 1.], [0.03, 1.]];
    let found = candidates(points.view(), &[0.5; 8]).unwrap();
    assert_eq!(found, [Some(2), Some(1), Some(2), Some(1), None, Some(2), Some(1), Some(1)]);
}
