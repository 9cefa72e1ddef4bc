//! Extra trees. Each of some random columns is cut at random within the node's range, and the purest cut wins.
//!
//! The columns are dealt into bundles of 16, and a node draws whole bundles. A row's part of a bundle is one cache
//! line and one vector, so 16 cuts cost about as much as one. New deals keep two columns from always competing.

use fearless_simd::{Level, dispatch, f32x16, mask32x16, prelude::*};
use kinless_core::{Family, Rng};
use ndarray::{Array2, Axis};
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::growth::{Growth, Sample, partition};
use super::tree::{Tree, TreeBuilder};

const LANES: usize = 16;
/// Uniform numbers that a tree draws once. A bundle reads 16 of them from a random place.
const UNIFORMS: usize = 2048;
/// Rows that one task deals.
const TILE: usize = 64;

/// One row's values in one bundle. Lanes without a column hold 0, and so are never cut.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Line([f32; LANES]);

pub(super) struct RandomCuts<'a> {
    growth: &'a Growth,
    /// `[bundles, rows]`.
    lines: Array2<Line>,
    /// The column at each place. Place `lane * bundles + bundle` is that lane of that bundle.
    columns: Vec<u32>,
}

/// The samples that choose a node's cut.
#[derive(Default)]
struct Node {
    samples: Vec<Sample>,
    /// Their families with their weights, and how many samples each has.
    votes: Vec<(Family, u32)>,
    sizes: Vec<usize>,
    weight: u32,
}

impl Node {
    /// `samples` are in order of family.
    fn fill<'a>(&mut self, samples: impl Iterator<Item = &'a Sample>, labels: &[Family]) {
        self.samples.clear();
        self.votes.clear();
        self.sizes.clear();
        self.samples.extend(samples);
        let family = |sample: &Sample| labels[sample.row as usize];
        for run in self.samples.chunk_by(|a, b| family(a) == family(b)) {
            self.votes.push((family(&run[0]), run.iter().map(|sample| u32::from(sample.weight)).sum()));
            self.sizes.push(run.len());
        }
        self.weight = self.votes.iter().map(|&(_, weight)| weight).sum();
    }

    /// No cut is purer than one that leaves each of the two largest families alone on its side.
    fn purest(&self) -> f32 {
        let larger = |(first, second): (u32, u32), &(_, it): &(Family, u32)| (first.max(it), second.max(first.min(it)));
        let (first, second) = self.votes.iter().fold((0, 0), larger);
        (first + second) as f32
    }
}

#[derive(Clone, Copy)]
struct Cut {
    bundle: usize,
    lane: usize,
    /// Values at or below it go left.
    value: f32,
    purity: f32,
}

impl<'a> RandomCuts<'a> {
    pub fn new(growth: &'a Growth, values: Array2<f32>) -> Self {
        let (rows, width) = values.dim();
        let lines = Array2::default((width.div_ceil(LANES), rows));
        let mut cuts = Self { growth, lines, columns: (0..width as u32).collect() };
        cuts.rewrite_rows(|row, _, places| {
            places.iter_mut().zip(values.row(growth.order[row])).for_each(|(place, &value)| *place = value);
        });
        cuts
    }

    /// Deals the columns into new bundles.
    pub fn deal(&mut self, rng: &mut Rng) {
        let mut from: Vec<usize> = (0..self.columns.len()).collect();
        from.shuffle(rng);
        self.columns = from.iter().map(|&place| self.columns[place]).collect();
        let bundles = self.lines.nrows();
        let sources: Vec<(usize, usize)> = from.iter().map(|place| (place % bundles, place / bundles)).collect();
        self.rewrite_rows(|_, lines, places| {
            places.iter_mut().zip(&sources).for_each(|(place, &(bundle, lane))| *place = lines[bundle].0[lane]);
        });
    }

    /// `fill` gets a row's number and its lines, and writes its new values by place.
    fn rewrite_rows(&mut self, fill: impl Fn(usize, &[Line], &mut [f32]) + Sync) {
        let bundles = self.lines.nrows();
        let tiles: Vec<_> = self.lines.axis_chunks_iter_mut(Axis(1), TILE).collect();
        tiles.into_par_iter().enumerate().for_each(|(index, mut tile)| {
            let (mut before, mut places) = (Vec::new(), vec![0.0; bundles * LANES]);
            for (row, lines) in (index * TILE..).zip(tile.columns_mut()) {
                before.clear();
                before.extend(&lines);
                fill(row, &before, &mut places);
                for (bundle, line) in lines.into_iter().enumerate() {
                    line.0 = std::array::from_fn(|lane| places[lane * bundles + bundle]);
                }
            }
        });
    }

    fn bundle(&self, bundle: usize) -> &[Line] {
        self.lines.row(bundle).to_slice().expect("the lines are row-major")
    }

    /// Grows one tree, depth first.
    pub fn tree(&self, mut samples: Vec<Sample>, mut rng: Rng) -> Tree {
        let (level, bundles) = (Level::new(), self.lines.nrows());
        let uniforms: Vec<f32> = (0..UNIFORMS + LANES).map(|_| rng.random()).collect();
        let mut order: Vec<usize> = (0..bundles).collect();
        let (mut builder, mut spare) = (TreeBuilder::default(), samples.clone());
        let (mut node, mut pending) = (Node::default(), vec![(0, samples.len())]);
        while let Some((start, end)) = pending.pop() {
            let own = &mut samples[start..end];
            let mut cut = |stride: usize| {
                let first = if stride > 1 { rng.random_range(0..stride) } else { 0 };
                node.fill(own[first..].iter().step_by(stride), &self.growth.labels);
                (node.votes.len() > 1 && node.weight / 2 >= self.growth.min_leaf)
                    .then(|| dispatch!(level, simd => self.choose(simd, &node, &mut order, &uniforms, &mut rng)))?
            };
            // Only all of its samples can tell that a node is a leaf.
            let stride = own.len().div_ceil(self.growth.node_rows);
            let Some(Cut { bundle, lane, value, .. }) = (stride > 1).then(|| cut(stride)).flatten().or_else(|| cut(1))
            else {
                builder.leaf(&node.votes);
                continue;
            };
            builder.split(self.columns[lane * bundles + bundle], value);
            let lines = self.bundle(bundle);
            let middle = start + partition(own, &mut spare, |row| lines[row].0[lane] <= value);
            pending.extend([(middle, end), (start, middle)]);
        }
        builder.finish().expect("every split was given two children")
    }

