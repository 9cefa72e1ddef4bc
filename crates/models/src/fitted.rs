//! A trained network with what makes its rows: the model that `neural` returns, saves and loads.

use std::sync::Arc;

use kinless_core::record::Diagnostics;
use kinless_core::{Archive, Head, Inputs, Model, Need, Outputs, Result};
use kinless_encode::{Encoder, Viewer};
use ndarray::{Array2, s};

use crate::Network;
use crate::arrays::{to_array, to_vec};
use crate::device::Placement;
use crate::frozen::Frozen;
use crate::weights::{Named, to_safetensors};

/// The most values that are read from files at once.
const CHUNK_VALUES: usize = 1 << 24;

/// What makes the network's rows.
#[expect(clippy::large_enum_variant, reason = "a model has one")]
pub(crate) enum RowMaker {
    Encoder(Encoder),
    Viewer(Viewer),
}

pub(crate) struct Fitted {
    maker: RowMaker,
    frozen: Arc<Frozen>,
    head: Arc<Head>,
    diagnostics: Diagnostics,
}

impl Fitted {
    /// The calling thread must have entered the device.
    pub(crate) fn new(
        network: &dyn Network,
        maker: RowMaker,
        families: usize,
        saved: &Named,
        placement: Placement,
    ) -> Result<Self> {
        let width = match &maker {
            RowMaker::Encoder(encoder) => encoder.width(),
            RowMaker::Viewer(viewer) => viewer.view.width(),
        };
        let frozen = Arc::new(Frozen::new(network, (width, families), saved, placement)?);
        let head = Head { weight: to_array(&frozen.net.head.weight), bias: to_vec(&frozen.net.head.bias).into() };
        Ok(Self { maker, frozen, head: Arc::new(head), diagnostics: Diagnostics::default() })
    }

    pub(crate) fn with_diagnostics(self, diagnostics: Diagnostics) -> Self {
        Self { diagnostics, ..self }
    }

    /// The logits and the embedding, with few rows in memory at a time.
    fn score_files(&self, viewer: &Viewer, inputs: &Inputs) -> Result<[Array2<f32>; 2]> {
        let viewed = viewer.over(inputs)?;
        let mut all = self.frozen.widths().map(|width| Array2::zeros((inputs.len(), width)));
        for chunk in Vec::from_iter(0..inputs.len()).chunks((CHUNK_VALUES / viewer.view.width()).max(1)) {
            for (all, part) in all.iter_mut().zip(self.frozen.score(viewed.rows(chunk)?.view())?) {
                all.slice_mut(s![chunk[0]..chunk[0] + chunk.len(), ..]).assign(&part);
            }
        }
        Ok(all)
    }
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let probed = needs.iter().any(|need| [Need::Inputs, Need::Probe, Need::Dropout].contains(need));
        let whole = |scaled: Array2<f32>| self.frozen.score(scaled.view()).map(|both| (both, probed.then_some(scaled)));
        let ([logits, embedding], scaled) = match &self.maker {
            RowMaker::Encoder(encoder) => whole(encoder.encode(inputs)?)?,
            RowMaker::Viewer(viewer) if probed => whole(viewer.over(inputs)?.rows(&Vec::from_iter(0..inputs.len()))?)?,
            RowMaker::Viewer(viewer) => (self.score_files(viewer, inputs)?, None),
        };
        Ok(Outputs {
            logits,
            embedding: Some(embedding),
            inputs: scaled,
            head: Some(self.head.clone()),
            probe: Some(self.frozen.clone()),
            ..Outputs::default()
        })
    }

    fn save(&self) -> Result<Archive> {
        let archive = match &self.maker {
            RowMaker::Encoder(encoder) => Archive::default().with("encoder", encoder)?,
            RowMaker::Viewer(_) => Archive::default(),
        };
        archive
            .with_bytes("weights.safetensors", to_safetensors(&self.frozen.weights)?)
            .with("families", &self.head.bias.len())
    }

    fn diagnostics(&self) -> Diagnostics {
        self.diagnostics.clone()
    }
}
