//! Another tool's predictions on a run's splits, made into trials of that run.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kinless_core::record::{Detection, DrawSummary, Trial};
use kinless_core::{
    Calibration, Choice, Error, Family, Predictions, Registry, Result, Role, Threshold, ThresholdRule, Truth, ensure,
    settings,
};
use kinless_data::{Score, unescape_cell};
use kinless_detect::Acceptance;
use toml::Table;

use super::folder::RunFolder;
use super::identity::{DATA, Identity, SPLITS};
use super::layout;
use super::names::FileNames;
use super::records::{DetectionRecord, FORMAT, RunIndex, TrialRecord, read_record};
use super::results::{Finished, gather};

/// What imported scores are called in the column `detector`.
const DETECTOR: &str = "imported";

/// Predictions that another tool made on a run's `splits.csv`.
#[derive(Debug, Clone)]
pub struct Import {
    /// The tool's name in the results. It replaces an earlier import of that name on the same draws.
    pub method: String,
    /// A table of `id`, `predicted` and `novelty` for every validation, test and unknown row, and perhaps `draw`.
    pub file: PathBuf,
    /// The draw of a file without a `draw` column. A run with one draw needs neither.
    pub draw: Option<String>,
    /// The share of validation rows that the threshold accepts. The default is that of any method.
    pub accept: Option<f64>,
}

/// Adds another tool's predictions to the run in `folder`, and writes its results and report again.
///
/// The threshold is calibrated on the tool's scores of the validation rows, as a method's is.
pub fn import(folder: &Path, import: &Import, registry: &Registry) -> Result<Finished> {
    ensure(!import.method.trim().is_empty(), "method", "more than blanks")?;
    let mut rule = Table::from_iter([("kind".to_owned(), "acceptance".into())]);
    rule.extend(import.accept.map(|share| ("accept".to_owned(), share.into())));
    let rule = registry.build::<dyn ThresholdRule>(&mut Choice(rule.into()))?;
    let (folder, mut index) = RunFolder::open(folder)?;
    let earlier: Vec<_> =
        index.files().filter_map(|it| Some((it.clone(), read_record(folder.path(), it).ok()?))).collect();

    let mut trials = Vec::new();
    for (place, scores) in by_draw(import, &index)? {
        let draw = &index.draws[place];
        let method = format!("{}{}", import.method, draw.condition);
        let on_draw = || earlier.iter().filter(|(_, record)| record.trial.draw == draw.name);
        let taken = earlier.iter().any(|(_, record)| record.trial.method == method && !record.trial.imported);
        ensure(!taken, "method", format!("another name than `{method}`, which one of the experiment's methods has"))?;
        // The true families come from a finished trial, so that the data need not be read again.
        let Some((_, model)) = on_draw().find(|(_, record)| !record.extras.is_empty()) else {
            return Err(Error::failed(format!("no trial on {} is finished; run the experiment first", draw.name)));
        };
        let truth = kinless_data::read_predictions(&folder.path().join(&model.extras[0].predictions))?;
        let validation = validation_ids(&folder.path().join(layout::splits(index.dataset_of(place))), draw)?;
        let detection = judge(&scores, draw, &validation, truth, &*rule);
        let detection = detection.map_err(|why| Error::file(&import.file, format!("in {}, {why}", draw.name)))?;

        let mut identity = Identity::default();
        identity.conditions.insert(SPLITS.into(), draw.checksum.clone());
        identity.conditions.extend(model.identity.conditions.get(DATA).map(|data| (DATA.into(), data.clone())));
        let file = on_draw().find(|(_, record)| record.trial.method == method).map(|(file, _)| file.clone());
        let detections = vec![detection];
        trials.push((
            file,
            identity,
            Trial { draw: draw.name.clone(), method, imported: true, detections, ..Trial::default() },
        ));
    }

    let mut names = FileNames::beside(index.files().map(String::as_str));
    for (file, identity, trial) in trials {
        let file = file.unwrap_or_else(|| names.claim(&format!("{}-{}", import.method, trial.draw)));
        let predictions = folder.write_predictions(&file, DETECTOR, &trial.detections[0].predictions)?;
        let record = TrialRecord {
            trial,
            identity,
            extras: vec![DetectionRecord { predictions, validation_score: None }],
            ..TrialRecord::default()
        };
        folder.write_record(&file, &record)?;
        if !index.imported.contains(&file) {
            index.imported.push(file);
        }
    }
    index.imported.sort();
    index.format = FORMAT;
    folder.write_json(layout::INDEX, &index)?;
    gather(&folder)
}

