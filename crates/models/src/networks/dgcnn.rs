//! A deep graph convolutional network. Each layer is `Z' = tanh(D⁻¹(A + I) Z W)`: a block takes the mean of itself and
//! its successors. Sort pooling keeps the blocks with the highest last channel, and convolutions run along them.
//!
//! Zhang et al., "An End-to-End Deep Learning Architecture for Graph Classification", AAAI 2018.

use kinless_core::{Component, Result, ensure};
use kinless_encode::BLOCK_ATTRIBUTES;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::{Body, Network, check_dropout, check_sizes};
use crate::{Linear, Pass, Weights};

const ATTRIBUTES: i64 = BLOCK_ATTRIBUTES as i64;
/// The channels of the two convolutions along the kept blocks, and the width of the second.
const FIRST: i64 = 16;
const SECOND: i64 = 32;
const KERNEL: i64 = 5;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Dgcnn {
    /// Channels of each graph convolution. The very last one orders the blocks.
    channels: Vec<i64>,
    /// Blocks that sort pooling keeps.
    kept: i64,
    /// Units of the fully connected layer, which is the embedding.
    hidden: i64,
    /// The share of values dropped before that layer.
    dropout: f64,
}

impl Default for Dgcnn {
    fn default() -> Self {
        Self { channels: vec![32, 32, 32, 1], kept: 256, hidden: 128, dropout: 0.1 }
    }
}

impl Component for Dgcnn {
    const NAME: &str = "dgcnn";
    const SUMMARY: &str = "Graph convolutions with sort pooling over a control-flow graph";
    const CITATION: &str = "Zhang et al., AAAI 2018";

    fn check(&self) -> Result<()> {
        check_sizes("channels", &self.channels, 1024)?;
        ensure((2 * KERNEL..=16_384).contains(&self.kept), "kept", format!("from {} to 16384", 2 * KERNEL))?;
        ensure((1..=16_384).contains(&self.hidden), "hidden", "from 1 to 16384")?;
        check_dropout(self.dropout)
    }
}

kinless_core::builds_itself!(Dgcnn as dyn Network);

impl Dgcnn {
    fn layers(&self, weights: &mut Weights, name: &str) -> Layers {
        let sizes = [ATTRIBUTES].into_iter().chain(self.channels.iter().copied()).zip(&self.channels).enumerate();
        let mut layer = |part: &str, inputs, outputs| Linear::new(weights, &format!("{name}.{part}"), inputs, outputs);
        Layers {
            graph: sizes.map(|(index, (inputs, &outputs))| layer(&format!("graph{index}"), inputs, outputs)).collect(),
            first: layer("conv0", self.channels.iter().sum(), FIRST),
            second: layer("conv1", FIRST * KERNEL, SECOND),
            dense: layer("dense", (self.kept / 2 - KERNEL + 1) * SECOND, self.hidden),
            settings: self.clone(),
            queued: weights.is_queued(),
        }
    }
}

impl Network for Dgcnn {
    fn body(&self, weights: &mut Weights, name: &str, _: i64) -> Box<dyn Body> {
        Box::new(self.layers(weights, name))
    }

    fn has_dropout(&self) -> bool {
        self.dropout > 0.0
    }

    fn view(&self) -> Option<&'static str> {
        Some("control-flow")
    }

    fn block(&self) -> usize {
        1
    }
}

struct Layers {
    settings: Dgcnn,
    graph: Vec<Linear>,
    first: Linear,
    second: Linear,
    dense: Linear,
    queued: bool,
}

