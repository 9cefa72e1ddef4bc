//! Where a distance is measured.

use kinless_core::{Need, Outputs, Result};
use ndarray::ArrayView2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The vectors that a distance detector reads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Space {
    /// A network's last hidden layer.
    #[default]
    Embedding,
    /// The scaled inputs.
    Inputs,
}

impl Space {
    /// For [`Detector::needs`](kinless_core::Detector::needs).
    pub fn needs(self) -> Vec<Need> {
        vec![match self {
            Self::Embedding => Need::Embedding,
            Self::Inputs => Need::Inputs,
        }]
    }

    /// `[rows, width]`.
    pub fn of(self, outputs: &Outputs) -> Result<ArrayView2<'_, f32>> {
        match self {
            Self::Embedding => outputs.embedding(),
            Self::Inputs => outputs.inputs(),
        }
    }
}
