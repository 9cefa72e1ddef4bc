//! What a finished run knows about itself. The runner writes it; reports read it.

use serde::{Deserialize, Serialize};

use crate::{Intake, Predictions, Threshold};

/// A whole run.
#[derive(Debug, Clone, Default)]
pub struct Run {
    /// The experiment's name.
    pub name: String,
    /// The resolved experiment, as TOML.
    pub experiment: String,
    /// The data that it read.
    pub data: DataSummary,
    /// Its draws, in order.
    pub draws: Vec<DrawSummary>,
    /// One per draw and method, by draw and then in the experiment's order of methods.
    pub trials: Vec<Trial>,
    /// One message per trial or detector that failed.
    pub failures: Vec<String>,
}

/// What a dataset looked like.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DataSummary {
    /// A hash of the ids, labels and inputs, in hex.
    pub checksum: String,
    /// The input in a few words, such as "622 features (pe622/1)".
    pub input: String,
    /// Rows taken.
    pub rows: usize,
    /// Each family, then the benign group if there is one.
    pub families: Vec<FamilySummary>,
    /// Rows whose input equals an earlier row's.
    pub copies: usize,
    /// Rows whose input also stands under another label.
    pub conflicting: usize,
    /// Rows that were not taken as they stood.
    pub intake: Intake,
}

/// One family of a dataset.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FamilySummary {
    /// Its name.
    pub name: String,
    /// Its rows.
    pub rows: usize,
    /// Its distinct inputs.
    pub distinct: usize,
    /// Its rows whose input also stands under another label.
    pub conflicting: usize,
    /// Its earliest and latest `first_seen`.
    pub seen: Option<(jiff::civil::Date, jiff::civil::Date)>,
}

/// One draw.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DrawSummary {
    /// Such as `draw0`.
    pub name: String,
    /// The swept settings that keep its results apart from other draws', such as `(split.copies=random)`.
    /// It ends the names of its methods.
    #[serde(default)]
    pub condition: String,
    /// A hash of which id has which role, in hex. Draws of two runs are paired when it and the data's checksum match.
    pub checksum: String,
    /// The known families.
    pub known: Vec<String>,
    /// The unknown families.
    pub unknown: Vec<String>,
    /// Rows per role, in the order of [`Role::ALL`](crate::Role::ALL).
    pub rows: [usize; 5],
    /// In a split by time, the periods that are scored apart, earliest first. Otherwise empty.
    #[serde(default)]
    pub windows: Vec<Window>,
}

/// A period of a split by time.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    /// Such as `2014-03`.
    pub name: String,
    /// 0 for the period that was trained on, 1 for the month or year after it, and so on.
    pub step: usize,
    /// Its rows in the draw's predictions.
    pub rows: Vec<usize>,
}

/// One method on one draw: a single training, scored by each of its detectors.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The draw's name.
    pub draw: String,
    /// The method's name.
    pub method: String,
    /// What it cost.
    pub cost: Cost,
    /// The percentage of test rows that have a twin in training, as this method sees them.
    pub twins: Option<f64>,
    /// The percentage of test and unknown rows on which the classifier [abstained](crate::Outputs::answers).
    #[serde(default)]
    pub abstained: f64,
    /// Curves and pictures.
    pub exhibits: Exhibits,
    /// A sample of the scored rows on a plane. Empty where the run has none for this draw.
    pub map: Vec<MapPoint>,
    /// The main detector first.
    pub detections: Vec<Detection>,
}

/// The cost of a trial's classifier.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// Seconds of training.
    pub train_s: f64,
    /// Microseconds per sample from input to outputs.
    pub predict_us: f64,
    /// Megabytes of the saved model.
    pub model_mb: Option<f64>,
    /// Peak resident megabytes of the process while the trial ran.
    pub peak_mb: Option<f64>,
}

/// One detector's result in a trial.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    /// Its name, with whatever tells it from others of its kind in the method, such as `knn(k=1)`.
    pub detector: String,
    /// The calibrated threshold.
    pub threshold: Threshold,
    /// Seconds to fit it and score every row.
    pub detect_s: f64,
    /// Stored apart, in the predictions file.
    #[serde(skip)]
    pub predictions: Predictions,
}

/// What a fitted classifier can show of itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exhibits {
    /// Each loss term's mean, by epoch.
    pub curves: Vec<(String, Vec<f32>)>,
    /// Training rows as the network sees them, captioned with their family.
    pub real: Vec<Picture>,
    /// Generated samples, captioned with the family that they most resemble.
    pub synthetic: Vec<Picture>,
}

/// A square grey image.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// A family name.
    pub caption: String,
    /// Pixels per side.
    pub side: usize,
    /// Row by row.
    pub pixels: Vec<u8>,
}

/// A scored sample in a 2-D map of the embedding.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct MapPoint {
    /// Its row in the trial's predictions.
    pub row: usize,
    /// Its place. Only distances mean anything.
    pub at: [f32; 2],
}
