//! The `neural` classifier: any network under any objective.

use kinless_core::{
    Archive, Build, Choice, Classifier, Component, Error, InputKind, Inputs, Model, Need, Part, Registry, Result,
    Session, Training, ensure,
};
use kinless_encode::{Encoder, Encoding};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::device::{self, Precision};
use crate::fitted::Fitted;
use crate::objectives::check_positive;
use crate::trainer::{self, Rows};
use crate::weights::from_safetensors;
use crate::{Network, Objective};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Neural {
    /// The architecture.
    network: Choice,
    /// The loss.
    objective: Choice,
    /// How inputs become scaled vectors.
    encoding: Encoding,
    /// Passes over the training rows.
    pub(crate) epochs: usize,
    /// Rows per step.
    pub(crate) batch: usize,
    /// The fewest steps in an epoch; a small dataset is passed over again to fill them.
    pub(crate) min_steps: usize,
    /// AdamW's first learning rate. It falls to 0 along a cosine.
    pub(crate) rate: f64,
    /// AdamW's weight decay.
    pub(crate) weight_decay: f64,
    /// The number format of the training's matrix products: `auto`, `f32` or `bf16`.
    pub(crate) precision: Precision,
}

impl Default for Neural {
    fn default() -> Self {
        Self {
            network: "mlp".into(),
            objective: "cross-entropy".into(),
            encoding: Encoding::default(),
            epochs: 30,
            batch: 128,
            min_steps: 24,
            rate: 1e-3,
            weight_decay: 0.01,
            precision: Precision::Auto,
        }
    }
}

impl Component for Neural {
    const NAME: &str = "neural";
    const SUMMARY: &str = "A network trained under an objective";

    fn check(&self) -> Result<()> {
        self.encoding.check().map_err(|error| error.under("encoding"))?;
        ensure((1..=1_000_000).contains(&self.epochs), "epochs", "from 1 to 1,000,000")?;
        ensure((2..=65_536).contains(&self.batch), "batch", "from 2 to 65,536")?;
        ensure(self.min_steps <= 10_000, "min_steps", "at most 10,000")?;
        check_positive("rate", self.rate)?;
        ensure((0.0..=100.0).contains(&self.weight_decay), "weight_decay", "from 0 to 100")
    }
}

impl Build<dyn Classifier> for Neural {
    fn build(&mut self, registry: &Registry) -> Result<Box<dyn Classifier>> {
        let network = registry.build(&mut self.network).map_err(|error| error.under("network"))?;
        let objective = registry.build(&mut self.objective).map_err(|error| error.under("objective"))?;
        Ok(Box::new(Recipe { settings: self.clone(), network, objective }))
    }
}

/// Checked settings.
pub(crate) struct Recipe {
    pub(crate) settings: Neural,
    pub(crate) network: Part<dyn Network>,
    pub(crate) objective: Part<dyn Objective>,
}

impl Classifier for Recipe {
    fn accepts(&self, kind: InputKind, outliers: bool) -> Result<()> {
        if self.objective.needs_outliers() && !outliers {
            let message = format!("{} trains on outlier families; set `outliers` under [split]", self.objective.name);
            return Err(Error::settings(message).under("objective"));
        }
        self.settings.encoding.accepts(kind)
    }

    fn offers(&self) -> Vec<Need> {
        let dropout = self.network.has_dropout().then_some(Need::Dropout);
        [Need::Inputs, Need::Embedding, Need::Head, Need::Probe].into_iter().chain(dropout).collect()
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        self.settings.encoding.fingerprints(inputs)
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        self.accepts(training.train.inputs.kind(), training.outliers.is_some())?;
        let (encoder, inputs) = self.settings.encoding.fit(&training.train.inputs)?;
        let outliers = training.outliers.filter(|_| self.objective.needs_outliers());
        let outliers = outliers.map(|outliers| encoder.encode(outliers)).transpose()?;
        let trained = trainer::train(self, Rows { inputs, outliers }, training)?;
        let device = device::of(training.session);
        let fitted = Fitted::new(&*self.network, encoder, training.families.len(), &trained.weights, device)?;
        Ok(Box::new(fitted.exhibiting(trained.exhibits)))
    }

    fn load(&self, archive: &Archive, session: &dyn Session) -> Result<Box<dyn Model>> {
        let encoder: Encoder = archive.get("encoder")?;
        let weights = from_safetensors(archive.bytes("weights.safetensors")?)?;
        Ok(Box::new(Fitted::new(&*self.network, encoder, archive.get("families")?, &weights, device::of(session))?))
    }
}
