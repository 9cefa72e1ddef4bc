//! One method on one draw, from training to its files.

use std::collections::HashSet;

use kinless_core::record::{Detection, Trial};
use kinless_core::{Context, Predictions, Result, Role, contained};
use kinless_method::{Fitting, KnownRows, Recogniser};

use super::choice::validation_scores;
use super::folder::RunFolder;
use super::inbox::{self, Inboxes};
use super::names::FileNames;
use super::plan::{PlannedTrial, RunPlan};
use super::records::{DetectionRecord, TrialRecord, read_record};
use super::scored::Scored;

/// Runs a trial. Whatever fails is listed in the record, and a detector's failure costs only that detector.
pub(super) fn run(plan: &RunPlan, planned: &PlannedTrial, folder: &RunFolder, context: &dyn Context) -> TrialRecord {
    let (draw, method) = (&plan.draws[planned.draw], plan.method(planned));
    let mut record = TrialRecord {
        trial: Trial { draw: draw.draw.name.clone(), method: plan.label(planned), ..Trial::default() },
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

    let (mut names, mut main) = (FileNames::default(), None);
    let mut keep = |record: &mut TrialRecord, label: &str, score, detection: Result<Detection>| {
        let name = names.claim(label);
        let write = |it: Detection| Ok((folder.write_predictions(&planned.file, &name, &it.predictions)?, it));
        match detection.and_then(write) {
            Ok((predictions, detection)) => {
                record.trial.detections.push(Detection { predictions: Predictions::default(), ..detection });
                record.extras.push(DetectionRecord { predictions, validation_score: score });
            }
            Err(error) => record.failures.push(format!("{}, {label}: {error}", planned.title)),
        }
    };
    for (index, named) in method.detectors.iter().enumerate() {
        let detection = contained(|| {
            let (detection, calibrated) = scored.detect(&fitting, index, named)?;
            if index == 0 && (method.can_be_saved() || method.together) {
                let recogniser = Recogniser::new(&fitting, calibrated)?;
                if method.can_be_saved() {
                    let (file, bytes) = folder.save_model(&planned.file, |path| recogniser.save(path))?;
                    (record.model, record.trial.cost.model_mb) = (Some(file), Some(bytes as f64 / 1e6));
                }
                main = method.together.then(|| (recogniser, detection.clone()));
            }
            Ok(detection)
        });
        keep(record, &named.name, scores.as_ref().map(|scores| scores[index]), detection);
    }
    // An inbox's result is shown beside the main detector's, so it needs that one.
    let is_kept = |alone: &Detection| record.trial.detections.first().is_some_and(|it| it.detector == alone.detector);
    let Some((recogniser, alone)) = main.filter(|(_, alone)| is_kept(alone)) else { return Ok(()) };
    let inboxes = Inboxes::new(&recogniser, &alone, dataset, draw)?;
    for (mix, way) in plan.inboxes(method) {
        let detection = inbox::unjudged(method, mix, way);
        let label = detection.label();
        keep(record, &label, None, contained(|| inboxes.judge(detection, way, context)));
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
