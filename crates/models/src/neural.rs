//! The `neural` classifier: any network under any objective.

use kinless_core::record::Diagnostics;
use kinless_core::{
    Archive, Build, Choice, Classifier, Component, Context, Error, Inputs, Model, Need, Part, Reads, Registry, Result,
    Training, ensure,
};
use kinless_encode::{Encoding, FileView, Sample, Viewer};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::arrays::upload;
use crate::device::{self, Placement, Precision};
use crate::fitted::{Fitted, RowMaker};
use crate::objectives::check_positive;
use crate::supply::Supply;
use crate::trainer::{self, Task};
use crate::weights::{Named, from_safetensors};
use crate::{Network, Noise, Objective, pictures, pretrained};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Neural {
    /// The architecture.
    network: Choice,
    /// The loss.
    objective: Choice,
    /// How inputs become scaled vectors.
    encoding: Encoding,
    /// The view of the data to read, such as `pe622` or `opcodes`; or one that is made of each file as it streams from
    /// disk, in place of `encoding`. The default is the first that suits.
    view: Option<Choice>,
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
            view: None,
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
        Ok(Box::new(self.recipe(registry)?))
    }
}

impl Neural {
    pub(crate) fn of(network: Choice, objective: Choice) -> Self {
        Self { network, objective, ..Self::default() }
    }

    pub(crate) fn recipe(&mut self, registry: &Registry) -> Result<Recipe> {
        let network: Part<dyn Network> = registry.build(&mut self.network).map_err(|error| error.under("network"))?;
        let objective: Part<dyn Objective> =
            registry.build(&mut self.objective).map_err(|error| error.under("objective"))?;
        self.view = self.view.take().or(network.view().map(Choice::from));
        let is_stored = |name: &&str| registry.names::<dyn FileView>().all(|streamed| streamed != *name);
        let stored = self.view.as_ref().and_then(|view| view.0.as_str()).filter(is_stored).map(String::from);
        let view = self
            .view
            .as_mut()
            .filter(|_| stored.is_none())
            .map(|view| registry.build::<dyn FileView>(view))
            .transpose();
        let view = view.map_err(|error| error.under("view"))?;
        let coded = view.as_ref().filter(|view| view.is_coded()).map(|view| view.name);
        let readable = network.view().map_or("one of plain numbers".into(), |name| format!("`{name}`"));
        ensure(coded == network.view(), "view", format!("{readable} for the network `{}`", network.name))?;
        let rule = format!("one that makes no input rows, since `{}` reads symbols", network.name);
        ensure(coded.is_none() || !objective.makes_rows(), "objective", rule)?;
        Ok(Recipe { settings: self.clone(), network, objective, stored, view })
    }
}

/// Checked settings.
pub(crate) struct Recipe {
    pub(crate) settings: Neural,
    pub(crate) network: Part<dyn Network>,
    pub(crate) objective: Part<dyn Objective>,
    /// The name of the view that `encoding` reads.
    stored: Option<String>,
    view: Option<Part<dyn FileView>>,
}

impl Classifier for Recipe {
    fn reads(&self) -> Option<Reads> {
        Some(match &self.view {
            Some(view) => Sample::reads(view.reads_opcodes()),
            None => Reads { view: self.stored.clone(), kinds: Encoding::KINDS },
        })
    }

    fn accepts(&self, outliers: bool) -> Result<()> {
        if self.objective.needs_outliers() && !outliers {
            let message = format!("{} trains on outlier families; set `outliers` under [split]", self.objective.name);
            return Err(Error::settings(message).under("objective"));
        }
        if let Some(file) = self.network.pretrained() {
            pretrained::check(file).map_err(|why| Error::settings(why).under("pretrained").under("network"))?;
        }
        Ok(())
    }

    fn uses_gpu(&self) -> bool {
        true
    }

    fn offers(&self) -> Vec<Need> {
        if self.network.view().is_some() {
            return vec![Need::Embedding, Need::Head];
        }
        let dropout = self.network.has_dropout().then_some(Need::Dropout);
        [Need::Inputs, Need::Embedding, Need::Head, Need::Probe].into_iter().chain(dropout).collect()
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        match &self.view {
            Some(view) => Sample::fingerprints(inputs, |sample| view.fingerprint(sample)),
            None => self.settings.encoding.fingerprints(inputs),
        }
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        self.accepts(training.outliers.is_some())?;
        let (train, outliers) = (&training.train.inputs, training.outliers.filter(|_| self.objective.needs_outliers()));
        let placement = self.settings.precision.on(device::of(training.context));
        let _entered = device::enter(placement.device)?;
        let ((weights, diagnostics), maker) = if let Some(view) = &self.view {
            let viewer = Viewer::keeping(view.clone(), &Vec::from_iter([train].into_iter().chain(outliers)))?;
            // bf16 would round an index.
            let kind = if view.is_coded() { tch::Kind::Float } else { placement.kind };
            let supply = |inputs| {
                let viewed = viewer.over(inputs)?;
                let shape = viewed.shape();
                Supply::of_files(Box::new(move |picked| viewed.rows(picked)), shape, Placement { kind, ..placement })
            };
            let trained = self.train(supply(train)?, outliers.map(supply).transpose()?, placement, training)?;
            (trained, RowMaker::Viewer(viewer))
        } else {
            let (encoder, rows) = self.settings.encoding.fit(train)?;
            let supply = |rows: Array2<f32>| Supply::Resident(upload(rows.view(), placement.kind, placement.device));
            let outliers = outliers.map(|outliers| encoder.encode(outliers).map(supply)).transpose()?;
            (self.train(supply(rows), outliers, placement, training)?, RowMaker::Encoder(encoder))
        };
        let fitted = Fitted::new(&*self.network, maker, training.families.len(), &weights, placement)?;
        Ok(Box::new(fitted.with_diagnostics(diagnostics)))
    }

    fn load(&self, archive: &Archive, context: &dyn Context) -> Result<Box<dyn Model>> {
        let maker = match &self.view {
            Some(view) => RowMaker::Viewer(Viewer::keeping(view.clone(), &[])?),
            None => RowMaker::Encoder(archive.get("encoder")?),
        };
        let weights = from_safetensors(archive.bytes("weights.safetensors")?)?;
        let placement = Precision::F32.on(device::of(context));
        let _entered = device::enter(placement.device)?;
        Ok(Box::new(Fitted::new(&*self.network, maker, archive.get("families")?, &weights, placement)?))
    }
}

impl Recipe {
    fn train(
        &self,
        inputs: Supply,
        outliers: Option<Supply>,
        placement: Placement,
        training: Training,
    ) -> Result<(Named, Diagnostics)> {
        let Training { seed, context, train, families, .. } = training;
        let (inputs, outliers, labels) = (&inputs, outliers.as_ref(), &train.labels);
        let task = Task { inputs, outliers, labels, families: families.len(), placement, seed, context };
        let (sample, stride) = inputs.sample()?;
        let learner = trainer::train(self, &task, &sample)?;
        let pictures = || {
            let synthetic =
                learner.loss.synthesise(pictures::COUNT as i64, &mut Noise::new(seed.with("pictures"), placement));
            pictures::of(&learner.net, (&sample, stride), synthetic, training)
        };
        let (real, synthetic) = if self.network.reads_images() { tch::no_grad(pictures) } else { Default::default() };
        Ok((learner.optimisers[0].weights(), Diagnostics { curves: learner.curves, real, synthetic }))
    }
}
