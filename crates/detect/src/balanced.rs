//! A threshold that aims at the best D_Acc without seeing an unknown sample.
//!
//! The method is fitted anew with some known families hidden, which then stand in for unknown ones. Scores of two
//! trainings are not on one scale, but shares of accepted known samples are. So the rule finds the share that gives
//! the best mean D_Acc over those rehearsals, and accepts that share of the real model's validation rows.

use kinless_core::{Calibration, Component, Error, Rehearsal, Result, Threshold, ThresholdRule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Acceptance;

/// The shares tried are the multiples of one over this.
const STEPS: u32 = 200;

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
        let total = |rule: &Acceptance| rehearsals.iter().filter_map(|it| d_acc(it, rule)).reduce(|a, b| a + b);
        let rules = (1..STEPS).map(|step| Acceptance { accept: f64::from(step) / f64::from(STEPS), per_family: false });
        // Of equally good shares, the last and highest wins.
        let (best, _) = rules
            .filter_map(|rule| total(&rule).map(|total| (rule, total)))
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .ok_or_else(|| Error::failed("there are too few validation rows to hide families in turn"))?;
        best.calibrate(&[], calibration)
    }
}

/// Twice the rehearsal's D_Acc under `rule`, as a share. `None` if it has no known rows.
fn d_acc(rehearsal: &Rehearsal, rule: &Acceptance) -> Option<f64> {
    let cut_off = rule.global(&rehearsal.known)?;
    let named = rehearsal.known.iter().zip(&rehearsal.correct).filter(|&(&score, &right)| right && score <= cut_off);
    let rejected = rehearsal.hidden.iter().filter(|&&score| score > cut_off);
    Some(named.count() as f64 / rehearsal.known.len() as f64 + rejected.count() as f64 / rehearsal.hidden.len() as f64)
}

#[test]
fn the_share_that_did_best_in_rehearsals_carries_over_to_another_scale() {
    // Hidden families score just above the 60th of 99 known rows, so accepting more loses them all.
    let known: Vec<f64> = (1..=99).map(f64::from).collect();
    let rehearsal = Rehearsal { known: known.clone(), correct: vec![true; 99], hidden: vec![60.5; 10] };
    let novelty: Vec<f64> = known.iter().map(|score| score * 1000.0).collect();
    let calibration = Calibration { families: 1, novelty: &novelty, predicted: &[0; 99], labels: &[0; 99] };
    assert_eq!(Balanced {}.calibrate(&[rehearsal], calibration).unwrap().global, 60_000.0);
    assert!(Balanced {}.calibrate(&[], calibration).is_err());
}