impl Layers {
    /// `[graphs, blocks, values]` to `[graphs, kept, all channels]`, with zeros after the last block of a small graph.
    fn pool(&self, graphs: &Tensor) -> Tensor {
        let (kind, kept) = (self.dense.weight.kind(), self.settings.kept);
        let successors = graphs.narrow(2, ATTRIBUTES, 2).to_kind(Kind::Int64);
        let share = (successors.gt(0).sum_dim_intlist(2, true, Kind::Float) + 1.0).reciprocal().to_kind(kind);
        let mut maps = vec![graphs.narrow(2, 0, ATTRIBUTES).to_kind(kind)];
        for (index, layer) in self.graph.iter().enumerate() {
            let own = layer.forward(&maps[index]);
            // Successors count from 1, so a first row of zeros stands for none.
            let (padded, size) = (own.constant_pad_nd([0, 0, 1, 0]), own.size());
            let of = |slot: i64| padded.gather(1, &successors.narrow(2, slot, 1).expand(&size, false), false);
            maps.push(((of(0) + of(1) + own) * &share).tanh());
        }
        // A file without code is one block without instructions.
        let padding = graphs.narrow(2, 0, 1).eq(0);
        let _ = padding.narrow(1, 0, 1).zero_();
        let maps = Tensor::cat(&maps[1..], 2).masked_fill(&padding, 0);
        let keys = maps.detach().narrow(2, -1, 1).masked_fill(&padding, -2);
        let order = keys.argsort_stable(true, 1, true).slice(1, 0, kept, 1).expand([-1, -1, maps.size()[2]], false);
        maps.gather(1, &order, false).constant_pad_nd([0, 0, 0, kept - order.size()[1]])
    }

    /// The same, graph by graph, without any work on padding.
    fn pool_each(&self, graphs: &Tensor) -> Tensor {
        let of = |graph: &Tensor| {
            let count = graph.select(2, 0).count_nonzero(None).int64_value(&[]);
            self.pool(&graph.narrow(1, 0, count.max(1)))
        };
        Tensor::cat(&Vec::from_iter(graphs.split(1, 0).iter().map(of)), 0)
    }
}

impl Body for Layers {
    fn width(&self) -> i64 {
        self.settings.hidden
    }

    fn embed(&self, x: &Tensor, pass: &mut Pass) -> Tensor {
        let graphs = x.view([x.size()[0], -1, ATTRIBUTES + 2]);
        let pooled = if self.queued { self.pool(&graphs) } else { self.pool_each(&graphs) };
        let halved = self.first.forward(&pooled).relu().unfold(1, 2, 2).amax(-1, false);
        let maps = self.second.forward(&halved.unfold(1, KERNEL, 1).flatten(2, 3)).relu();
        self.dense.forward(&pass.dropout(maps.flatten(1, -1), self.settings.dropout as f32)).relu_()
    }
}

#[test]
fn pooling_follows_the_formula_on_a_dense_adjacency_matrix() {
    let mut weights = Weights::new(crate::device::Placement::CPU, kinless_core::Seed(0));
    let layers = Dgcnn { channels: vec![4, 1], kept: 10, ..Dgcnn::default() }.layers(&mut weights, "net");
    let attributes = Tensor::linspace(1, 40, 3 * ATTRIBUTES, tch::kind::FLOAT_CPU).sin().abs().view([3, -1]);
    let successors = Tensor::from_slice2(&[[2_f32, 3.], [0., 1.], [0., 0.]]);
    let row = Tensor::cat(&[&attributes, &successors], 1).constant_pad_nd([0, 0, 0, 5]).unsqueeze(0);

    let means = Tensor::from_slice2(&[[1_f32 / 3.; 3], [0.5, 0.5, 0.], [0., 0., 1.]]);
    let first = means.matmul(&layers.graph[0].forward(&attributes)).tanh();
    let second = means.matmul(&layers.graph[1].forward(&first)).tanh();
    let sorted = Tensor::cat(&[&first, &second], 1).index_select(0, &second.view(-1).argsort(0, true));
    for pooled in [layers.pool(&row), layers.pool_each(&row)] {
        assert!(pooled.get(0).allclose(&sorted.constant_pad_nd([0, 0, 0, 7]), 1e-5, 1e-6, false));
    }
}
