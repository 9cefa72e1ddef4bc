//! One method on one draw, from training to its files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use kinless_core::record::{Detection, MapPoint, Trial};
use kinless_core::{
    AnyScorer, Calibration, Error, Family, Label, Outputs, Predictions, Rehearsal, Result, Role, Seed, Session,
    Threshold, Truth,
};
use rand::seq::SliceRandom;

use super::folder::{Extra, Folder, PREDICTIONS, Record};
use super::names::FileNames;
use super::peak_memory;
use super::plan::{Plan, PlannedTrial};
use crate::experiment::{Criterion, Method, NamedDetector};
use crate::model;
use crate::pipeline::{Fitted, KnownRows, contained};

/// Samples on the report's map.
const MAP_POINTS: usize = 1200;

/// Runs a trial. Whatever fails is listed in the record, and a detector's failure costs only that detector.
pub(super) fn run(plan: &Plan, planned: &PlannedTrial, folder: &Folder, session: &dyn Session) -> Record {
    let (draw, method) = (&plan.draws[planned.draw], plan.method(planned));
    let mut record = Record {
        trial: Trial {
            draw: draw.draw.name.clone(),
            method: format!("{}{}", method.name, draw.data_suffix),
            ..Trial::default()
        },
        variant_of: plan
            .experiment
            .choose
            .and(method.variant_of.as_ref())
            .map(|name| format!("{name}{}", draw.data_suffix)),
        ..Record::default()
    };
    let (outcome, peak_mb) = peak_memory::during(|| contained(|| fill(&mut record, plan, planned, folder, session)));
    record.trial.cost.peak_mb = peak_mb;
    record.failures.extend(outcome.err().map(|error| format!("{}: {error}", plan.title(planned))));
    record
}

fn fill(
    record: &mut Record,
    plan: &Plan,
    planned: &PlannedTrial,
    folder: &Folder,
    session: &dyn Session,
) -> Result<()> {
    let (draw, method) = (&plan.draws[planned.draw], plan.method(planned));
    // Variants share a random stream, so that only the swept setting sets them apart.
    let seed = draw.seed.with(method.variant_of.as_ref().unwrap_or(&method.name));
    let dataset = &plan.data[draw.data].dataset;
    let criterion = plan.experiment.choose.filter(|_| method.variant_of.is_some());

    let known = KnownRows::of(dataset, &draw.draw);
    let fitted = Fitted::new(method, &known, criterion.is_some(), seed, session)?;
    let rehearses = method.threshold.rehearses() && !known.validation.labels.is_empty();
    let rehearsals = rehearses.then(|| known.rehearse(method, &known.validation, seed, session)).transpose()?;
    let merits = criterion.map(|criterion| merits(criterion, method, &known, &fitted, seed, session)).transpose()?;

    let scored = Scored::new(plan, planned, &known, &fitted, seed)?;
    record.trial.cost.train_s = fitted.train_s;
    record.trial.cost.predict_us = scored.predict_us;
    record.trial.exhibits = fitted.model.exhibits();
    record.trial.twins = twins(plan, planned);
    record.trial.abstained = scored.abstained();
    if planned.draw == 0 {
        record.trial.map = scored.map(seed);
    }

    let mut names = FileNames::default();
    for (index, named) in method.detectors.iter().enumerate() {
        let file = Path::new(PREDICTIONS).join(format!("{}+{}.csv", planned.file, names.claim(&named.name)));
        let outcome = contained(|| {
            let rehearsals = rehearsals.as_ref().map(|all| all[index].as_slice());
            let (detection, scorer) = scored.detect(method, named, &known, &fitted, rehearsals)?;
            let path = folder.path().join(&file);
            kinless_data::write_atomically(&path, |file| {
                kinless_data::write_predictions(file, &detection.predictions).map_err(Error::io(&path))
            })?;
            if index == 0 && named.detector.can_be_saved() {
                let ids = draw.draw.rows(&[Role::Train]).into_iter().map(|row| dataset.ids[row].as_str()).collect();
                let parts = model::Parts {
                    method,
                    known: &known,
                    ids,
                    fitted: &fitted,
                    scorer: &*scorer,
                    threshold: &detection.threshold,
                    reading: (&plan.data[draw.data].settings).into(),
                };
                let file: PathBuf = folder.model(&planned.file);
                record.trial.cost.model_mb = Some(model::save(&folder.path().join(&file), parts)? as f64 / 1e6);
                record.model = Some(file);
            }
            Ok(detection)
        });
        match outcome {
            Ok(detection) => {
                record.trial.detections.push(Detection { predictions: Predictions::default(), ..detection });
                record.extras.push(Extra { predictions: file, merit: merits.as_ref().map(|merits| merits[index]) });
            }
            Err(error) => record.failures.push(format!("{}, {}: {error}", plan.title(planned), named.name)),
        }
    }
    Ok(())
}

/// The classifier's outputs on the validation, test and unknown rows, shuffled so that a row's place tells a detector nothing.
struct Scored {
    outputs: Outputs,
    predicted: Vec<Family>,
    /// Where each validation row stands in `outputs`.
    validation: Vec<usize>,
    /// Where each row of `predictions` stands in `outputs`.
    tested: Vec<usize>,
    /// All but the scores and verdicts.
    predictions: Predictions,
    predict_us: f64,
}

