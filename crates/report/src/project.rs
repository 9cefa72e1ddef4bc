//! A 2-D map of an embedding.
//!
//! Each row is pulled towards its nearest neighbours and pushed from rows drawn at random, under the Cauchy kernel,
//! as in LargeVis and UMAP. Starting from the first two principal components keeps the coarse arrangement of the clusters.

use kinless_core::{Result, Rng, Seed};
use kinless_linear::{Metric, Neighbours, principal_components};
use ndarray::{Array2, ArrayView2, Axis};
use rand::RngExt;

/// The most rows that [`project`] is meant for. Its time grows with their square.
pub const MAP_ROWS: usize = 1500;

/// Wider embeddings are folded to this many columns, which keeps distances to within about a tenth.
const WIDTH: usize = 256;
const NEIGHBOURS: usize = 20;
const EPOCHS: usize = 150;
/// Pushes for each pull.
const PUSHES: usize = 4;
/// The strength of a push, where a pull has 2.
const REPULSION: f32 = 16.0;
/// A weak pull towards the middle keeps clusters from drifting apart until the map is mostly empty.
const GRAVITY: f32 = 0.15;

/// Places each row of `embedding` on a plane, so that neighbours stay together. The same seed gives the same map.
/// A value that is not finite counts as 0.
pub fn project(embedding: ArrayView2<f32>, seed: Seed) -> Vec<[f32; 2]> {
    let (count, mut rng) = (embedding.nrows(), seed.rng());
    if count < 2 || embedding.ncols() == 0 {
        return vec![[0.0; 2]; count];
    }
    let rows = fold(embedding, &mut rng);
    let neighbours = neighbours(rows.view(), &mut rng).expect("the rows are searched among themselves");
    let mut places = principal_plane(rows.view(), &mut rng).expect("the folded rows are finite");
    for epoch in 0..EPOCHS {
        let rate = 0.5 * (1.0 - epoch as f32 / EPOCHS as f32);
        places.as_flattened_mut().iter_mut().for_each(|along| *along *= 1.0 - rate * GRAVITY);
        for &(row, neighbour) in &neighbours {
            let pull = step(places[row], places[neighbour], |square| -2.0 / (1.0 + square));
            for axis in 0..2 {
                places[neighbour][axis] -= rate * pull[axis];
            }
            let pushes: [_; PUSHES] = std::array::from_fn(|_| {
                step(places[row], places[rng.random_range(0..count)], |square| {
                    REPULSION / ((0.5 + square) * (1.0 + square))
                })
            });
            for axis in 0..2 {
                places[row][axis] += rate * (pull[axis] + pushes.iter().map(|push| push[axis]).sum::<f32>());
            }
        }
    }
    places
}

/// The move of `place` away from `other`, given its strength at their squared distance.
fn step(place: [f32; 2], other: [f32; 2], strength: impl Fn(f32) -> f32) -> [f32; 2] {
    let apart = [place[0] - other[0], place[1] - other[1]];
    let strength = strength(apart[0] * apart[0] + apart[1] * apart[1]);
    apart.map(|along| strength * along)
}

/// The rows centred, scaled so that no square overflows, and folded to [`WIDTH`] columns with random signs.
fn fold(embedding: ArrayView2<f32>, rng: &mut Rng) -> Array2<f32> {
    let largest =
        embedding.iter().filter(|value| value.is_finite()).fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let signs: Vec<f32> = (0..embedding.ncols()).map(|_| if rng.random() { 1.0 } else { -1.0 }).collect();
    let mut rows = Array2::<f32>::zeros((embedding.nrows(), embedding.ncols().min(WIDTH)));
    for ((row, column), value) in embedding.indexed_iter().filter(|(_, value)| value.is_finite()) {
        rows[[row, column % WIDTH]] += signs[column] * value / largest;
    }
    let mean = rows.sum_axis(Axis(0)) / rows.nrows() as f32;
    rows - mean
}

/// Each row paired with its nearest others.
fn neighbours(rows: ArrayView2<f32>, rng: &mut Rng) -> Result<Vec<(usize, usize)>> {
    // A slight jitter breaks ties at random, or all copies of a row would cling to the same few.
    let spread = rows.mapv(f32::abs).mean().unwrap_or(0.0).max(1e-12);
    let rows = rows.mapv(|value| value + 1e-3 * spread * rng.random::<f32>());
    let nearest = Neighbours::new(rows.view(), Metric::Euclidean).nearest(rows.view(), NEIGHBOURS + 1)?;
    let pairs = nearest.iter().enumerate().flat_map(|(row, nearest)| nearest.iter().map(move |other| (row, other.row)));
    Ok(pairs.filter(|(row, other)| row != other).collect())
}

/// The first two principal components, about 10 wide and slightly jittered to part equal rows.
fn principal_plane(rows: ArrayView2<f32>, rng: &mut Rng) -> Result<Vec<[f32; 2]>> {
    let components = principal_components(rows, 2)?;
    let spread = components.std_axis(Axis(0), 0.0).mapv(|deviation| deviation.max(1e-20));
    let mut place = |row: usize, axis: usize| {
        (5.0 * components[[row, axis]] / spread[axis]).clamp(-15.0, 15.0) as f32 + 0.1 * rng.random::<f32>()
    };
    Ok((0..rows.nrows()).map(|row| [place(row, 0), place(row, 1)]).collect())
}
