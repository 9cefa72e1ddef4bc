//! Chooses one tree's splits, the best leaf first, from histograms of the loss's derivatives.
//!
//! With `G` and `H` the sums of the gradients and the curvatures, a side is worth `G² / (H + l2)`. A split gains what
//! its sides are worth beyond their leaf. Columns stand in bundles of 16, so that 16 are scanned at once.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::bins::Binned;
use super::trees::Split;

const LANES: usize = 16;
/// A split must gain more than this, which is above the rounding errors of small sums.
const LEAST_GAIN: f32 = 1e-3;

/// A row of the sample, with its weighted gradient and curvature.
#[derive(Clone, Copy)]
pub(super) struct Drawn {
    pub row: u32,
    pub sums: [f32; 2],
}

/// One bin of a bundle: `G` and `H` of each lane in turn.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bin([f32; 2 * LANES]);

struct Leaf {
    /// Places in the sample.
    members: Vec<u32>,
    /// The bins of one bundle after another, and then room that is never read.
    histogram: Vec<Bin>,
    best: Cut,
}

#[derive(Clone, Copy, Default)]
struct Cut {
    gain: f32,
    /// Among the tree's columns.
    place: usize,
    bin: u8,
}

/// Scratch space that serves one tree after another.
#[derive(Default)]
pub(super) struct Grower {
    /// The most in a tree.
    leaves: usize,
    l2: f32,
    /// The sample's bins, as `[bundles, rows]`.
    lines: Vec<[u8; LANES]>,
    /// Each bundle's number of bins.
    sizes: Vec<usize>,
    spare: Vec<Vec<Bin>>,
}

impl Grower {
    pub fn new(leaves: usize, l2: f32) -> Self {
        Self { leaves, l2, ..Self::default() }
    }

    /// `columns` are those that it may cut, each with its number of bins.
    pub fn tree(&mut self, rows: &Binned, columns: &mut [(usize, usize)], sample: &[Drawn]) -> Vec<Split> {
        if sample.is_empty() {
            return Vec::new();
        }
        self.gather(rows, columns, sample);
        let mut leaves = vec![self.leaf((0..sample.len() as u32).collect(), sample)];
        self.scan(&mut leaves[0], sample);
        let mut splits = Vec::new();
        while leaves.len() < self.leaves {
            let best = (0..leaves.len()).max_by(|&a, &b| leaves[a].best.gain.total_cmp(&leaves[b].best.gain));
            let Some(index) = best.filter(|&index| leaves[index].best.gain > LEAST_GAIN) else { break };
            let (parent, Cut { place, bin, .. }) = (leaves[index].members.clone(), leaves[index].best);
            let lines = &self.lines[place / LANES * sample.len()..];
            let (left, right): (Vec<u32>, Vec<u32>) =
                parent.into_iter().partition(|&member| lines[member as usize][place % LANES] <= bin);
            let old = &mut leaves[index];
            if left.is_empty() || right.is_empty() {
                // The gain was a rounding error.
                old.best = Cut::default();
                continue;
            }
            splits.push(Split { leaf: index as u8, column: columns[place].0 as u32, bin });
            if splits.len() + 1 == self.leaves {
                break;
            }
            // The larger side's histogram is what the smaller one's leaves of their parent's.
            let left_is_smaller = left.len() < right.len();
            let (smaller, larger) = if left_is_smaller { (left, right) } else { (right, left) };
            let mut new = self.leaf(smaller, sample);
            old.members = larger;
            let used: usize = self.sizes.iter().sum();
            dispatch!(Level::new(), _simd => subtract(&mut old.histogram[..used], &new.histogram));
            if left_is_smaller {
                std::mem::swap(old, &mut new);
            }
            self.scan(old, sample);
            self.scan(&mut new, sample);
            leaves.push(new);
        }
        self.spare.extend(leaves.into_iter().map(|leaf| leaf.histogram));
        splits
    }

    /// Bundles columns with equally many bins, and copies the sample's part of them.
    fn gather(&mut self, rows: &Binned, columns: &mut [(usize, usize)], sample: &[Drawn]) {
        columns.sort_by_key(|&(_, size)| size);
        self.sizes = columns.chunks(LANES).map(|bundle| bundle[bundle.len() - 1].1).collect();
        // Spare lanes repeat the last column, and of equal cuts the first wins.
        let padded = |bundle: &[(usize, usize)]| std::array::from_fn(|lane| bundle[lane.min(bundle.len() - 1)].0);
        let bundles: Vec<[usize; LANES]> = columns.chunks(LANES).map(padded).collect();
        self.lines.resize(bundles.len() * sample.len(), [0; LANES]);
        for (member, drawn) in sample.iter().enumerate() {
            let bins = rows.by_row.row(drawn.row as usize).to_slice().expect("the bins are row-major");
            for (bundle, lines) in bundles.iter().zip(self.lines.chunks_exact_mut(sample.len())) {
                lines[member].iter_mut().zip(bundle).for_each(|(bin, &column)| *bin = bins[column]);
            }
        }
    }