    /// The purest cut among the drawn columns. As in scikit-learn, a constant column counts as drawn,
    /// and drawing goes on until one can be cut. `order` is a permutation of the bundles.
    #[inline(always)]
    fn choose<S: Simd>(
        &self,
        simd: S,
        node: &Node,
        order: &mut [usize],
        uniforms: &[f32],
        rng: &mut Rng,
    ) -> Option<Cut> {
        let (mut best, mut wanted) = (None::<Cut>, self.growth.tries);
        let purest = node.purest();
        let (bundles, width) = (order.len(), self.columns.len());
        let (least_lanes, fuller) = (width / bundles, width % bundles);
        for drawn in 0..bundles {
            if best.is_some_and(|cut| wanted == 0 || cut.purity >= purest) {
                break;
            }
            order.swap(drawn, rng.random_range(drawn..bundles));
            let bundle = order[drawn];
            let lanes = least_lanes + usize::from(bundle < fuller);
            let taken = lanes.min(wanted);
            wanted -= taken;
            let shares = f32x16::from_slice(simd, &uniforms[rng.random_range(0..UNIFORMS)..][..LANES]);
            let Some((values, mut purities)) = self.cuts(simd, node, self.bundle(bundle), shares) else { continue };
            if taken < lanes {
                let mask = mask32x16::from_bitmask(simd, some_lanes(taken, lanes, rng));
                let few = mask.select(purities, f32x16::splat(simd, 0.0));
                if best.is_some() || few.reduce_max() > 0.0 {
                    purities = few;
                }
            }
            let purity = purities.reduce_max();
            if purity > best.map_or(0.0, |cut| cut.purity) {
                // Small nodes have many equally pure cuts, and no lane may be favoured.
                let (ties, turn) = (purities.simd_eq(purity).to_bitmask() as u16, rng.random_range(0..LANES as u32));
                let lane = (ties.rotate_right(turn).trailing_zeros() + turn) as usize % LANES;
                best = Some(Cut { bundle, lane, value: values.as_slice()[lane], purity });
            }
        }
        best
    }

    /// Each lane's cut, at its share of the node's range, and the cut's purity: the sum over both sides of
    /// `Σ weight(family)² / Σ weight(family)`, or 0 if a side is too small. `None` if every lane is constant.
    #[inline(always)]
    fn cuts<S: Simd>(&self, simd: S, node: &Node, lines: &[Line], shares: f32x16<S>) -> Option<(f32x16<S>, f32x16<S>)> {
        let (mut low, mut high) = (f32x16::splat(simd, f32::MAX), f32x16::splat(simd, f32::MIN));
        for sample in &node.samples {
            let values = f32x16::load_array_ref(simd, &lines[sample.row as usize].0);
            (low, high) = (low.min(values), high.max(values));
        }
        if !low.simd_lt(high).any_true() {
            return None;
        }
        // Unlike `high - low`, neither product can overflow.
        let cuts = (low * (f32x16::splat(simd, 1.0) - shares) + high * shares).max(low);
        let cuts = cuts.simd_lt(high).select(cuts, low);
        let zero = f32x16::splat(simd, 0.0);
        let (mut left, mut left_squares, mut right_squares) = (zero, zero, zero);
        let mut rest = node.samples.as_slice();
        for (&(_, weight), &size) in node.votes.iter().zip(&node.sizes) {
            let own;
            (own, rest) = rest.split_at(size);
            let mut went_left = zero;
            for sample in own {
                let values = f32x16::load_array_ref(simd, &lines[sample.row as usize].0);
                went_left += values.simd_le(cuts).select(f32x16::splat(simd, sample.weight.into()), zero);
            }
            let went_right = f32x16::splat(simd, weight as f32) - went_left;
            left += went_left;
            left_squares += went_left * went_left;
            right_squares += went_right * went_right;
        }
        let right = f32x16::splat(simd, node.weight as f32) - left;
        let large_enough = left.min(right).simd_ge(self.growth.min_leaf as f32);
        Some((cuts, large_enough.select(left_squares / left + right_squares / right, zero)))
    }
}

/// A bit mask of `count` of the first `lanes` lanes, drawn by Floyd's algorithm.
fn some_lanes(count: usize, lanes: usize, rng: &mut Rng) -> u64 {
    (lanes - count..lanes).fold(0, |mask, last| {
        let lane = 1 << rng.random_range(0..=last);
        mask | if mask & lane == 0 { lane } else { 1 << last }
    })
}

#[test]
fn every_lane_is_drawn_equally_often() {
    let mut rng = kinless_core::Seed(0).rng();
    let masks: Vec<u64> = (0..4000).map(|_| some_lanes(3, 12, &mut rng)).collect();
    assert!(masks.iter().all(|mask| mask.count_ones() == 3 && mask >> 12 == 0));
    assert!((0..12).all(|lane| masks.iter().filter(|&mask| mask >> lane & 1 == 1).count().abs_diff(1000) < 100));
}
