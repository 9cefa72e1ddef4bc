//! Exact nearest neighbours under Word Mover's Distance: the least cost of turning one histogram into another,
//! when moving a share between two words costs the distance between their vectors.
//!
//! Kusner et al., "From Word Embeddings To Document Distances", ICML 2015.

use fearless_simd::{Level, dispatch};
use ndarray::{Array1, Array2, ArrayView2};

use super::transport::least_cost;

/// The commonest words, whose shares go into a [`Sketch`].
const SKETCHED: usize = 64;
/// Rounding may lift a lower bound by less than this.
const SLACK: f64 = 1e-5;
const LANES: usize = 16;

/// Words in order, each with its count. Never empty.
pub(super) type Histogram = Vec<(u16, u32)>;

pub(super) struct Index {
    /// `[words, dimensions]`.
    pub(super) vectors: Array2<f32>,
    pub(super) histograms: Vec<Histogram>,
    /// `[words, words]`.
    costs: Array2<f64>,
    /// For each word, the others and their costs, cheapest first.
    routes: Vec<Vec<(usize, f64)>>,
    /// Half the cost from each word to its nearest.
    radii: Vec<f32>,
    /// One [`Sketch`] after another.
    sketches: Vec<[f32; LANES]>,
}

/// A histogram's mean vector, then its commonest words' shares times their radii. Both give lower bounds:
/// the distance between two means, and the summed differences of the rest, since a share that leaves or
/// reaches a word travels at least its radius.
type Sketch = Vec<[f32; LANES]>;

fn total(histogram: &Histogram) -> u64 {
    histogram.iter().map(|&(_, count)| u64::from(count)).sum()
}

impl Index {
    pub(super) fn new(vectors: Array2<f32>, histograms: Vec<Histogram>) -> Self {
        let (words, exact) = (vectors.nrows(), vectors.mapv(f64::from));
        let costs = Array2::from_shape_fn((words, words), |(a, b)| (&exact.row(a) - &exact.row(b)).pow2().sum().sqrt());
        let routes = Vec::from_iter((0..words).map(|word| {
            let mut others = Vec::from_iter((0..words).filter(|&it| it != word).map(|it| (it, costs[[word, it]])));
            others.sort_by(|a, b| a.1.total_cmp(&b.1));
            others
        }));
        let radii = routes.iter().map(|others| others.first().map_or(0.0, |nearest| nearest.1 as f32 / 2.0)).collect();
        let mut index = Self { vectors, histograms, costs, routes, radii, sketches: Vec::new() };
        index.sketches = index.histograms.iter().flat_map(|histogram| index.sketch(histogram)).collect();
        index
    }

    fn sketch(&self, histogram: &Histogram) -> Sketch {
        let mut values = mean_vector(self.vectors.view(), histogram).to_vec();
        let (start, total) = (values.len().next_multiple_of(LANES), total(histogram) as f32);
        values.resize(start + SKETCHED, 0.0);
        for (word, count) in histogram.iter().map(|&(word, count)| (usize::from(word), count)) {
            if word < SKETCHED {
                values[start + word] = self.radii[word] * count as f32 / total;
            }
        }
        values.as_chunks().0.into()
    }

    /// The `k` nearest histograms' distances and places, nearest first. A tie goes to the earlier one.
    pub(super) fn nearest(&self, query: &Histogram, k: usize) -> Vec<(f64, usize)> {
        let k = k.min(self.histograms.len());
        let sketch = self.sketch(query);
        let mut candidates = dispatch!(Level::new(), _simd => lower_bounds(&sketch, &self.sketches));
        candidates.select_nth_unstable_by(k - 1, |a, b| a.0.total_cmp(&b.0));
        let mut nearest: Vec<(f64, usize)> = Vec::new();
        let limit = |nearest: &[(f64, usize)]| nearest.get(k - 1).map_or(f64::INFINITY, |last| last.0 + SLACK);
        let consider = |nearest: &mut Vec<_>, place: usize| {
            if let Some(distance) = self.distance(query, &self.histograms[place], limit(nearest)) {
                nearest.insert(nearest.partition_point(|&other| other < (distance, place)), (distance, place));
                nearest.truncate(k);
            }
        };
        candidates.drain(..k).for_each(|(_, place)| consider(&mut nearest, place));
        candidates.retain(|&(bound, _)| f64::from(bound) <= limit(&nearest));
        candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (bound, place) in candidates {
            if f64::from(bound) > limit(&nearest) {
                break;
            }
            consider(&mut nearest, place);
        }
        nearest
    }

