//! One assignment of rows to roles, shared by every method so that comparisons are paired.

use serde::{Deserialize, Serialize};

/// What a row is used for in a draw.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Known family; classifiers and detectors are fitted on it.
    Train,
    /// Known family; thresholds are calibrated on it.
    Validation,
    /// Known family; only scored.
    Test,
    /// A family that no method has seen; only scored.
    Unknown,
    /// A family that a method may train on as an example of "not known".
    Outlier,
}

impl Role {
    /// Every role, in the order above.
    pub const ALL: [Self; 5] = [Self::Train, Self::Validation, Self::Test, Self::Unknown, Self::Outlier];

    /// Its spelling in split files and predictions.
    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Validation => "validation",
            Self::Test => "test",
            Self::Unknown => "unknown",
            Self::Outlier => "outlier",
        }
    }
}

/// A role for each row of a dataset.
///
/// The known families are those with a training row; there are at least two.
/// Validation and test rows belong to known families, and unknown and outlier rows do not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Draw {
    /// Such as `draw0`.
    pub name: String,
    /// `None` leaves the row out.
    pub roles: Vec<Option<Role>>,
}

impl Draw {
    /// The rows that have one of `roles`, in dataset order.
    pub fn rows(&self, roles: &[Role]) -> Vec<usize> {
        (0..self.roles.len()).filter(|&row| self.roles[row].is_some_and(|role| roles.contains(&role))).collect()
    }
}