/// The file's rows by id, for each draw that it has, by the draw's place in the run.
fn by_draw(import: &Import, index: &RunIndex) -> Result<BTreeMap<usize, HashMap<String, Score>>> {
    let names = || index.draws.iter().map(|draw| draw.name.as_str());
    let (only, refuse) = (names().next().filter(|_| index.draws.len() == 1), |why| Error::file(&import.file, why));
    let mut draws: BTreeMap<usize, HashMap<String, Score>> = BTreeMap::new();
    for score in kinless_data::read_scores(&import.file)? {
        let Some(name) = score.draw.as_deref().or(import.draw.as_deref()).or(only) else {
            let count = index.draws.len();
            return Err(refuse(format!(
                "the run has {count} draws, so the file needs a `draw` column, or pass --draw"
            )));
        };
        let place = names().position(|draw| draw == name);
        let place = place.ok_or_else(|| refuse(settings::not_one_of("draw", name, names())))?;
        if import.draw.as_ref().is_none_or(|wanted| wanted == name)
            && let Some(again) = draws.entry(place).or_default().insert(score.id.clone(), score)
        {
            return Err(refuse(format!("the id `{}` stands twice in {}", again.id, index.draws[place].name)));
        }
    }
    if draws.is_empty() { Err(refuse("has no rows to import".into())) } else { Ok(draws) }
}

fn validation_ids(splits: &Path, draw: &DrawSummary) -> Result<Vec<String>> {
    let read = || -> csv::Result<Vec<String>> {
        let mut table = csv::Reader::from_path(splits)?;
        let column = table.headers()?.iter().position(|name| unescape_cell(name) == draw.name);
        let id =
            |row: csv::StringRecord| (&row[column?] == Role::Validation.name()).then(|| unescape_cell(&row[0]).into());
        table.into_records().filter_map(|row| row.map(id).transpose()).collect()
    };
    let ids = read().map_err(|cause| Error::file(splits, cause))?;
    if ids.len() != draw.rows[Role::Validation as usize] {
        return Err(Error::file(splits, "was changed after the run; delete it, and run the experiment again"));
    }
    Ok(ids)
}

/// Calibrates a threshold on `validation`, and gives a verdict for each row of `truth`.
fn judge(
    scores: &HashMap<String, Score>,
    draw: &DrawSummary,
    validation: &[String],
    truth: Predictions,
    rule: &dyn ThresholdRule,
) -> Result<Detection> {
    let known: HashMap<&str, Family> = draw.known.iter().map(String::as_str).zip(0..).collect();
    let look_up = |ids: &[String], role: &str| -> Result<(Vec<Family>, Vec<f64>)> {
        let row = |id: &String| {
            let Some(Score { predicted, novelty, .. }) = scores.get(id) else {
                let (missing, all) = (ids.iter().filter(|id| !scores.contains_key(*id)).count(), ids.len());
                return Err(Error::failed(format!("{missing} of the {all} {role} rows are missing, such as `{id}`")));
            };
            let example = &draw.known[0];
            let stranger =
                || format!("`{id}` is predicted as `{predicted}`; give a known family's name, such as `{example}`");
            Ok((*known.get(predicted.as_str()).ok_or_else(|| Error::failed(stranger()))?, *novelty))
        };
        ids.iter().map(row).collect()
    };
    let (predicted, novelty) = look_up(validation, "validation")?;
    if let Some(needed) = rule.promise().map(Acceptance::rows_needed).filter(|&it| (1..it).contains(&novelty.len())) {
        return Err(Error::failed(format!(
            "that share takes {needed} validation rows to promise, and there are {}; lower --accept, or run with a \
             larger `split.validation`",
            novelty.len()
        )));
    }
    // One threshold serves all families, and so it needs no true ones.
    let calibration =
        Calibration { families: known.len(), novelty: &novelty, predicted: &predicted, labels: &predicted };
    let threshold = if validation.is_empty() { Threshold::NONE } else { rule.calibrate(&[], calibration)? };

    let (predicted, novelty) = look_up(&truth.ids, "test and unknown")?;
    let verdicts = novelty.iter().zip(&predicted).map(|(&score, &family)| threshold.verdict(score, family)).collect();
    // `truth` lacks a known family that has no test row and was never predicted.
    let families: BTreeSet<&String> = truth.families.iter().chain(&draw.known).collect();
    let families: Arc<[String]> = families.into_iter().cloned().collect();
    let place = |name: &String| families.partition_point(|other| other < name) as Family;
    let renumbered = truth.truth.iter().map(|truth_of| match *truth_of {
        Truth::Known(family) => Truth::Known(place(&truth.families[family as usize])),
        Truth::Unknown(family) => Truth::Unknown(place(&truth.families[family as usize])),
    });
    let predicted = predicted.into_iter().map(|family| place(&draw.known[family as usize])).collect();
    let predictions =
        Predictions { truth: renumbered.collect(), predicted, families, novelty, verdicts, ids: truth.ids };
    if let Some(why) = kinless_eval::misreading(&predictions) {
        return Err(Error::failed(why));
    }
    kinless_eval::doubts(&predictions).iter().for_each(|doubt| tracing::warn!("{}: {doubt}", draw.name));
    Ok(Detection { detector: DETECTOR.into(), threshold, detect_s: 0.0, together: None, predictions })
}