    /// The distance, unless it is over `limit`. The costs are a metric, so the mass that both have stays where it is.
    fn distance(&self, a: &Histogram, b: &Histogram, limit: f64) -> Option<f64> {
        // Whole numbers, on a scale on which each histogram weighs the product of their totals.
        let (a_total, b_total) = (total(a), total(b));
        let mut surplus = vec![0_i64; self.radii.len()];
        a.iter().for_each(|&(word, count)| surplus[usize::from(word)] += i64::from(count) * b_total as i64);
        b.iter().for_each(|&(word, count)| surplus[usize::from(word)] -= i64::from(count) * a_total as i64);
        let scale = a_total as f64 * b_total as f64;
        if [1, -1].into_iter().any(|sign| self.surely_costs_over(&surplus, sign, limit * scale)) {
            return None;
        }
        let [(sources, supply), (sinks, demand)] = [1, -1].map(|sign| -> (Vec<usize>, Vec<u64>) {
            let words = surplus.iter().enumerate().filter(|&(_, mass)| mass.signum() == sign);
            words.map(|(word, mass)| (word, mass.unsigned_abs())).unzip()
        });
        let mut costs = Vec::with_capacity(sources.len() * sinks.len());
        for row in sources.iter().map(|&source| self.costs.row(source)) {
            costs.extend(sinks.iter().map(|&sink| row[sink]));
        }
        Some(least_cost(&supply, &demand, &costs, limit * scale)? / scale)
    }

    /// A quick lower bound: each word with a surplus of this sign fills its nearest deficits, as if no other word did.
    /// It is the iterative constrained transfer of Atasu and Mittelholzer, ICML 2019.
    fn surely_costs_over(&self, surplus: &[i64], sign: i64, limit: f64) -> bool {
        let mut cost = 0.0;
        surplus.iter().zip(&self.routes).any(|(mass, routes)| {
            let mut left = sign * mass;
            for &(other, price) in routes {
                if left <= 0 {
                    break;
                }
                let sent = (-sign * surplus[other]).clamp(0, left);
                cost += sent as f64 * price;
                left -= sent;
            }
            cost > limit
        })
    }
}

pub(super) fn mean_vector(vectors: ArrayView2<f32>, histogram: &Histogram) -> Array1<f32> {
    let (mut mean, total) = (Array1::zeros(vectors.ncols()), total(histogram) as f32);
    histogram.iter().for_each(|&(word, count)| mean.scaled_add(count as f32 / total, &vectors.row(word.into())));
    mean
}

#[inline(always)]
fn lower_bounds(query: &[[f32; LANES]], sketches: &[[f32; LANES]]) -> Vec<(f32, usize)> {
    let mean = query.len() - SKETCHED / LANES;
    let mut bounds = Vec::with_capacity(sketches.len() / query.len());
    for (place, sketch) in sketches.chunks_exact(query.len()).enumerate() {
        let squares = sum_of(&query[..mean], &sketch[..mean], |gap| gap * gap);
        bounds.push((squares.sqrt().max(sum_of(&query[mean..], &sketch[mean..], f32::abs)), place));
    }
    bounds
}

#[inline(always)]
fn sum_of(a: &[[f32; LANES]], b: &[[f32; LANES]], term: impl Fn(f32) -> f32) -> f32 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + term(a[lane] - b[lane]));
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn on_a_line_the_distance_is_the_area_between_the_cumulative_shares() {
        let index = Index::new(ndarray::array![[0.0], [0.25], [1.0]], Vec::new());
        // The cumulative shares are 1/2 and 1 against 0 and 1/4, over gaps of 1/4 and 3/4.
        assert_eq!(index.distance(&vec![(0, 1), (1, 1)], &vec![(1, 1), (2, 3)], 9.0), Some(0.5 * 0.25 + 0.75 * 0.75));
    }

    #[test]
    fn pruning_finds_the_neighbours_that_trying_every_row_finds() {
        let mut rng = kinless_core::Seed(0).rng();
        let vectors = Array2::from_shape_simple_fn((80, 5), || rng.random_range(-0.4..0.4));
        let mut histogram = || -> Histogram {
            let counts = (0..80_u16).map(|word| (word, rng.random_range(0..=200 / u32::from(word + 3).pow(2) + 1)));
            counts.filter(|&(word, count)| count > 0 && (word < 12 || word % 16 == 0)).collect()
        };
        let index = Index::new(vectors, (0..300).map(|_| histogram()).collect());
        for query in (0..20).map(|_| histogram()).chain([index.histograms[7].clone()]) {
            let distances = index.histograms.iter().map(|other| index.distance(&query, other, f64::INFINITY).unwrap());
            let mut all: Vec<(f64, usize)> = distances.zip(0..).collect();
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            assert_eq!(index.nearest(&query, 4), all[..4]);
        }
    }
}
