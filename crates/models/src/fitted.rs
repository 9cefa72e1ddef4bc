//! A trained network: it scores rows in f32, answers detectors' probes and saves itself.

use std::ops::Range;
use std::sync::Arc;

use kinless_core::record::Diagnostics;
use kinless_core::{Archive, Error, Head, Inputs, Model, Need, Outputs, Probe, Result, Seed};
use kinless_encode::{Encoder, Viewer};
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use tch::{Device, Kind, Tensor};

use crate::arrays::{to_array, to_tensor, to_vec};
use crate::weights::{Named, restore, to_safetensors};
use crate::{Net, Network, Pass, Weights, device};

/// What the classifier's weights are named under.
pub(crate) const NAME: &str = "classifier";

/// A block of very wide rows is cut down to this many values.
const BLOCK_VALUES: usize = 1 << 24;

/// What makes the network's rows.
pub(crate) enum Reader {
    Encoder(Encoder),
    Viewer(Viewer),
}

pub(crate) struct Fitted {
    reader: Reader,
    frozen: Arc<Frozen>,
    head: Arc<Head>,
    diagnostics: Diagnostics,
}

struct Frozen {
    net: Net,
    weights: Named,
    device: Device,
    /// Rows are scored in blocks of exactly this many, padded with zeros. LibTorch picks its kernels by shape,
    /// so one shape gives a row the same bits whatever it is scored with.
    block: usize,
}

// SAFETY: the tensors are never written after `Fitted::new`, and LibTorch allows concurrent reads of a tensor.
unsafe impl Sync for Frozen {}

impl Fitted {
    pub(crate) fn new(
        network: &dyn Network,
        reader: Reader,
        families: usize,
        saved: &Named,
        device: Device,
    ) -> Result<Self> {
        let width = match &reader {
            Reader::Encoder(encoder) => encoder.width(),
            Reader::Viewer(viewer) => viewer.view.width(),
        };
        let block = network.block().min(BLOCK_VALUES / width.max(1)).max(1);
        let mut weights = Weights::new(device, Kind::Float, Seed(0));
        let net = Net::new(network, &mut weights, NAME, width as i64, families as i64);
        restore(weights.named(), saved)?;
        let head = Arc::new(Head { weight: to_array(&net.head.weight), bias: to_vec(&net.head.bias).into() });
        let frozen = Arc::new(Frozen { net, weights: weights.named(), device, block });
        Ok(Self { reader, frozen, head, diagnostics: Diagnostics::default() })
    }

    pub(crate) fn with_diagnostics(self, diagnostics: Diagnostics) -> Self {
        Self { diagnostics, ..self }
    }
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let (families, width) = self.head.weight.dim();
        let work = |net: &Net, block: Tensor| {
            let (embedding, logits) = net.forward(&block, &mut Pass::Score);
            Tensor::cat(&[logits, embedding], 1)
        };
        let probed = needs.iter().any(|need| [Need::Inputs, Need::Probe, Need::Dropout].contains(need));
        let resident = |scaled: Array2<f32>| {
            self.frozen.in_blocks(scaled.view(), families + width, work).map(|both| (both, probed.then_some(scaled)))
        };
        let (both, scaled) = match &self.reader {
            Reader::Encoder(encoder) => resident(encoder.encode(inputs)?)?,
            Reader::Viewer(viewer) if probed => resident(viewer.over(inputs)?.rows(&Vec::from_iter(0..inputs.len()))?)?,
            Reader::Viewer(viewer) => {
                let viewed = viewer.over(inputs)?;
                let read = |rows: Range<usize>| Ok(to_tensor(viewed.rows(&Vec::from_iter(rows))?.view()));
                (self.frozen.read_in_blocks(inputs.len(), read, families + width, work)?, None)
            }
        };
        let columns = |range: Range<usize>| both.slice(s![.., range]).as_standard_layout().into_owned();
        Ok(Outputs {
            logits: columns(0..families),
            embedding: Some(columns(families..families + width)),
            inputs: scaled,
            head: Some(self.head.clone()),
            probe: Some(self.frozen.clone()),
            ..Outputs::default()
        })
    }

    fn save(&self) -> Result<Archive> {
        let archive = match &self.reader {
            Reader::Encoder(encoder) => Archive::default().with("encoder", encoder)?,
            Reader::Viewer(_) => Archive::default(),
        };
        archive
            .with_bytes("weights.safetensors", to_safetensors(&self.frozen.weights)?)
            .with("families", &self.head.bias.len())
    }

    fn diagnostics(&self) -> Diagnostics {
        self.diagnostics.clone()
    }
}

impl Frozen {
    /// Applies `work`, from `[block, input width]` to `[block, width]`, to all of `inputs`.
    fn in_blocks(
        &self,
        inputs: ArrayView2<f32>,
        width: usize,
        work: impl Fn(&Net, Tensor) -> Tensor + Sync,
    ) -> Result<Array2<f32>> {
        self.read_in_blocks(inputs.nrows(), |rows| Ok(to_tensor(inputs.slice(s![rows, ..]))), width, work)
    }

    /// The same for `count` rows that `read` fetches.
    fn read_in_blocks(
        &self,
        count: usize,
        read: impl Fn(Range<usize>) -> Result<Tensor> + Sync,
        width: usize,
        work: impl Fn(&Net, Tensor) -> Tensor + Sync,
    ) -> Result<Array2<f32>> {
        let mut results = Array2::zeros((count, width));
        let blocks: Vec<_> = results.axis_chunks_iter_mut(Axis(0), self.block).zip((0..).step_by(self.block)).collect();
        blocks.into_par_iter().try_for_each(|(mut results, start): (_, usize)| -> Result<()> {
            device::prepare_thread();
            let rows = results.nrows();
            let block = read(start..start + rows)?.constant_pad_nd([0, 0, 0, (self.block - rows) as i64]);
            results.assign(&to_array(&work(&self.net, block.to_device(self.device))).slice(s![..rows, ..]));
            Ok(())
        })?;
        if results.iter().all(|value| value.is_finite()) {
            Ok(results)
        } else {
            Err(Error::failed("the network's output is not finite; try a lower `rate`, or scale the inputs"))
        }
    }
}

impl Probe for Frozen {
    fn logits(&self, inputs: ArrayView2<f32>, dropout: Option<Seed>) -> Result<Array2<f32>> {
        self.in_blocks(inputs, self.net.head.bias.numel(), |net, block| {
            net.forward(&block, &mut dropout.map_or(Pass::Score, |seed| Pass::Sample(seed.rng()))).1
        })
    }

    fn gradient(&self, inputs: ArrayView2<f32>, temperature: f64) -> Result<Array2<f32>> {
        self.in_blocks(inputs, inputs.ncols(), |net, block| {
            let block = block.set_requires_grad(true);
            let logits = net.forward(&block, &mut Pass::Score).1;
            let loss = -(logits / temperature).log_softmax(1, Kind::Double).max_dim(1, false).0.sum(Kind::Double);
            Tensor::run_backward(&[loss], &[block], false, false).remove(0)
        })
    }
}
