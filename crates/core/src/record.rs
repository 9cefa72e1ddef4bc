//! What a finished run knows about itself. The runner writes it; reports read it.

use std::fmt;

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
    /// The families that methods may train on as examples of "not known".
    #[serde(default)]
    pub outliers: Vec<String>,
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
    /// Whether another tool made its predictions, so that nothing is known of its cost.
    #[serde(default)]
    pub imported: bool,
    /// Loss curves and pictures. Run folders of format 1 have them under the other key.
    #[serde(alias = "exhibits")]
    pub diagnostics: Diagnostics,
    /// A sample of the scored rows on a plane. Empty where the run has none for this draw.
    pub map: Vec<MapPoint>,
    /// The main detector first. Those that judged an inbox [together](Detection::together) come last.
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
    /// The most megabytes that the process held on the trial's GPU while it ran.
    #[serde(default)]
    pub gpu_peak_mb: Option<f64>,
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
    /// The inbox, if its rows were judged as a whole and not one at a time. `predictions` then holds that inbox's rows.
    /// Such a result is compared with the main detector's on the same ids, and never ranked among single-row results.
    #[serde(default)]
    pub together: Option<InboxMix>,
    /// Stored apart, in the predictions file.
    #[serde(skip)]
    pub predictions: Predictions,
}

impl Detection {
    /// Its name wherever it is shown, such as `knn` or `adadetect (together: 10% unknown)`.
    pub fn label(&self) -> String {
        self.together.map_or(self.detector.clone(), |mix| mix.mark(&self.detector))
    }
}

/// Which of a draw's test and unknown rows make up an inbox.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct InboxMix {
    /// The share of its rows that are unknown, from 0 to 1. `None` is the share that the draw gives.
    pub unknown_share: Option<f64>,
    /// The most samples of each new family. `None` is no limit.
    pub per_family: Option<usize>,
}

impl InboxMix {
    /// Every test and unknown row.
    pub const WHOLE: Self = Self { unknown_share: None, per_family: None };

    /// The name of a `detector` that judged this inbox together.
    pub fn mark(self, detector: &str) -> String {
        if self == Self::WHOLE { format!("{detector} (together)") } else { format!("{detector} (together: {self})") }
    }
}

impl fmt::Display for InboxMix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // In single precision, 0.07 is 7% and not 7.000000000000001%.
        match (self.unknown_share.map(|share| (100.0 * share) as f32), self.per_family) {
            (None, None) => f.write_str("all rows"),
            (Some(share), None) => write!(f, "{share}% unknown"),
            (None, Some(samples)) => write!(f, "{samples} per new family"),
            (Some(share), Some(samples)) => write!(f, "{share}% unknown, {samples} per new family"),
        }
    }
}

/// A classifier's loss curves, and pictures of what it was trained on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Diagnostics {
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
