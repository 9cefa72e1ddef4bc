//! What one method and detector said about the test and unknown rows of one draw.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Family;

/// Whether a sample was accepted as a member of its best known family.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Verdict {
    Known,
    Unknown,
}

impl Verdict {
    /// Its spelling in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Known => "known",
            Self::Unknown => "unknown",
        }
    }
}

/// A scored sample's true family, as an index into [`Predictions::families`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Truth {
    /// The role `test`.
    Known(Family),
    /// The role `unknown`.
    Unknown(Family),
}

/// One entry per scored sample in each list. Detectors on the same classifier share all but the last two.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Predictions {
    /// The names of every family that `truth` or `predicted` refers to, known or not.
    pub families: Arc<[String]>,
    /// The samples.
    pub ids: Arc<[String]>,
    /// What each really is.
    pub truth: Arc<[Truth]>,
    /// The best known family, even when rejected.
    pub predicted: Arc<[Family]>,
    /// Finite; higher is more novel.
    pub novelty: Vec<f64>,
    /// The outcome at the calibrated threshold.
    pub verdicts: Vec<Verdict>,
}

impl Predictions {
    /// Some of the rows, in the order given.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            families: self.families.clone(),
            ids: rows.iter().map(|&row| self.ids[row].clone()).collect(),
            truth: rows.iter().map(|&row| self.truth[row]).collect(),
            predicted: rows.iter().map(|&row| self.predicted[row]).collect(),
            novelty: rows.iter().map(|&row| self.novelty[row]).collect(),
            verdicts: rows.iter().map(|&row| self.verdicts[row]).collect(),
        }
    }

    /// The rows of the samples `ids`, in that order. `None` if one of them was not scored.
    pub fn of_samples(&self, ids: &[String]) -> Option<Self> {
        let rows: HashMap<&String, usize> = self.ids.iter().zip(0..).collect();
        Some(self.select(&ids.iter().map(|id| rows.get(id).copied()).collect::<Option<Vec<_>>>()?))
    }
}
