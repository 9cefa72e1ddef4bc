//! The scores by which a sweep chooses among a method's variants. None comes from a test or unknown row.

use kinless_core::{Error, Rehearsal, Result};
use kinless_eval::{Summary, auroc};
use kinless_method::{Fitting, Method};

use crate::experiment::Criterion;

/// Each detector's score under `criterion`, from the half of the validation rows that no threshold sees.
pub(super) fn validation_scores(criterion: Criterion, method: &Method, fitting: &Fitting) -> Result<Vec<f64>> {
    let mean_auroc = |rehearsals: &Vec<Rehearsal>| {
        let each: Vec<f64> = rehearsals.iter().filter_map(|it| auroc(&it.known, &it.hidden)).collect();
        Some(Summary::of(&each)?.mean)
    };
    let figures = match criterion {
        Criterion::Validation => fitting.tuning_accuracy().map(|accuracy| vec![accuracy; method.detectors.len()]),
        _ => fitting.tuning_rehearsals()?.iter().map(mean_auroc).collect(),
    };
    figures.ok_or_else(|| Error::failed("there are too few validation rows to choose among the variants"))
}
