//! What a model says about one sample.

use kinless_core::{Clue, Verdict};
use serde::Serialize;

/// What a model says about one sample.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    /// A file's SHA-256, or a row's id.
    pub id: String,
    /// The best known family, even when the sample is rejected.
    pub predicted: String,
    /// Higher is more novel.
    pub novelty: f64,
    /// Whether it is accepted as a member of that family.
    pub verdict: Verdict,
    /// The classifier's probability of that family, from 0 to 1.
    pub confidence: f64,
    /// The highest novelty that would have been accepted.
    pub threshold: f64,
    /// The share of known samples that are at least as novel. A model that keeps no held-out scores gives none.
    pub p_value: Option<f64>,
    /// Whether the model was trained on this very input. `predicted` is then its label.
    pub trained_on: bool,
    /// Where the sample is, if it is a file.
    pub path: Option<String>,
    /// What was missing or broken in the file.
    pub flags: Vec<String>,
    /// The nearest training samples, nearest first.
    pub nearest: Vec<Neighbour>,
    /// For a rejected sample, the feature groups that most set it apart from `predicted`,
    /// each with its distance as a multiple of that family's own spread.
    pub differs_in: Vec<(String, f32)>,
    /// The reasons for the verdict.
    pub evidence: Vec<Clue>,
    /// For a rejected sample of a grouped [`Inbox`](crate::Inbox), its candidate new family, from 1 by falling size.
    pub candidate: Option<usize>,
    /// Where `novelty`, `threshold`, `p_value` and `verdict` are those of a whole [`Inbox`](crate::Inbox), its own.
    #[serde(flatten)]
    pub alone: Option<Alone>,
}

/// What a sample gets when it is judged by itself.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Alone {
    /// Higher is more novel.
    #[serde(rename = "novelty_alone")]
    pub novelty: f64,
    /// Whether it is accepted.
    #[serde(rename = "verdict_alone")]
    pub verdict: Verdict,
}

impl Finding {
    /// The family, or `None` for a sample of none that the model knows.
    pub fn family(&self) -> Option<&str> {
        (self.verdict == Verdict::Known).then_some(&self.predicted)
    }
}

/// A training sample near a new one.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Neighbour {
    /// Its id.
    pub id: String,
    /// Its file's name, without the folder.
    pub file: Option<String>,
    /// Its family.
    pub family: String,
    /// The distance between the two, from 0 to 2.
    pub distance: f64,
}

impl Neighbour {
    /// Its file's name, or else its id.
    pub fn name(&self) -> &str {
        self.file.as_ref().unwrap_or(&self.id)
    }
}
