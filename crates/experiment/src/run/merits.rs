//! The figures by which a sweep chooses among a method's variants. None comes from a test or unknown row.

use std::sync::Arc;

use kinless_core::{Context, Error, Predictions, Rehearsal, Result, Seed, Truth};

use crate::experiment::Criterion;
use kinless_method::Method;
use kinless_method::pipeline::{Fitted, KnownRows};

/// Each detector's figure under `criterion`, from the half of the validation rows that no threshold sees.
pub(super) fn merits(
    criterion: Criterion,
    method: &Method,
    known: &KnownRows,
    fitted: &Fitted,
    seed: Seed,
    context: &dyn Context,
) -> Result<Vec<f64>> {
    let (rows, outputs) = fitted.tuning().expect("a method that is chosen among has tuning rows");
    if criterion == Criterion::Validation {
        let right =
            outputs.predicted().iter().zip(&rows.labels).filter(|(predicted, label)| predicted == label).count();
        return Ok(vec![100.0 * right as f64 / rows.labels.len() as f64; method.detectors.len()]);
    }
    let auroc = |rehearsal: &Rehearsal| {
        let roles = [(Truth::Known(0), rehearsal.known.len()), (Truth::Unknown(0), rehearsal.hidden.len())];
        let truth: Arc<[Truth]> =
            roles.into_iter().flat_map(|(truth, count)| std::iter::repeat_n(truth, count)).collect();
        let novelty = [&rehearsal.known[..], &rehearsal.hidden].concat();
        kinless_eval::Sweep::of(&Predictions {
            predicted: vec![0; truth.len()].into(),
            truth,
            novelty,
            ..Predictions::default()
        })
        .auroc()
    };
    let mean = |rehearsals: &Vec<Rehearsal>| {
        kinless_eval::Summary::of(&rehearsals.iter().filter_map(auroc).collect::<Vec<_>>())
    };
    let means = known
        .rehearse(method, rows, seed.with("choice"), context)?
        .iter()
        .map(mean)
        .map(|summary| Some(summary?.mean))
        .collect();
    Option::ok_or_else(means, || Error::failed("there are too few validation rows to choose by hidden families"))
}
