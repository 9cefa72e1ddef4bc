//! A forest as a neighbour search: a sample's neighbours are the training rows that share the most leaves with it.
//!
//! Only those are measured, so a sample costs about the same however many rows there are, and all can be kept.

use std::io::Read;

use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use kinless_core::{Archive, Distances, Error, Family, LeafSearch, Nearest, Result, RowsByLeaf};
use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

use super::rounded::Grid;
use super::tree::{Tree, damaged};

/// The first so many trees find the neighbours. More cost room and time, and find much the same ones.
pub(super) const SEARCHED_TREES: usize = 100;
/// See [`LeafSearch::within`]. Only families of thousands of rows have leaves that reach it.
const MOST_RUNS: usize = 4096;
/// The rows in [`Distances::closest`]: as many as a finding lists by default.
const LISTED: usize = 3;

pub(super) struct Neighbours {
    /// How many of them a sample has, at most.
    count: usize,
    grid: Grid,
    /// The training rows, by [`Grid::bytes`].
    rows: Vec<u8>,
    /// The training row at each place in `trees`.
    order: Vec<u32>,
    trees: Vec<RowsByLeaf>,
}

impl Neighbours {
    /// `leaves` is `[rows, trees]`.
    pub fn new(count: usize, grid: Grid, rows: Vec<u8>, leaves: ArrayView2<u32>, labels: &[Family]) -> Self {
        let order = RowsByLeaf::order(leaves, labels);
        let tree = |tree| RowsByLeaf::new(&Vec::from_iter(order.iter().map(|&row| leaves[[row, tree]])));
        let trees = (0..leaves.ncols()).into_par_iter().map(tree).collect();
        Self { count, grid, rows, order: order.into_iter().map(|row| row as u32).collect(), trees }
    }

    /// Each sample's distances from its neighbours. `leaves` is `[samples, trees]`.
    pub fn distances(&self, samples: ArrayView2<f32>, leaves: ArrayView2<u32>) -> Vec<Distances> {
        self.each(samples, leaves, self.count, |found, gaps| Distances {
            nearest: found[0].1.min(2.0) as f32,
            patchwork: gaps.sqrt() as f32,
            closest: found[..LISTED.min(found.len())].to_vec(),
        })
    }

    /// The `k` nearest of each sample's neighbours.
    pub fn nearest(&self, samples: ArrayView2<f32>, leaves: ArrayView2<u32>, k: usize) -> Vec<Nearest> {
        self.each(samples, leaves, self.count.max(k).min(self.order.len()), |found, _| {
            found[..k.min(found.len())].to_vec()
        })
    }

    /// `summary` of each sample's `count` neighbours, nearest first, and of its gaps from them; see [`Grid::distances`].
    fn each<T>(
        &self,
        samples: ArrayView2<f32>,
        leaves: ArrayView2<u32>,
        count: usize,
        summary: impl Fn(Nearest, f64) -> T,
    ) -> Vec<T> {
        let (mut search, width) = (LeafSearch::new(&self.trees, self.order.len()).within(MOST_RUNS), self.grid.width());
        let one = |(sample, leaves): (ArrayView1<f32>, ArrayView1<u32>)| {
            let mut places: Vec<u32> = search.closest(leaves, count).into_iter().map(|(place, _)| place).collect();
            // A sample may reach only leaves of synthetic rows. Any training row is then as close as another.
            if places.is_empty() {
                places.extend((0..self.order.len() as u32).step_by(self.order.len().div_ceil(count)));
            }
            let rows: Vec<usize> = places.into_iter().map(|place| self.order[place as usize] as usize).collect();
            let bytes: Vec<&[u8]> = rows.iter().map(|row| &self.rows[row * width..][..width]).collect();
            let (distances, gaps) = self.grid.distances(sample, &bytes);
            let mut found: Nearest = rows.into_iter().zip(distances.into_iter().map(f64::from)).collect();
            found.sort_unstable_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
            summary(found, gaps)
        };
        samples.rows().into_iter().zip(leaves.rows()).map(one).collect()
    }

    /// The rows are deflated, as are the leaves: for each tree, each row's in `order`, as LEB128.
    pub fn save(&self) -> Result<Archive> {
        let mut leaves = Vec::new();
        for leaf in self.trees.iter().flat_map(|tree| tree.leaves(self.order.len())) {
            leb128::write::unsigned(&mut leaves, leaf.into()).map_err(Error::failed)?;
        }
        let deflated = |bytes: &[u8]| {
            let mut packed = Vec::new();
            DeflateEncoder::new(bytes, Compression::fast()).read_to_end(&mut packed).map_err(Error::failed)?;
            Ok::<_, Error>(packed)
        };
        let (rows, leaves) = rayon::join(|| deflated(&self.rows), || deflated(&leaves));
        let archive = Archive::default().with("grid", &self.grid)?.with("order", &self.order)?;
        Ok(archive.with_bytes("rows", rows?).with_bytes("leaves", leaves?))
    }

    /// Reads what [`Neighbours::save`] wrote for a forest of `trees` over `width` columns.
    pub fn load(archive: &Archive, count: usize, trees: &[Tree], width: usize) -> Result<Self> {
        let (grid, order): (Grid, Vec<u32>) = (archive.get("grid")?, archive.get("order")?);
        let trees = &trees[..trees.len().min(SEARCHED_TREES)];
        let inflated = |name: &str, most: usize| {
            let mut bytes = Vec::new();
            DeflateDecoder::new(archive.bytes(name)?)
                .take(most as u64)
                .read_to_end(&mut bytes)
                .map_err(|_| damaged())?;
            Ok::<_, Error>(bytes)
        };
        if !grid.suits(width) || order.is_empty() || order.iter().any(|&row| row as usize >= order.len()) {
            return Err(damaged());
        }
        let size = order.len() * grid.width();
        let (rows, leaves) =
            rayon::join(|| inflated("rows", size), || inflated("leaves", 5 * order.len() * trees.len()));
        let (rows, leaves) = (rows?, leaves?);
        let mut unread = leaves.as_slice();
        let read = |tree: &Tree| {
            let leaf = |_| leb128::read::unsigned(&mut unread).ok().filter(|&leaf| leaf < tree.leaves() as u64);
            let leaves: Vec<u32> = order.iter().map(leaf).map(|leaf| Some(leaf? as u32)).collect::<Option<_>>()?;
            Some(RowsByLeaf::new(&leaves))
        };
        let trees = trees.iter().map(read).collect::<Option<_>>().filter(|_| rows.len() == size).ok_or_else(damaged)?;
        Ok(Self { count, grid, rows, order, trees })
    }
}
