//! One grown tree, and its saved form.
//!
//! Nodes stand in preorder, so a split's left child comes next and only the right one needs a link. The saved form
//! holds no links at all: a split is `2 · column` and its cut, a leaf is `2 · families + 1` and each family's
//! index and weight. Whole numbers are LEB128 and cuts are little-endian f32.

use std::hint::select_unpredictable;

use kinless_core::{Error, Family, Result};

/// Steps down a tree between two looks at whether a row has arrived.
const STRIDE: usize = 6;

#[derive(Clone, Copy)]
struct Node {
    column: u32,
    /// Values at or below it go left. NaN marks a leaf.
    cut: f32,
    /// A split's right child. A leaf links to itself, so further steps leave a row where it is.
    link: u32,
    /// A leaf's number.
    leaf: u32,
}

pub(super) struct Tree {
    nodes: Vec<Node>,
    /// Where each leaf's votes start, and where the last one's end.
    starts: Vec<u32>,
    /// The weight of each family's training rows in a leaf.
    votes: Vec<(Family, u32)>,
}

/// Takes nodes in preorder and links them.
pub(super) struct TreeBuilder {
    tree: Tree,
    /// The splits whose right child has not come yet.
    open: Vec<usize>,
    complete: bool,
}

impl Default for TreeBuilder {
    fn default() -> Self {
        Self { tree: Tree { nodes: Vec::new(), starts: vec![0], votes: Vec::new() }, open: Vec::new(), complete: false }
    }
}

impl TreeBuilder {
    pub fn split(&mut self, column: u32, cut: f32) {
        self.open.push(self.tree.nodes.len());
        self.tree.nodes.push(Node { column, cut, link: 0, leaf: 0 });
    }

    pub fn leaf(&mut self, votes: &[(Family, u32)]) {
        let tree = &mut self.tree;
        tree.nodes.push(Node {
            column: 0,
            cut: f32::NAN,
            link: tree.nodes.len() as u32,
            leaf: tree.starts.len() as u32 - 1,
        });
        tree.votes.extend(votes);
        tree.starts.push(tree.votes.len() as u32);
        match self.open.pop() {
            Some(parent) => tree.nodes[parent].link = tree.nodes.len() as u32,
            None => self.complete = true,
        }
    }

    /// `None` if a split lacks a child.
    pub fn finish(mut self) -> Option<Tree> {
        self.tree.nodes.shrink_to_fit();
        self.tree.starts.shrink_to_fit();
        self.tree.votes.shrink_to_fit();
        self.complete.then_some(self.tree)
    }
}

impl Tree {
    /// Writes the leaf of each row of `values`, which is `[leaves.len(), width]`.
    pub fn descend(&self, values: &[f32], width: usize, leaves: &mut [u32]) {
        // Rows take turns and no step branches, so the processor overlaps the memory reads of many rows.
        let mut active: Vec<(u32, u32)> = (0..leaves.len() as u32).map(|row| (row, 0)).collect();
        let nodes = self.nodes.as_slice();
        while !active.is_empty() {
            for _ in 0..STRIDE {
                for (row, at) in &mut active {
                    let node = &nodes[*at as usize];
                    let value = values[*row as usize * width + node.column as usize];
                    *at = select_unpredictable(value <= node.cut, *at + 1, node.link);
                }
            }
            let mut kept = 0;
            for index in 0..active.len() {
                let (row, at) = active[index];
                let node = &nodes[at as usize];
                leaves[row as usize] = node.leaf;
                active[kept] = (row, at);
                kept += usize::from(!node.cut.is_nan());
            }
            active.truncate(kept);
        }
    }

    /// Adds each family's share of `leaf`.
    pub fn vote(&self, leaf: u32, shares: &mut [f64]) {
        match self.votes_of(leaf) {
            &[(family, _)] => shares[family as usize] += 1.0,
            votes => {
                let total: f64 = votes.iter().map(|&(_, weight)| f64::from(weight)).sum();
                votes.iter().for_each(|&(family, weight)| shares[family as usize] += f64::from(weight) / total);
            }
        }
    }

    /// How many leaves it has.
    pub fn leaves(&self) -> usize {
        self.starts.len() - 1
    }

    fn votes_of(&self, leaf: u32) -> &[(Family, u32)] {
        &self.votes[self.starts[leaf as usize] as usize..self.starts[leaf as usize + 1] as usize]
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let put = |bytes: &mut Vec<u8>, number: u32| {
            leb128::write::unsigned(bytes, number.into()).expect("a Vec takes every write");
        };
        for node in &self.nodes {
            if node.cut.is_nan() {
                let votes = self.votes_of(node.leaf);
                put(&mut bytes, 2 * votes.len() as u32 + 1);
                votes.iter().flat_map(|&(family, weight)| [family, weight]).for_each(|number| put(&mut bytes, number));
            } else {
                put(&mut bytes, 2 * node.column);
                bytes.extend(node.cut.to_le_bytes());
            }
        }
        bytes
    }

    /// Reads a tree over `width` columns and `families` families. Whatever it returns is safe to descend.
    pub fn from_bytes(bytes: &[u8], width: usize, families: usize) -> Result<Self> {
        Self::parse(bytes, width, families).ok_or_else(damaged)
    }

    fn parse(mut bytes: &[u8], width: usize, families: usize) -> Option<Self> {
        let number = |bytes: &mut &[u8]| u32::try_from(leb128::read::unsigned(bytes).ok()?).ok();
        let mut builder = TreeBuilder::default();
        let mut votes = Vec::new();
        while !builder.complete {
            let head = number(&mut bytes)?;
            if head % 2 == 0 {
                let (cut, rest) = bytes.split_first_chunk()?;
                let (column, cut) = (head / 2, f32::from_le_bytes(*cut));
                ((column as usize) < width && cut.is_finite()).then(|| builder.split(column, cut))?;
                bytes = rest;
            } else {
                votes.clear();
                for _ in 0..head / 2 {
                    let (family, weight) = (number(&mut bytes)?, number(&mut bytes)?);
                    ((family as usize) < families && weight > 0).then(|| votes.push((family, weight)))?;
                }
                (!votes.is_empty()).then(|| builder.leaf(&votes))?;
            }
        }
        builder.finish().filter(|_| bytes.is_empty())
    }
}

pub(super) fn damaged() -> Error {
    Error::failed("the saved forest is damaged; train the model again")
}
