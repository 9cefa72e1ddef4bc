//! One method on one draw, from training to its files.

use std::collections::HashSet;

use kinless_core::record::{Detection, Trial};
use kinless_core::{Context, Predictions, Result, Role, contained};
use kinless_method::{Fitting, KnownRows, Recogniser};

use super::choice::validation_scores;
use super::folder::RunFolder;
use super::names::FileNames;
use super::plan::{PlannedTrial, RunPlan};
use super::records::{DetectionRecord, TrialRecord, read_record};
use super::scored::Scored;

/// Runs a trial. Whatever fails is listed in the record, and a detector's failure costs only that detector.
pub(super) fn run(plan: &RunPlan, planned: &PlannedTrial, folder: &RunFolder, context: &dyn Context) -> TrialRecord {
    let (draw, method) = (&plan.draws[planned.draw], plan.method(planned));
    let mut record = TrialRecord {
        trial: Trial {
            draw: draw.draw.name.clone(),
            method: plan.label(planned),
            ..Trial::default()
        },
        variant_of: plan
            .experiment
            .choose
            .and(method.variant_of.as_ref())
            .map(|name| format!("{name}{}", draw.summary.condition)),
        ..TrialRecord::default()
    };
    let outcome = contained(|| fill(&mut record, plan, planned, folder, context));
    record.failures.extend(outcome.err().map(|error| format!("{}: {error}", planned.title)));
    record
}

fn fill(
    record: &mut TrialRecord,
    plan: &RunPlan,
    planned: &PlannedTrial,
    folder: &RunFolder,
    context: &dyn Context,
) -> Result<()> {
    let (draw, method) = (&plan.draws[planned.draw], plan.method(planned));
    // Variants share a random stream, so that only the swept setting sets them apart.
    let seed = draw.seed.with(method.variant_of.as_ref().unwrap_or(&method.name));
    let dataset = &plan.data[draw.data].dataset;
    let criterion = plan.experiment.choose.filter(|_| method.variant_of.is_some());

    let known = KnownRows::of_draw(dataset, &plan.data[draw.data].settings, &draw.draw)?;
    let (model, earlier) = earlier_training(plan, planned, folder, context).unzip();
    let fitting = Fitting::new(method, &known, criterion.is_some(), model.as_ref(), seed, context)?;
    drop(model);
    let scores = criterion.map(|criterion| validation_scores(criterion, method, &fitting)).transpose()?;

    let scored = Scored::new(dataset, &draw.draw, &known, &fitting)?;
    (record.trial.cost.train_s, record.trial.diagnostics) = match earlier {
        Some(trial) => (trial.cost.train_s, trial.diagnostics),
        None => (fitting.train_s(), fitting.model().diagnostics()),
    };
    record.trial.cost.predict_us = scored.predict_us();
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
                let validation_score = scores.as_ref().map(|scores| scores[index]);
                record.extras.push(DetectionRecord { predictions: file, validation_score });
            }
            Err(error) => record.failures.push(format!("{}, {}: {error}", planned.title, named.name)),
        }
    }
    Ok(())
}

/// The saved model and the record of this trial, if it was trained before and has only gained or failed a detector.
fn earlier_training(
    plan: &RunPlan,
    planned: &PlannedTrial,
    folder: &RunFolder,
    context: &dyn Context,
) -> Option<(Recogniser, Trial)> {
    let record = read_record(folder.path(), &planned.file).ok()?;
    let model = record.model.filter(|_| record.identity.of_training() == planned.identity.of_training())?;
    // A damaged model costs only the time to train again.
    let model = Recogniser::load(folder.path().join(model), &plan.experiment.registry, context).ok()?;
    Some((model, record.trial))
}

/// The percentage of test rows that look the same as some training row, to this method or to any member of it.
fn twins(plan: &RunPlan, planned: &PlannedTrial) -> Option<f64> {
    let draw = &plan.draws[planned.draw];
    let (train, mut apart) = (draw.draw.rows(&[Role::Train]), draw.draw.rows(&[Role::Test]));
    let tested = apart.len();
    for keys in &plan.data[draw.data].twin_keys[planned.method] {
        let trained: HashSet<u128> = train.iter().map(|&row| keys[row]).collect();
        apart.retain(|&row| !trained.contains(&keys[row]));
    }
    (tested > 0).then(|| 100.0 * (tested - apart.len()) as f64 / tested as f64)
}
