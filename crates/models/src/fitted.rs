//! A trained network: it scores rows in f32, answers detectors' probes and saves itself.

use std::sync::Arc;

use kinless_core::record::Exhibits;
use kinless_core::{Archive, Error, Head, Inputs, Model, Need, Outputs, Probe, Result, Seed};
use kinless_encode::Encoder;
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use tch::{Device, Kind, Tensor};

use crate::arrays::{to_array, to_tensor, to_vec};
use crate::weights::{Named, restore, to_safetensors};
use crate::{Net, Network, Pass, Weights, device};

/// What the classifier's weights are named under.
pub(crate) const NAME: &str = "classifier";

/// Rows are scored in blocks of exactly this many, padded with zeros. LibTorch picks its kernels by shape,
/// so one shape gives a row the same bits whatever it is scored with.
const BLOCK: usize = 128;

pub(crate) struct Fitted {
    encoder: Encoder,
    frozen: Arc<Frozen>,
    head: Arc<Head>,
    exhibits: Exhibits,
}

struct Frozen {
    net: Net,
    weights: Named,
    device: Device,
}

// SAFETY: the tensors are never written after `Fitted::new`, and LibTorch allows concurrent reads of a tensor.
unsafe impl Sync for Frozen {}

impl Fitted {
    pub(crate) fn new(
        network: &dyn Network,
        encoder: Encoder,
        families: usize,
        saved: &Named,
        device: Device,
    ) -> Result<Self> {
        let mut weights = Weights::new(device, Kind::Float, Seed(0));
        let net = Net::new(network, &mut weights, NAME, encoder.width() as i64, families as i64);
        restore(weights.named(), saved)?;
        let head = Arc::new(Head { weight: to_array(&net.head.weight), bias: to_vec(&net.head.bias).into() });
        let frozen = Arc::new(Frozen { net, weights: weights.named(), device });
        Ok(Self { encoder, frozen, head, exhibits: Exhibits::default() })
    }

    pub(crate) fn exhibiting(self, exhibits: Exhibits) -> Self {
        Self { exhibits, ..self }
    }
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let scaled = self.encoder.encode(inputs)?;
        let (families, width) = self.head.weight.dim();
        let both = self.frozen.in_blocks(scaled.view(), families + width, |net, block| {
            let (embedding, logits) = net.forward(&block, &mut Pass::Score);
            Tensor::cat(&[logits, embedding], 1)
        })?;
        let probed = needs.iter().any(|need| [Need::Inputs, Need::Probe, Need::Dropout].contains(need));
        let columns = |range: std::ops::Range<usize>| both.slice(s![.., range]).as_standard_layout().into_owned();
        Ok(Outputs {
            logits: columns(0..families),
            embedding: Some(columns(families..families + width)),
            inputs: probed.then_some(scaled),
            head: Some(self.head.clone()),
            probe: Some(self.frozen.clone()),
            ..Outputs::default()
        })
    }

    fn save(&self) -> Result<Archive> {
        Archive::default()
            .with_bytes("weights.safetensors", to_safetensors(&self.frozen.weights)?)
            .with("encoder", &self.encoder)?
            .with("families", &self.head.bias.len())
    }

    fn exhibits(&self) -> Exhibits {
        self.exhibits.clone()
    }
}

impl Frozen {
    /// Applies `work`, from `[BLOCK, input width]` to `[BLOCK, width]`, to all of `inputs`.
    fn in_blocks(
        &self,
        inputs: ArrayView2<f32>,
        width: usize,
        work: impl Fn(&Net, Tensor) -> Tensor + Sync,
    ) -> Result<Array2<f32>> {
        let mut results = Array2::zeros((inputs.nrows(), width));
        let blocks: Vec<_> =
            inputs.axis_chunks_iter(Axis(0), BLOCK).zip(results.axis_chunks_iter_mut(Axis(0), BLOCK)).collect();
        blocks.into_par_iter().for_each(|(rows, mut results)| {
            device::prepare_thread();
            let block =
                to_tensor(rows).constant_pad_nd([0, 0, 0, (BLOCK - rows.nrows()) as i64]).to_device(self.device);
            results.assign(&to_array(&work(&self.net, block)).slice(s![..rows.nrows(), ..]));
        });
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
