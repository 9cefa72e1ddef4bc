//! Fitting a method anew without some known families, which then stand in for unknown ones.

use kinless_core::{Context, Error, Family, Rehearsal, Result, Seed};
use rand::seq::SliceRandom;

use super::holdout::{Fold, Units};
use super::trained::{Setup, Trained};
use crate::samples::pick;
use crate::{KnownRows, Method};

/// Known families are hidden in this many groups, each costing one training.
const GROUPS: usize = 4;
/// A training needs two families, and a third to hide.
const FEWEST_FAMILIES: usize = 3;
/// [`rehearse_catching`] thins the known rows to about this many, which bounds its time.
const REHEARSED_ROWS: usize = 4000;

/// By detector, one rehearsal for each group of families. The held-out rows of `fold` stand in for known test rows.
pub(super) fn rehearse(setup: Setup, known: &KnownRows, fold: &Fold, seed: Seed) -> Result<Vec<Vec<Rehearsal>>> {
    if known.families.len() < FEWEST_FAMILIES {
        return Err(Error::failed("hiding known families in turn needs at least three of them"));
    }
    let groups = GROUPS.min(known.families.len());
    let mut order: Vec<usize> = (0..known.families.len()).collect();
    order.shuffle(&mut seed.with("hidden").rng());
    let mut rehearsals: Vec<Vec<Rehearsal>> = setup.detectors.iter().map(|_| Vec::new()).collect();
    for group in 0..groups {
        let shown = |&row: &usize| order[known.labels[row] as usize] % groups != group;
        let (train, hidden): (Vec<usize>, Vec<usize>) = fold.train.iter().partition(|row| shown(row));
        let held: Vec<usize> = fold.held.iter().copied().filter(shown).collect();
        let (rest, seed) =
            (known.select(&[&train[..], &held].concat(), Some(held.len())), seed.with("rehearsal").with(group));
        let roles = Units::new(&rest, &*setup.method.classifier, seed).roles(setup.is_tuned());
        super::check_tuning(setup.is_tuned(), &roles)?;
        let trained = Trained::new(setup, &rest, &roles.train, &roles.tuning, seed)?;

        let validation: Vec<usize> = roles.validation.iter().map(|row| held[row - train.len()]).collect();
        let scored = known.samples.inputs.select(&[&validation[..], &hidden].concat());
        let detected = trained.detect_all(setup.detectors, &scored)?;
        for ((named, detected), rehearsals) in setup.detectors.iter().zip(detected).zip(&mut rehearsals) {
            let (mut scorer, scores) = detected?;
            let spent = setup.method.classifier.uses_validation() || named.is_tuned();
            let unseen = if spent { &roles.untouched } else { &roles.validation };
            let own = scores.select(&unseen.iter().map(|row| row - train.len()).collect::<Vec<_>>());
            let labels: Vec<Family> = pick(&rest.labels, unseen);
            rehearsals.push(Rehearsal {
                known: super::detection::held_out_novelty(named, &mut *scorer, &own),
                correct: own.predicted.iter().zip(labels).map(|(&predicted, label)| predicted == label).collect(),
                hidden: scorer.total(scores.parts.view()).split_off(validation.len()),
                hidden_labels: pick(&known.labels, &hidden),
            });
        }
    }
    Ok(rehearsals)
}

/// Rehearsals of the main detector, to estimate how often it catches a new family. `None` with too few families.
pub(crate) fn rehearse_catching(
    method: &Method,
    known: &KnownRows,
    seed: Seed,
    context: &dyn Context,
) -> Result<Option<Vec<Rehearsal>>> {
    let known = known.for_classifier(&*method.classifier)?;
    let most = REHEARSED_ROWS.max(2 * known.families.len());
    let known = known.select(&kinless_detect::thinned(&known.labels, known.families.len(), most, seed), None);
    if known.families.len() < FEWEST_FAMILIES {
        return Ok(None);
    }
    let fold = fold_of_all(&Units::new(&known, &*method.classifier, seed.with("units")), known.len());
    let setup = Setup { method, detectors: &method.detectors[..1], context };
    Ok(rehearse(setup, &known, &fold, seed)?.pop())
}

/// A quarter of the rows, so that small data leaves enough to set a threshold on.
pub(super) fn fold_of_all(units: &Units, rows: usize) -> Fold {
    units.hold_out(&Vec::from_iter(0..rows), |lot| lot.is_multiple_of(4))
}
