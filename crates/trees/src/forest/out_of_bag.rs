//! What a forest says about its own training rows, through the trees that did not draw them (Breiman 1996).

use kinless_core::{Context, Family, Result, Seed};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::Forest;

/// Rows that go through each tree together.
const BLOCK: usize = 512;

impl Forest {
    /// Each row's share of the votes for the last class among the trees that did not draw it, or 0 if all drew it.
    ///
    /// `values` is `[labels.len(), width]`, with at least one row and one column. The trees are bootstrapped whatever
    /// the settings say, and nothing is scaled or blended.
    pub fn out_of_bag_votes(
        &self,
        values: Array2<f32>,
        labels: &[Family],
        seed: Seed,
        context: &dyn Context,
    ) -> Result<Vec<f64>> {
        let forest = Self { bootstrap: Some(true), ..self.clone() };
        let last = labels.iter().max().map_or(0, |&last| last as usize);
        let trees = forest.grow(values.clone(), labels, last + 1, seed, context)?;
        let bags: Vec<_> = (0..trees.len()).into_par_iter().map(|tree| forest.bag(labels.len(), seed, tree)).collect();
        let blocks: Vec<_> = values.axis_chunks_iter(Axis(0), BLOCK).zip((0..).step_by(BLOCK)).collect();
        let votes = blocks.into_par_iter().flat_map_iter(|(block, first)| {
            let (rows, mut shares) = (block.as_standard_layout(), vec![0.0; last + 1]);
            let (mut leaves, mut tallies) = (vec![0; rows.nrows()], vec![(0.0, 0u32); rows.nrows()]);
            for (tree, bag) in trees.iter().zip(&bags) {
                tree.descend(rows.as_slice().expect("the layout is standard"), rows.ncols(), &mut leaves);
                let unseen = tallies.iter_mut().zip(&leaves).zip(&bag[first..]).filter(|(_, draws)| **draws == 0);
                for (((votes, voters), &leaf), _) in unseen {
                    tree.vote(leaf, &mut shares);
                    *votes += std::mem::take(&mut shares[last]);
                    *voters += 1;
                }
            }
            tallies.into_iter().map(|(votes, voters)| votes / f64::from(voters.max(1)))
        });
        Ok(votes.collect())
    }
}

#[test]
fn a_row_does_not_vote_for_itself() {
    // Two stretches of a line, and row 10, which has the label of the other stretch.
    let values = Array2::from_shape_fn((40, 1), |(row, _)| (row + row / 20 * 1000) as f32);
    let labels: Vec<Family> = (0..40).map(|row| Family::from(row >= 20 || row == 10)).collect();
    let forest = Forest { trees: 50, ..Forest::default() };
    let votes = forest.out_of_bag_votes(values, &labels, Seed(0), &kinless_core::Unattended).unwrap();
    assert_eq!([votes[0], votes[10], votes[30]], [0.0, 0.0, 1.0]);
}