    fn leaf(&mut self, members: Vec<u32>, sample: &[Drawn]) -> Leaf {
        let mut histogram = self.spare.pop().unwrap_or_default();
        // Room for 256 bins from any bundle's start spares a check on every addition.
        let used: usize = self.sizes.iter().sum();
        histogram.resize(used + 256, Bin::default());
        histogram[..used].fill(Bin::default());
        let mut start = 0;
        for (lines, size) in self.lines.chunks_exact(sample.len()).zip(&self.sizes) {
            let bins: &mut [Bin; 256] = histogram[start..].first_chunk_mut().expect("room was left");
            for &member in &members {
                let (line, [gradient, curvature]) = (lines[member as usize], sample[member as usize].sums);
                for (lane, bin) in line.into_iter().enumerate() {
                    let sums = &mut bins[usize::from(bin)].0.as_chunks_mut().0[lane];
                    *sums = [sums[0] + gradient, sums[1] + curvature];
                }
            }
            start += size;
        }
        Leaf { members, histogram, best: Cut::default() }
    }

    /// Finds the leaf's best cut. One whose rows are all of the family, or none, is left whole.
    fn scan(&self, leaf: &mut Leaf, sample: &[Drawn]) {
        let (mut sums, mut own) = ([0.0; 2], 0);
        for [gradient, curvature] in leaf.members.iter().map(|&member| sample[member as usize].sums) {
            sums = [sums[0] + f64::from(gradient), sums[1] + f64::from(curvature)];
            own += usize::from(gradient > 0.0);
        }
        let sums = sums.map(|sum| sum as f32);
        leaf.best = match (1..leaf.members.len()).contains(&own) {
            true => dispatch!(Level::new(), simd => best_cut(simd, &leaf.histogram, &self.sizes, sums, self.l2)),
            false => Cut::default(),
        };
    }
}

#[inline(always)]
fn subtract(from: &mut [Bin], part: &[Bin]) {
    for (from, part) in from.iter_mut().zip(part) {
        from.0 = std::array::from_fn(|index| from.0[index] - part.0[index]);
    }
}

#[inline(always)]
fn best_cut<S: Simd>(simd: S, mut histogram: &[Bin], sizes: &[usize], [gradient, curvature]: [f32; 2], l2: f32) -> Cut {
    let whole = gradient * gradient / (curvature + l2);
    let zero = f32x16::splat(simd, 0.0);
    let (gradient, curvature) = (f32x16::splat(simd, gradient), f32x16::splat(simd, curvature));
    let mut best = Cut::default();
    for (bundle, &size) in sizes.iter().enumerate() {
        let bins;
        (bins, histogram) = histogram.split_at(size);
        let (mut left_gradient, mut left_curvature) = (zero, zero);
        // Each lane's greatest worth, and the first and last bin that reach it.
        let (mut most, mut first, mut last, mut here) = (zero, zero, zero, zero);
        for bin in &bins[..size - 1] {
            let (low, high) = bin.0.split_at(LANES);
            let sums = f32x16::from_slice(simd, low).deinterleave(f32x16::from_slice(simd, high));
            left_gradient += sums.0;
            left_curvature += sums.1;
            let right_gradient = gradient - left_gradient;
            let (left, right) = (left_curvature.max(zero) + l2, (curvature - left_curvature).max(zero) + l2);
            let worth =
                (left_gradient * left_gradient * right + right_gradient * right_gradient * left) / (left * right);
            first = worth.simd_gt(most).select(here, first);
            last = worth.simd_ge(most).select(here, last);
            most = most.max(worth);
            here += 1.0;
        }
        let worth = most.reduce_max();
        if worth - whole > best.gain {
            let lane = most.simd_eq(worth).to_bitmask().trailing_zeros() as usize % LANES;
            // Where bins between the two sides are empty, the cut goes in their middle.
            let bin = first.as_slice()[lane].midpoint(last.as_slice()[lane]) as u8;
            best = Cut { gain: worth - whole, place: bundle * LANES + lane, bin };
        }
    }
    best
}
