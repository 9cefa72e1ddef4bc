//! What to expect of a model, from known rows that were held out and families that were hidden.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};

use kinless_core::{Calibration, Family, Rehearsal, Threshold, ThresholdRule, Verdict};
use kinless_detect::Acceptance;
use kinless_eval::{Estimate, Summary, wilson};
use serde::{Deserialize, Serialize};

use crate::KnownRows;
use crate::fitting::Held;

/// What to expect on samples like the training ones.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// The number of distinct rows that were held out.
    pub held_out: usize,
    /// Known samples that are named rightly, accepted or not.
    pub accuracy: Percent,
    /// Known samples that are accepted.
    pub accepted: Percent,
    /// The samples of a new family that are rejected, as a mean over families. It takes [rehearsals](crate::Recogniser::rehearse).
    pub caught: Option<Percent>,
}

/// A percentage with its 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Percent {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl From<Estimate> for Percent {
    fn from(Estimate { value, interval }: Estimate) -> Self {
        let (low, high) = interval.unwrap_or((0.0, 100.0));
        Self { value, low: low.max(0.0), high: high.min(100.0) }
    }
}

impl Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:5.1}% ({:.1} to {:.1})", self.value, self.low, self.high)
    }
}

impl Expectation {
    /// Copies count once. `None` if no row was held out.
    pub(super) fn of(known: &KnownRows, held: &Held, threshold: &Threshold) -> Option<Self> {
        let (hashes, mut seen) = (known.samples.inputs.select(&held.rows).fingerprints(), HashSet::new());
        let distinct: Vec<usize> = (0..hashes.len()).filter(|&at| seen.insert(hashes[at])).collect();
        let share = |holds: &dyn Fn(usize) -> bool| {
            wilson(distinct.iter().filter(|&&at| holds(at)).count(), distinct.len()).map(Percent::from)
        };
        Some(Self {
            held_out: distinct.len(),
            accuracy: share(&|at| held.predicted[at] == known.labels[held.rows[at]])?,
            accepted: share(&|at| threshold.verdict(held.novelty[at], held.predicted[at]) == Verdict::Known)?,
            caught: None,
        })
    }
}

/// The mean over hidden families of the share of each that a threshold for `accept` rejects.
///
/// The next new family is as easy or hard as one of these, so the interval is over families and not over samples.
pub(super) fn caught(rehearsals: &[Rehearsal], accept: f64) -> Option<Percent> {
    let mut by_family: BTreeMap<Family, (f64, f64)> = BTreeMap::new();
    for Rehearsal { known, hidden, hidden_labels, .. } in rehearsals {
        let calibration = Calibration { families: 0, novelty: known, predicted: &[], labels: &[] };
        let Ok(threshold) = Acceptance { accept, per_family: false }.calibrate(&[], calibration) else { continue };
        for (&family, &novelty) in hidden_labels.iter().zip(hidden) {
            let (rejected, all) = by_family.entry(family).or_default();
            (*rejected, *all) = (*rejected + f64::from(novelty > threshold.global), *all + 1.0);
        }
    }
    let shares: Vec<f64> = by_family.values().map(|(rejected, all)| 100.0 * rejected / all).collect();
    let Percent { value, low, high } = Summary::of(&shares)?.estimate().into();
    // Families that all agree give Student's interval no width, yet three of them say little about the fourth.
    let unseen = 1.0 / (shares.len() + 1) as f64;
    Some(Percent { value, low: low.min(value * (1.0 - unseen)), high: high.max(value + (100.0 - value) * unseen) })
}

#[test]
fn every_hidden_family_counts_the_same() {
    let known = Vec::from_iter((1..=19).map(f64::from));
    let rehearsal = |hidden: Vec<f64>, family| Rehearsal {
        hidden_labels: vec![family; hidden.len()],
        known: known.clone(),
        correct: vec![true; 19],
        hidden,
    };
    let found = caught(&[rehearsal(vec![20.0; 98], 0), rehearsal(vec![19.0, 20.0], 1)], 0.95).unwrap();
    assert_eq!(found, Percent { value: 75.0, low: 0.0, high: 100.0 });
    let found = caught(&[0, 1, 2].map(|family| rehearsal(vec![20.0], family)), 0.95).unwrap();
    assert_eq!(found, Percent { value: 100.0, low: 75.0, high: 100.0 });
}
