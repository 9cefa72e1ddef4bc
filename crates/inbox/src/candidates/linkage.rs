//! Average linkage of rows of length 1.

use kinless_core::{Context, Result};
use kinless_linear::{Metric, Neighbours, means};
use kodama::{Dendrogram, Method};
use ndarray::{ArrayView2, Axis};

/// The most rows whose every pair is measured.
const BATCH: usize = 3000;

/// The mean squared distance between the rows of two groups, from the product of their means.
pub(super) fn apart(product: f64) -> f64 {
    2.0 - 2.0 * product
}

/// The joins of at least one row, the closest first. Join `i` makes the group `rows + i`.
pub(super) fn joins(points: ArrayView2<f32>) -> Dendrogram<f64> {
    let (count, products) = (points.nrows(), points.dot(&points.t()));
    let pairs = (0..count).flat_map(|row| (row + 1..count).map(move |other| [row, other]));
    kodama::linkage(&mut pairs.map(|pair| apart(products[pair].into())).collect::<Vec<_>>(), count, Method::Average)
}

/// The groups whose joins are at most `cut` apart. `points` are in random order.
///
/// The first batch is linked in full. Every later row goes to the nearest of its groups that is near enough,
/// and what is left makes the next batch.
pub(super) fn groups(points: ArrayView2<f32>, cut: f64, context: &dyn Context) -> Result<Vec<Vec<usize>>> {
    let (mut all, mut waiting) = (Vec::new(), Vec::from_iter(0..points.nrows()));
    while !waiting.is_empty() {
        context.proceed()?;
        let later = waiting.split_off(waiting.len().min(BATCH));
        let joins = joins(points.select(Axis(0), &waiting).view());
        let mut groups: Vec<Vec<usize>> = waiting.drain(..).map(|row| vec![row]).collect();
        for join in joins.steps().iter().take_while(|join| join.dissimilarity <= cut) {
            let joined = [join.cluster1, join.cluster2].map(|group| std::mem::take(&mut groups[group])).concat();
            groups.push(joined);
        }
        groups.retain(|group| !group.is_empty());
        let centres = means(points, &groups).mapv(|value| value as f32);
        let centres = Neighbours::new(centres.view(), Metric::InnerProduct).on(context);
        for block in later.chunks(BATCH) {
            context.proceed()?;
            for (&row, nearest) in
                block.iter().zip(centres.map_nearest(points.select(Axis(0), block).view(), 1, |it| it[0])?)
            {
                (if apart(-nearest.distance) <= cut { &mut groups[nearest.row] } else { &mut waiting }).push(row);
            }
        }
        // In their random order, a group's first rows are a sample of it.
        groups.iter_mut().for_each(|group| group.sort_unstable());
        all.extend(groups);
    }
    Ok(all)
}
