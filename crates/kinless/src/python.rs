//! The settings of `kind = "python"`. Only the wheel has an interpreter, so any other program refuses them.

use std::path::PathBuf;

use kinless_core::{AnyDetector, Classifier, Component, Error, Registry, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Table;

/// A user's classifier.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PythonClassifier {
    /// A class with `fit` and `predict_proba`, or a PyTorch module: `package:Name` or `file.py:Name`.
    pub object: String,
    /// The keyword arguments that it is made with.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub options: Table,
    /// Where the object's file or module is looked for. An experiment sets this to its own folder.
    pub directory: PathBuf,
    /// The view of the data to read, such as `pe622` or `opcodes`. The default is the first that suits.
    pub view: Option<String>,
    /// How inputs become vectors. `scaling` is `standard` for a PyTorch module, and `none` for any other object.
    #[schemars(with = "kinless_encode::Encoding")]
    pub encoding: Table,
    /// A PyTorch module's passes over the training rows, 30 unless given.
    pub epochs: Option<usize>,
    /// A PyTorch module's rows per step, 128 unless given.
    pub batch: Option<usize>,
    /// AdamW's first learning rate for a PyTorch module, 0.001 unless given. It falls to 0 along a cosine.
    pub rate: Option<f64>,
    /// AdamW's weight decay for a PyTorch module, 0.01 unless given.
    pub weight_decay: Option<f64>,
}

impl Default for PythonClassifier {
    fn default() -> Self {
        Self {
            object: String::new(),
            options: Table::new(),
            directory: ".".into(),
            view: None,
            encoding: Table::new(),
            epochs: None,
            batch: None,
            rate: None,
            weight_decay: None,
        }
    }
}

impl Component for PythonClassifier {
    const NAME: &str = "python";
    const SUMMARY: &str = "Your own scikit-learn estimator or PyTorch module; needs the wheel";
    const PATHS: &[&str] = &["directory"];

    fn check(&self) -> Result<()> {
        ensure(!self.object.is_empty(), "object", "given, such as \"lightgbm:LGBMClassifier\"")?;
        ensure(self.epochs.is_none_or(|it| (1..=1_000_000).contains(&it)), "epochs", "from 1 to 1,000,000")?;
        ensure(self.batch.is_none_or(|it| (2..=65_536).contains(&it)), "batch", "from 2 to 65,536")?;
        ensure(self.rate.is_none_or(|it| it > 0.0 && it.is_finite()), "rate", "above 0")?;
        ensure(self.weight_decay.is_none_or(|it| (0.0..=100.0).contains(&it)), "weight_decay", "from 0 to 100")
    }
}

/// A user's detector.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PythonDetector {
    /// A class with `novelty` and perhaps `fit`, or a function: `package:Name` or `file.py:Name`.
    pub object: String,
    /// The keyword arguments that it is made or called with.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub options: Table,
    /// Where the object's file or module is looked for. An experiment sets this to its own folder.
    pub directory: PathBuf,
    /// What it reads beyond the logits: any of `inputs`, `embedding`, `leaves` and `head`.
    /// The default is the object's own `needs`.
    pub needs: Option<Vec<String>>,
}

impl Default for PythonDetector {
    fn default() -> Self {
        Self { object: String::new(), options: Table::new(), directory: ".".into(), needs: None }
    }
}

impl Component for PythonDetector {
    const NAME: &str = "python";
    const SUMMARY: &str = "Your own Python class or function, on the classifier's outputs; needs the wheel";
    const PATHS: &[&str] = &["directory"];

    fn check(&self) -> Result<()> {
        ensure(!self.object.is_empty(), "object", "given, such as \"mine.py:MyScore\"")
    }
}

/// Refuses the settings of a saved model, which may come from a stranger.
pub fn refuse_saved(registry: &Registry) -> Result<()> {
    match registry.builds_saved() {
        true => Err(Error::failed("it names Python code, which a saved model may never run")),
        false => Ok(()),
    }
}

fn refuse<T>(registry: &Registry) -> Result<T> {
    refuse_saved(registry)?;
    let message = "`python` needs the wheel, and this program has no interpreter. \
                   Install kinless with pip, then use that `kinless` command or `python -m kinless`";
    Err(Error::settings(message).under("kind"))
}

/// Lists both in the reference and the schema.
pub(crate) fn register(registry: Registry) -> Registry {
    registry
        .with_maker::<dyn Classifier, PythonClassifier>(|_, registry| refuse(registry))
        .with_maker::<dyn AnyDetector, PythonDetector>(|_, registry| refuse(registry))
}
