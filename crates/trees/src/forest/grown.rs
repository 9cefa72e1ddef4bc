//! A grown forest: its votes, leaves and neighbours.

use kinless_core::{Archive, Inputs, Model, Nearest, Need, Outputs, Result, log_share};
use kinless_encode::Encoder;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::Forest;
use super::neighbours::{Neighbours, SEARCHED_TREES};
use super::tree::{Tree, damaged};
use crate::blocks;

/// Far above any real set. It keeps a damaged count from becoming an allocation.
const MOST_FAMILIES: usize = 1 << 20;

pub(super) struct Grown {
    pub encoder: Encoder,
    pub families: usize,
    pub trees: Vec<Tree>,
    pub neighbours: Option<Neighbours>,
}

fn tree_entry(index: usize) -> String {
    format!("trees/{index}")
}

impl Grown {
    pub fn load(settings: &Forest, archive: &Archive) -> Result<Self> {
        let (encoder, families): (Encoder, usize) = (archive.get("encoder")?, archive.get("families")?);
        let width = encoder.width();
        if !(1..=MOST_FAMILIES).contains(&families) || width == 0 {
            return Err(damaged());
        }
        let read = |index| Tree::from_bytes(archive.bytes(&tree_entry(index))?, width, families + 1);
        let trees: Vec<Tree> = (0..settings.trees).into_par_iter().map(read).collect::<Result<_>>()?;
        let neighbours = || Neighbours::load(&archive.folder("neighbours"), settings.neighbours, &trees, width);
        let neighbours = (settings.neighbours > 0).then(neighbours).transpose()?;
        Ok(Self { encoder, families, trees, neighbours })
    }

    /// `[rows, trees]`, for the trees that find neighbours.
    pub fn searched_leaves(&self, inputs: &Inputs) -> Result<Array2<u32>> {
        let blocks = blocks::map(&self.encoder, inputs, |values| self.leaves(values.view(), SEARCHED_TREES))?;
        Ok(blocks::stacked(&blocks, |leaves| Some(leaves)).expect("every block has leaves"))
    }

    /// `[rows, trees]`, for the first `most` trees.
    fn leaves(&self, values: ArrayView2<f32>, most: usize) -> Array2<u32> {
        let mut leaves = Array2::zeros((self.trees.len().min(most), values.nrows()));
        let flat = values.to_slice().expect("an encoder yields row-major values");
        for (tree, leaves) in self.trees.iter().zip(leaves.rows_mut()) {
            tree.descend(flat, values.ncols(), leaves.into_slice().expect("the leaves are row-major"));
        }
        leaves.reversed_axes()
    }

    fn block(&self, values: ArrayView2<f32>, needs: &[Need]) -> Outputs {
        let leaves = self.leaves(values, usize::MAX);
        // The last class is that of the synthetic rows.
        let (rows, classes) = (values.nrows(), self.families + 1);
        let mut shares = vec![0.0; rows * classes];
        for (tree, leaves) in self.trees.iter().zip(leaves.columns()) {
            leaves.iter().zip(shares.chunks_mut(classes)).for_each(|(&leaf, shares)| tree.vote(leaf, shares));
        }
        // Among many families, few get a vote.
        let unvoted = log_share(0.0);
        let logits =
            Array2::from_shape_fn((rows, self.families), |(row, family)| match shares[row * classes + family] {
                0.0 => unvoted,
                share => log_share(share / self.trees.len() as f64),
            });
        let neighbours = self.neighbours.as_ref().filter(|_| needs.contains(&Need::Distances));
        let distances = neighbours.map(|it| it.distances(values, leaves.view()));
        Outputs { logits, distances, leaves: needs.contains(&Need::Leaves).then_some(leaves), ..Outputs::default() }
    }
}

impl Model for Grown {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        blocks::outputs(&self.encoder, inputs, needs, |values| self.block(values, needs))
    }

    fn nearest(&self, inputs: &Inputs, k: usize) -> Result<Option<Vec<Nearest>>> {
        let Some(neighbours) = &self.neighbours else { return Ok(None) };
        let block = |values: Array2<f32>| {
            neighbours.nearest(values.view(), self.leaves(values.view(), SEARCHED_TREES).view(), k)
        };
        Ok(Some(blocks::map(&self.encoder, inputs, block)?.into_iter().flatten().collect()))
    }

    fn save(&self) -> Result<Archive> {
        let mut archive = Archive::default().with("encoder", &self.encoder)?.with("families", &self.families)?;
        if let Some(neighbours) = &self.neighbours {
            archive = archive.with_folder("neighbours", neighbours.save()?);
        }
        let trees: Vec<Vec<u8>> = self.trees.par_iter().map(Tree::to_bytes).collect();
        Ok(trees
            .into_iter()
            .enumerate()
            .fold(archive, |archive, (index, tree)| archive.with_bytes(&tree_entry(index), tree)))
    }
}
