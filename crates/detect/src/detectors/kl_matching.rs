//! KL matching: some families are always confused, so compare a sample with each family's usual probabilities.
//!
//! `novelty = min KL(p ‖ template)`. A template is the mean `p` of the validation rows that were given one family;
//! a family that none was given has no template.
//!
//! Hendrycks et al. 2022, arXiv:1911.11132.

use kinless_core::{Component, Detector, Known, Outputs, Result, Scorer, log_sum_exp};
use ndarray::{Array2, Zip};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::linear::{map_rows, rows_by_family, same_size};
use crate::logits::{log_softmax, score_logits};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct KlMatching {}

impl Component for KlMatching {
    const NAME: &str = "kl-matching";
    const SUMMARY: &str = "The divergence from the nearest family's usual probabilities";
    const CITATION: &str = "Hendrycks et al. 2022, arXiv:1911.11132";
}

impl Detector for KlMatching {
    type Fitted = Fitted;

    fn uses_training(&self) -> bool {
        false
    }

    fn uses_validation(&self) -> bool {
        true
    }

    fn fit(&self, known: Known) -> Result<Fitted> {
        let outputs = known.tuning()?.outputs;
        let mut groups = rows_by_family(&outputs.predicted(), outputs.families());
        groups.retain(|group| !group.is_empty());
        let log_p = map_rows(outputs.logits.view(), |_, logits| log_softmax(logits));
        let log_templates = Array2::from_shape_fn((groups.len(), outputs.families()), |(group, family)| {
            log_sum_exp(groups[group].iter().map(|&row| log_p[row][family])) - (groups[group].len() as f64).ln()
        });
        Ok(Fitted { log_templates })
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    /// `[templates, families]`.
    #[serde(with = "crate::packed")]
    log_templates: Array2<f64>,
}

impl Scorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        same_size("families", self.log_templates.ncols(), outputs.families())?;
        score_logits(outputs, |logits| {
            let log_p = log_softmax(logits);
            let p = log_p.exp();
            let divergence =
                |template| Zip::from(&p).and(&log_p).and(template).fold(0.0, |sum, p, a, b| sum + p * (a - b));
            self.log_templates.rows().into_iter().map(divergence).fold(f64::INFINITY, f64::min)
        })
    }
}
