//! One method on one draw, from training to its files.

use std::collections::HashSet;

use kinless_core::record::{Detection, Trial};
use kinless_core::{Context, Predictions, Result, Role};

use super::folder::Folder;
use super::merits::merits;
use super::names::FileNames;
use super::plan::{Plan, PlannedTrial};
use super::records::{Extra, Record};
use super::scored::Scored;
use kinless_core::contained;
use kinless_method::{Fitting, KnownRows, Recogniser};

/// Runs a trial. Whatever fails is listed in the record, and a detector's failure costs only that detector.
pub(super) fn run(plan: &Plan, planned: &PlannedTrial, folder: &Folder, context: &dyn Context) -> Record {
    let (draw, method) = (&plan.draws[planned.draw], plan.method(planned));
    let mut record = Record {
        trial: Trial {
            draw: draw.draw.name.clone(),
            method: format!("{}{}", method.name, draw.summary.condition),
            ..Trial::default()
        },
        variant_of: plan
            .experiment
            .choose
            .and(method.variant_of.as_ref())
            .map(|name| format!("{name}{}", draw.summary.condition)),
        ..Record::default()
    };
    let outcome = contained(|| fill(&mut record, plan, planned, folder, context));
    record.failures.extend(outcome.err().map(|error| format!("{}: {error}", plan.title(planned))));
    record
}

fn fill(
    record: &mut Record,
    plan: &Plan,
    planned: &PlannedTrial,
    folder: &Folder,
    context: &dyn Context,
) -> Result<()> {
    let (draw, method) = (&plan.draws[planned.draw], plan.method(planned));
    // Variants share a random stream, so that only the swept setting sets them apart.
    let seed = draw.seed.with(method.variant_of.as_ref().unwrap_or(&method.name));
    let dataset = &plan.data[draw.data].dataset;
    let criterion = plan.experiment.choose.filter(|_| method.variant_of.is_some());

    let known = KnownRows::of_draw(dataset, &plan.data[draw.data].settings, &draw.draw)?;
    let fitting = Fitting::new(method, &known, criterion.is_some(), None, seed, context)?;
    let merits = criterion.map(|criterion| merits(criterion, method, &fitting)).transpose()?;

    let scored = Scored::new(dataset, &draw.draw, &known, &fitting)?;
    record.trial.cost.train_s = fitting.train_s();
    record.trial.cost.predict_us = scored.predict_us();
    record.trial.diagnostics = fitting.model().diagnostics();
    record.trial.twins = twins(plan, planned);
    record.trial.abstained = scored.abstained();
    if planned.draw == 0 {
        record.trial.map = scored.map(seed);
    }

    let mut names = FileNames::default();
    for (index, named) in method.detectors.iter().enumerate() {
        let name = names.claim(&named.name);
        let outcome = contained(|| {
            let (detection, calibrated) = scored.detect(&fitting, index, named)?;
            let file = folder.write_predictions(&planned.file, &name, &detection.predictions)?;
            if index == 0 && method.can_be_saved() {
                let recogniser = Recogniser::new(&fitting, calibrated)?;
                let (file, bytes) = folder.save_model(&planned.file, |path| recogniser.save(path))?;
                record.trial.cost.model_mb = Some(bytes as f64 / 1e6);
                record.model = Some(file);
            }
            Ok((detection, file))
        });
        match outcome {
            Ok((detection, file)) => {
                record.trial.detections.push(Detection { predictions: Predictions::default(), ..detection });
                record.extras.push(Extra { predictions: file, merit: merits.as_ref().map(|merits| merits[index]) });
            }
            Err(error) => record.failures.push(format!("{}, {}: {error}", plan.title(planned), named.name)),
        }
    }
    Ok(())
}

/// The percentage of test rows that look the same as some training row, to this method or to any member of it.
fn twins(plan: &Plan, planned: &PlannedTrial) -> Option<f64> {
    let draw = &plan.draws[planned.draw];
    let (train, mut apart) = (draw.draw.rows(&[Role::Train]), draw.draw.rows(&[Role::Test]));
    let tested = apart.len();
    for keys in &plan.data[draw.data].twin_keys[planned.method] {
        let trained: HashSet<u128> = train.iter().map(|&row| keys[row]).collect();
        apart.retain(|&row| !trained.contains(&keys[row]));
    }
    (tested > 0).then(|| 100.0 * (tested - apart.len()) as f64 / tested as f64)
}
