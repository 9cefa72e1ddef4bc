//! MalConv: embedded bytes, a gated convolution whose stride is its width, each filter's maximum, and a dense layer.
//!
//! Only a filter's winning window gets a gradient. So the windows are first scored in pieces without one, and only
//! the winners are scored again with it. The result is exact, and memory does not grow with the file
//! (Raff et al. 2021, "Classifying Sequences of Extreme Length with Constant Memory", arXiv:2012.09390).

use kinless_core::{Component, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::{Body, Network};
use crate::{Init, Linear, Pass, Weights};

/// The byte values, and padding.
const SYMBOLS: i64 = 257;
/// Bytes embedded at once while the winners are sought, on the CPU and on a GPU.
const PIECE: i64 = 1 << 17;
const QUEUED_PIECE: i64 = 1 << 23;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MalConv {
    /// Numbers per byte.
    embedding: i64,
    /// Gated filters.
    filters: i64,
    /// Bytes per window, which is also the stride.
    window: i64,
    /// Units of the fully connected layer, which is the embedding of a file.
    hidden: i64,
}

impl Default for MalConv {
    fn default() -> Self {
        Self { embedding: 8, filters: 128, window: 500, hidden: 128 }
    }
}

impl Component for MalConv {
    const NAME: &str = "malconv";
    const SUMMARY: &str = "A gated convolution over raw bytes, with a global maximum";
    const CITATION: &str = "Raff et al. 2018, arXiv:1710.09435";

    fn check(&self) -> Result<()> {
        ensure((1..=64).contains(&self.embedding), "embedding", "from 1 to 64")?;
        ensure((1..=1024).contains(&self.filters), "filters", "from 1 to 1024")?;
        ensure((1..=4096).contains(&self.window), "window", "from 1 to 4096")?;
        ensure((1..=16_384).contains(&self.hidden), "hidden", "from 1 to 16384")
    }
}

kinless_core::builds_itself!(MalConv as dyn Network);

impl MalConv {
    fn layers(&self, weights: &mut Weights, name: &str) -> Layers {
        let span = self.window * self.embedding;
        Layers {
            // Millions of small gradients add up in each row, which bf16 would lose.
            table: weights.exact(&format!("{name}.embedding.weight"), &[SYMBOLS, self.embedding], Init::FanIn(1)),
            kernels: weights.weight(&format!("{name}.conv.weight"), &[self.filters, 2, span], Init::FanIn(span)),
            bias: weights.weight(&format!("{name}.conv.bias"), &[self.filters, 1, 2], Init::FanIn(span)),
            dense: Linear::new(weights, &format!("{name}.dense"), self.filters, self.hidden),
            settings: self.clone(),
            queued: weights.is_queued(),
        }
    }
}

impl Network for MalConv {
    fn body(&self, weights: &mut Weights, name: &str, _: i64) -> Box<dyn Body> {
        Box::new(self.layers(weights, name))
    }

    fn has_dropout(&self) -> bool {
        false
    }

    fn view(&self) -> Option<&'static str> {
        Some("bytes")
    }

    fn block(&self) -> usize {
        1
    }
}

struct Layers {
    settings: MalConv,
    table: Tensor,
    /// Each filter's value and its gate.
    kernels: Tensor,
    bias: Tensor,
    dense: Linear,
    queued: bool,
}

impl Layers {
    /// `[filters, rows, window]`: the symbols of each filter's best window in each of `rows`.
    fn winners(&self, rows: &Tensor, piece: i64) -> Tensor {
        let (MalConv { embedding, filters, window, .. }, count) = (self.settings.clone(), rows.size()[0]);
        let windows = rows.constant_pad_nd([0, (-rows.size()[1]).rem_euclid(window)]).view([-1, window]);
        let table = self.table.to_kind(self.kernels.kind());
        let score = |piece: &Tensor| {
            let embedded = table.index_select(0, &piece.view(-1).to_kind(Kind::Int)).view([-1, window * embedding]);
            let both = embedded.linear(&self.kernels.flatten(0, 1), Some(self.bias.view(-1))).view([-1, filters, 2]);
            both.select(2, 0) * both.select(2, 1).contiguous().sigmoid()
        };
        let scores: Vec<Tensor> = windows.split(piece / window, 0).iter().map(score).collect();
        let best = Tensor::cat(&scores, 0).view([count, -1, filters]).argmax(1, true).transpose(1, 2);
        let symbols = windows.view([count, -1, window]).gather(1, &best.expand([-1, -1, window], false), false);
        symbols.transpose(0, 1).contiguous().to_kind(Kind::Int64)
    }

    /// The same, row by row. The windows past a file's end are all alike, so one of them is enough.
    fn winners_within_files(&self, rows: &Tensor) -> Tensor {
        let of = |row: &Tensor| {
            let length = row.count_nonzero(None).int64_value(&[]) + 2 * self.settings.window - 1;
            self.winners(&row.slice(1, 0, length, 1), PIECE)
        };
        Tensor::cat(&Vec::from_iter(rows.split(1, 0).iter().map(of)), 1)
    }
}

impl Body for Layers {
    fn width(&self) -> i64 {
        self.settings.hidden
    }

    fn embed(&self, x: &Tensor, _: &mut Pass) -> Tensor {
        let MalConv { embedding, filters, window, .. } = self.settings;
        let winners =
            tch::no_grad(|| if self.queued { self.winners(x, QUEUED_PIECE) } else { self.winners_within_files(x) });
        let embedded = self.table.gather(0, &winners.view([-1, 1]).expand([-1, embedding], false), false);
        let embedded = embedded.to_kind(self.kernels.kind()).view([filters, -1, window * embedding]);
        let best = (embedded.bmm(&self.kernels.transpose(1, 2)) + &self.bias).glu(2).squeeze_dim(2);
        self.dense.forward(&best.tr()).relu_()
    }
}

#[test]
fn the_winners_give_the_values_and_gradients_of_the_whole_convolution() {
    use rand::RngExt;
    let mut weights = Weights::new(crate::device::Placement::CPU, kinless_core::Seed(0));
    let layers = MalConv { embedding: 3, filters: 16, window: 1000, hidden: 8 }.layers(&mut weights, "net");
    let trained: Vec<Tensor> = weights.trained.iter().map(|(_, weight)| weight.set_requires_grad(true)).collect();
    let mut rng = kinless_core::Seed(1).rng();
    let mut symbol = |present: bool| if present { rng.random_range(1..SYMBOLS) } else { 0 };
    let rows = [140_000, 2001, 2000, 0].map(|size| Vec::from_iter((0..140_000).map(|at| symbol(at < size))));
    let rows = Tensor::from_slice2(&rows);

    let embedded = Tensor::embedding(&layers.table, &rows, -1, false, false).transpose(1, 2);
    let convolve = |half: i64| {
        let kernels = layers.kernels.select(1, half).reshape([16, 1000, 3]).transpose(1, 2);
        embedded.conv1d(&kernels, Some(layers.bias.select(2, half).reshape(-1)), 1000, 0, 1, 1)
    };
    let whole = layers.dense.forward(&(convolve(0) * convolve(1).sigmoid()).amax(2, false)).relu();
    let results = [whole, layers.embed(&rows.to_kind(Kind::Float), &mut Pass::Score)];
    assert!(results[0].allclose(&results[1], 1e-4, 1e-5, false));
    let [theirs, ours] = results.map(|it| Tensor::run_backward(&[it.sum(Kind::Float)], &trained, false, false));
    assert!(theirs.iter().zip(&ours).all(|(theirs, ours)| theirs.allclose(ours, 1e-3, 1e-4, false)));
}