impl Scored {
    fn new(plan: &Plan, planned: &PlannedTrial, known: &KnownRows, fitted: &Fitted, seed: Seed) -> Result<Self> {
        let draw = &plan.draws[planned.draw];
        let (dataset, draw) = (&plan.data[draw.data].dataset, &draw.draw);
        let mut rows = draw.rows(&[Role::Validation, Role::Test, Role::Unknown]);
        rows.shuffle(&mut seed.with("scoring order").rng());
        let mut place = vec![0; dataset.ids.len()];
        rows.iter().enumerate().for_each(|(at, &row)| place[row] = at);

        let (inputs, started) = (dataset.inputs.select(&rows), Instant::now());
        let outputs = fitted.model.outputs(&inputs, &fitted.needs)?;
        let predict_us = started.elapsed().as_secs_f64() * 1e6 / rows.len() as f64;
        let predicted = outputs.predicted();

        let tested = draw.rows(&[Role::Test, Role::Unknown]);
        let benign = dataset.labels.iter().position(|&label| label == Label::Benign);
        let families: Arc<[String]> =
            dataset.families.iter().cloned().chain(benign.map(|row| dataset.label_name(row).into())).collect();
        let in_dataset: Vec<Family> = known
            .families
            .iter()
            .map(|name| dataset.families.partition_point(|other| other < name) as Family)
            .collect();
        let truth = |&row: &usize| match (dataset.labels[row], draw.roles[row]) {
            (Label::Family(family), Some(Role::Test)) => Truth::Known(family),
            (Label::Family(family), _) => Truth::Unknown(family),
            (Label::Benign, _) => Truth::Unknown(dataset.families.len() as Family),
        };
        let predictions = Predictions {
            families,
            ids: tested.iter().map(|&row| dataset.ids[row].clone()).collect(),
            truth: tested.iter().map(truth).collect(),
            predicted: tested.iter().map(|&row| in_dataset[predicted[place[row]] as usize]).collect(),
            ..Predictions::default()
        };
        let places = |rows: Vec<usize>| rows.into_iter().map(|row| place[row]).collect();
        Ok(Self {
            outputs,
            predicted,
            validation: places(draw.rows(&[Role::Validation])),
            tested: places(tested),
            predictions,
            predict_us,
        })
    }

    fn detect(
        &self,
        method: &Method,
        named: &NamedDetector,
        known: &KnownRows,
        fitted: &Fitted,
        rehearsals: Option<&[Rehearsal]>,
    ) -> Result<(Detection, Box<dyn AnyScorer>)> {
        let started = Instant::now();
        let scorer = fitted.detector(named)?;
        let novelty = scorer.checked_novelty(&self.outputs)?;
        let detect_s = started.elapsed().as_secs_f64();

        let rows = fitted.calibration_rows(named);
        let calibration = Calibration {
            families: known.families.len(),
            novelty: &rows.iter().map(|&row| novelty[self.validation[row]]).collect::<Vec<_>>(),
            predicted: &rows.iter().map(|&row| self.predicted[self.validation[row]]).collect::<Vec<_>>(),
            labels: &rows.iter().map(|&row| known.validation.labels[row]).collect::<Vec<_>>(),
        };
        let threshold = match rows.is_empty() {
            true => Threshold::NONE,
            false => method.threshold.calibrate(rehearsals.unwrap_or_default(), calibration)?,
        };
        let predictions = Predictions {
            novelty: self.tested.iter().map(|&at| novelty[at]).collect(),
            verdicts: self.tested.iter().map(|&at| threshold.verdict(novelty[at], self.predicted[at])).collect(),
            ..self.predictions.clone()
        };
        Ok((Detection { detector: named.name.clone(), threshold, detect_s, predictions }, scorer))
    }

    fn abstained(&self) -> f64 {
        let answers = self.outputs.answers();
        100.0 * self.tested.iter().filter(|&&at| answers[at].is_none()).count() as f64 / self.tested.len().max(1) as f64
    }

    fn map(&self, seed: Seed) -> Vec<MapPoint> {
        let mut rows: Vec<usize> = (0..self.tested.len()).collect();
        rows.sort_by_key(|&row| self.tested[row]);
        rows.truncate(MAP_POINTS);
        let sample = self.outputs.select(&rows.iter().map(|&row| self.tested[row]).collect::<Vec<_>>());
        let places = kinless_report::project(model::embedding(&sample).unwrap_or(sample.logits.view()), seed);
        rows.into_iter().zip(places).map(|(row, at)| MapPoint { row, at }).collect()
    }
}

/// Each detector's figure under `criterion`, from the half of the validation rows that no threshold sees.
fn merits(
    criterion: Criterion,
    method: &Method,
    known: &KnownRows,
    fitted: &Fitted,
    seed: Seed,
    session: &dyn Session,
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
        .rehearse(method, rows, seed.with("choice"), session)?
        .iter()
        .map(mean)
        .map(|summary| Some(summary?.mean))
        .collect();
    Option::ok_or_else(means, || Error::failed("there are too few validation rows to choose by hidden families"))
}

/// The percentage of test rows that look the same to this method as some training row.
fn twins(plan: &Plan, planned: &PlannedTrial) -> Option<f64> {
    let draw = &plan.draws[planned.draw];
    let data = &plan.data[draw.data];
    let view = data.views[planned.method].as_ref().unwrap_or(&data.fingerprints);
    let trained: HashSet<u128> = draw.draw.rows(&[Role::Train]).into_iter().map(|row| view[row]).collect();
    let test = draw.draw.rows(&[Role::Test]);
    (!test.is_empty())
        .then(|| 100.0 * test.iter().filter(|&&row| trained.contains(&view[row])).count() as f64 / test.len() as f64)
}
