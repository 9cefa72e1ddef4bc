//! A threshold that aims at the best D_Acc without seeing an unknown sample.
//!
//! The method is fitted anew with some known families hidden, which then stand in for unknown ones. Scores of two
//! trainings are not on one scale, but shares of accepted known samples are. So the rule finds the share that gives
//! the best mean D_Acc over those rehearsals, and accepts that share of the real model's validation rows.
//! The very best share often lies just before a cliff, where a whole family slips in, so the rule takes the middle
//! one of those that come close.

use kinless_core::{Calibration, Component, Error, Rehearsal, Result, Threshold, ThresholdRule};
use kinless_eval::Outcome;
use ndarray::Array1;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Acceptance;

/// The shares tried are the multiples of one over this.
const STEPS: usize = 200;
/// Shares this close to the best D_Acc, in points, count as equally good.
const TOLERANCE: f64 = 0.5;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Balanced {}

impl Component for Balanced {
    const NAME: &str = "balanced";
    const SUMMARY: &str = "Aims at the best D_Acc, by hiding known families in turn; it costs four more trainings";
}

kinless_core::builds_itself!(Balanced as dyn ThresholdRule);

impl ThresholdRule for Balanced {
    fn rehearses(&self) -> bool {
        true
    }

    fn calibrate(&self, rehearsals: &[Rehearsal], calibration: Calibration) -> Result<Threshold> {
        let rule = |step: usize| Acceptance { accept: step as f64 / STEPS as f64, per_family: false };
        let mean = |step| Array1::from_iter(rehearsals.iter().filter_map(|it| d_acc(it, &rule(step)))).mean();
        let means: Option<Vec<f64>> = (1..STEPS).map(mean).collect();
        let means = means.ok_or_else(|| Error::failed("there are too few validation rows to hide families in turn"))?;
        let best = means.iter().copied().fold(0.0, f64::max);
        let good: Vec<usize> = (1..STEPS).filter(|step| means[step - 1] >= best - TOLERANCE).collect();
        rule(good[(good.len() - 1) / 2]).calibrate(&[], calibration)
    }
}

/// The rehearsal's D_Acc under `rule`, in percent. `None` if it lacks known or hidden rows.
fn d_acc(rehearsal: &Rehearsal, rule: &Acceptance) -> Option<f64> {
    let cut_off = rule.global(&rehearsal.known)?;
    Outcome::at(cut_off, &rehearsal.known, &rehearsal.correct, &rehearsal.hidden).d_acc()
}

#[test]
fn the_share_that_did_best_in_rehearsals_carries_over_to_another_scale() {
    // Hidden families score just above the 60th of 99 known rows, so accepting more loses them all.
    let known: Vec<f64> = (1..=99).map(f64::from).collect();
    let rehearsal =
        Rehearsal { known: known.clone(), correct: vec![true; 99], hidden: vec![60.5; 10], hidden_labels: vec![1; 10] };
    let novelty: Vec<f64> = known.iter().map(|score| score * 1000.0).collect();
    let calibration = Calibration { families: 1, novelty: &novelty, predicted: &[0; 99], labels: &[0; 99] };
    assert_eq!(Balanced {}.calibrate(&[rehearsal], calibration).unwrap().global, 60_000.0);
    assert!(Balanced {}.calibrate(&[], calibration).is_err());
}
