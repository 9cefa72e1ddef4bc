//! What a fitted classifier says about some rows. Detectors see nothing else.

use std::fmt::{self, Display};
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use crate::{Error, Family, Nearest, Result, Seed};

/// A classifier's view of some rows. A row's values never depend on the other rows.
#[derive(Clone, Default)]
pub struct Outputs {
    /// `[rows, families]`, finite. Their softmax is the class probabilities; a classifier that votes gives log shares.
    pub logits: Array2<f32>,
    /// `[rows, width]`: the inputs after scaling.
    pub inputs: Option<Array2<f32>>,
    /// `[rows, width]`: the activations that feed the head.
    pub embedding: Option<Array2<f32>>,
    /// `[rows, trees]`: the leaf that each tree sends the row to, numbered from 0 within its tree.
    pub leaves: Option<Array2<u32>>,
    /// By row: how far it is from the training rows that a forest sorts with it.
    pub distances: Option<Vec<Distances>>,
    /// The last layer.
    pub head: Option<Arc<Head>>,
    /// The live network.
    pub probe: Option<Arc<dyn Probe>>,
    /// An ensemble's members, in order. An optional one whose view the data lacks has no families.
    pub members: Vec<Outputs>,
}

/// How far a sample is from its neighbours: the training rows that share the most of a forest's leaves with it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Distances {
    /// To the nearest of them, with both scaled to length 1: from 0 to 2.
    pub nearest: f32,
    /// The root of the sum, over the columns, of the gap to the closest of their values.
    pub patchwork: f32,
    /// The nearest few of them, as [`Model::nearest`](crate::Model::nearest) lists them, which spares a second search.
    pub closest: Nearest,
}

/// A linear last layer: `logits = embedding · weightᵀ + bias`.
#[derive(Debug, Clone)]
pub struct Head {
    /// `[families, width]`.
    pub weight: Array2<f32>,
    /// `[families]`.
    pub bias: Array1<f32>,
}

/// A network that a detector can call again. `inputs` are scaled, like [`Outputs::inputs`].
pub trait Probe: Send + Sync {
    /// `[rows, families]`. With a seed, dropout is on, and every row gets the masks that the seed picks.
    fn logits(&self, inputs: ArrayView2<f32>, dropout: Option<Seed>) -> Result<Array2<f32>>;

    /// `[rows, width]`: the gradient, by input, of `-log max softmax(logits / temperature)`.
    fn gradient(&self, inputs: ArrayView2<f32>, temperature: f64) -> Result<Array2<f32>>;
}

/// Something in [`Outputs`] beyond the logits, which a detector may need and a classifier may offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Need {
    Inputs,
    Embedding,
    Leaves,
    Head,
    Probe,
    /// A probe whose network has dropout.
    Dropout,
    Distances,
}

impl Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Inputs => "scaled inputs",
            Self::Embedding => "an embedding",
            Self::Leaves => "a forest's leaves",
            Self::Head => "a linear head",
            Self::Probe => "a live network",
            Self::Dropout => "a network with dropout",
            Self::Distances => "a forest with `neighbours`",
        })
    }
}

fn needed<T>(part: Option<T>, need: Need) -> Result<T> {
    part.ok_or_else(|| Error::failed(format!("the detector uses {need}, which it must list in `needs`")))
}

impl Outputs {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.logits.nrows()
    }

    /// The number of known families.
    pub fn families(&self) -> usize {
        self.logits.ncols()
    }

    /// Whether these stand for an optional member that was not trained.
    pub fn is_absent(&self) -> bool {
        self.families() == 0
    }

    /// Each row's best known family. A tie goes to the first.
    pub fn predicted(&self) -> Vec<Family> {
        self.logits.rows().into_iter().map(|row| argmax(row) as Family).collect()
    }

    /// Each row's best known family, or `None` where the classifier abstains by giving every family the same logit.
    pub fn answers(&self) -> Vec<Option<Family>> {
        let answer = |row: ArrayView1<f32>| row.iter().any(|&logit| logit != row[0]).then(|| argmax(row) as Family);
        self.logits.rows().into_iter().map(answer).collect()
    }

    /// The scaled inputs, for a detector that lists [`Need::Inputs`].
    pub fn inputs(&self) -> Result<ArrayView2<'_, f32>> {
        needed(self.inputs.as_ref().map(|all| all.view()), Need::Inputs)
    }

    /// The embedding, for a detector that lists [`Need::Embedding`].
    pub fn embedding(&self) -> Result<ArrayView2<'_, f32>> {
        needed(self.embedding.as_ref().map(|all| all.view()), Need::Embedding)
    }

    /// The leaves, for a detector that lists [`Need::Leaves`].
    pub fn leaves(&self) -> Result<ArrayView2<'_, u32>> {
        needed(self.leaves.as_ref().map(|all| all.view()), Need::Leaves)
    }

    /// The distances, for a detector that lists [`Need::Distances`].
    pub fn distances(&self) -> Result<&[Distances]> {
        needed(self.distances.as_deref(), Need::Distances)
    }

    /// The head, for a detector that lists [`Need::Head`].
    pub fn head(&self) -> Result<&Head> {
        needed(self.head.as_deref(), Need::Head)
    }

    /// The probe, for a detector that lists [`Need::Probe`].
    pub fn probe(&self) -> Result<&dyn Probe> {
        needed(self.probe.as_deref(), Need::Probe)
    }

    /// A copy of the given rows, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            logits: self.logits.select(Axis(0), rows),
            inputs: self.inputs.as_ref().map(|all| all.select(Axis(0), rows)),
            embedding: self.embedding.as_ref().map(|all| all.select(Axis(0), rows)),
            leaves: self.leaves.as_ref().map(|all| all.select(Axis(0), rows)),
            distances: self.distances.as_ref().map(|all| rows.iter().map(|&row| all[row].clone()).collect()),
            head: self.head.clone(),
            probe: self.probe.clone(),
            members: self.members.iter().map(|member| member.select(rows)).collect(),
        }
    }
}

/// The index of the largest value; the first, in a tie.
pub fn argmax<T: PartialOrd + Copy>(values: ArrayView1<T>) -> usize {
    (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

/// The logit of a share of the votes. It is finite for a family that got none.
pub fn log_share(share: f64) -> f32 {
    (share + 1e-6).ln() as f32
}

/// `ln Σ exp(value)`, without overflow.
pub fn log_sum_exp(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = values.clone().fold(f64::NEG_INFINITY, f64::max);
    if top.is_infinite() { top } else { top + values.map(|value| (value - top).exp()).sum::<f64>().ln() }
}

/// The probabilities of one row of logits, in f64.
pub fn softmax(logits: ArrayView1<f32>) -> Array1<f64> {
    let top = f64::from(logits.fold(f32::NEG_INFINITY, |top, &logit| top.max(logit)));
    let odds = logits.mapv(|logit| (f64::from(logit) - top).exp());
    let total: f64 = odds.iter().sum();
    odds / total
}
