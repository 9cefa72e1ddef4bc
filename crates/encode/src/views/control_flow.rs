//! A control-flow graph as a row. Each block has its attributes, then its two successors counted from 1, or 0 for none.

use kinless_core::{Component, Result, ensure};
use kinless_features::Class;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FileView;
use crate::Sample;

/// The numbers that describe a block, each as `ln(1 + count)`: its instructions, those of each class,
/// its constants, and its edges in and out. The first is above 0 in every real block.
pub const BLOCK_ATTRIBUTES: usize = Class::COUNT + 4;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ControlFlow {
    /// Basic blocks kept from the start of each file's code.
    blocks: usize,
}

impl Default for ControlFlow {
    fn default() -> Self {
        Self { blocks: 8192 }
    }
}

impl Component for ControlFlow {
    const NAME: &str = "control-flow";
    const SUMMARY: &str = "A control-flow graph whose blocks are described by instruction counts and degree";

    fn check(&self) -> Result<()> {
        ensure((1..=131_072).contains(&self.blocks), "blocks", "from 1 to 131,072")
    }
}

kinless_core::builds_itself!(ControlFlow as dyn FileView);

impl FileView for ControlFlow {
    fn width(&self) -> usize {
        self.blocks * (BLOCK_ATTRIBUTES + 2)
    }

    fn row(&self, sample: Sample) -> Result<Vec<f32>> {
        let graph = sample.graph(self.blocks)?;
        let mut incoming = vec![0; graph.len()];
        graph.iter().flat_map(|block| block.successors).flatten().for_each(|successor| incoming[successor] += 1);
        let mut row = Vec::new();
        for (block, incoming) in graph.iter().zip(incoming) {
            let outgoing = block.successors.iter().flatten().count() as u32;
            let counts = [block.counts.iter().sum()].into_iter().chain(block.counts);
            row.extend(counts.chain([block.constants, incoming, outgoing]).map(|count| (count as f32).ln_1p()));
            row.extend(block.successors.map(|successor| successor.map_or(0, |index| index + 1) as f32));
        }
        Ok(row)
    }

    fn is_coded(&self) -> bool {
        true
    }
}
