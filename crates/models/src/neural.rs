//! The `neural` classifier: any network under any objective.

use kinless_core::{
    Archive, Build, Choice, Classifier, Component, Context, Error, Inputs, Model, Need, Part, Reads, Registry, Result,
    Training, ensure,
};
use kinless_encode::{Encoding, FileView, Sample, Viewer};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::arrays::to_tensor;
use crate::device::{self, Precision};
use crate::fitted::{Fitted, Reader};
use crate::objectives::check_positive;
use crate::source::Source;
use crate::weights::from_safetensors;
use crate::{Network, Objective, pretrained, trainer};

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
        Ok(Box::new(Recipe { settings: self.clone(), network, objective, stored, view }))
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
        let device = device::of(training.context);
        let kind = self.settings.precision.on(device);
        let (trained, reader) = if let Some(view) = &self.view {
            let viewer = Viewer::keeping(view.clone(), &Vec::from_iter([train].into_iter().chain(outliers)))?;
            // bf16 would round an index.
            let kind = if view.is_coded() { tch::Kind::Float } else { kind };
            let stream = |inputs| viewer.over(inputs).map(|viewed| Source::Streamed { viewed, kind, device });
            (trainer::train(self, stream(train)?, outliers.map(stream).transpose()?, training)?, Reader::Viewer(viewer))
        } else {
            let (encoder, rows) = self.settings.encoding.fit(train)?;
            let upload = |rows: Array2<f32>| Source::Resident(to_tensor(rows.view()).to_kind(kind).to_device(device));
            let outliers = outliers.map(|outliers| encoder.encode(outliers).map(upload)).transpose()?;
            (trainer::train(self, upload(rows), outliers, training)?, Reader::Encoder(encoder))
        };
        let fitted = Fitted::new(&*self.network, reader, training.families.len(), &trained.weights, device)?;
        Ok(Box::new(fitted.with_diagnostics(trained.diagnostics)))
    }

    fn load(&self, archive: &Archive, context: &dyn Context) -> Result<Box<dyn Model>> {
        let reader = match &self.view {
            Some(view) => Reader::Viewer(Viewer::keeping(view.clone(), &[])?),
            None => Reader::Encoder(archive.get("encoder")?),
        };
        let weights = from_safetensors(archive.bytes("weights.safetensors")?)?;
        Ok(Box::new(Fitted::new(&*self.network, reader, archive.get("families")?, &weights, device::of(context))?))
    }
}
