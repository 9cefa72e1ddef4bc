//! What an author may choose about a report.

use std::collections::{BTreeMap, BTreeSet};

use kinless_core::record::{Detection, Run, Trial};
use kinless_core::{Error, Result, nearest};

use crate::study::dataset_name;

/// Which results a report shows, and under which names.
///
/// A result is chosen as `METHOD`, `DETECTOR` or `METHOD/DETECTOR`, each with or without `RUN:` in front.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The results in the tables. Empty means all.
    pub rows: Vec<String>,
    /// The results that get a line in the figures, in this order. Empty means the leading ones.
    pub curves: Vec<String>,
    /// The result that gaps are measured from, in place of the best one.
    pub baseline: Option<String>,
    /// The name to show for a method, detector, family, dataset or run.
    pub names: BTreeMap<String, String>,
}

/// A method's name without the swept settings of its draws.
pub(crate) fn bare_method(run: &Run, trial: &Trial) -> String {
    let condition = run.draws.iter().find(|draw| draw.name == trial.draw).map_or("", |draw| &draw.condition);
    trial.method.replacen(condition, "", 1)
}

/// Every way to choose one result.
pub(crate) fn selectors(run: &Run, trial: &Trial, detection: &Detection) -> Vec<String> {
    let methods = [trial.method.clone(), bare_method(run, trial)];
    let pairs = methods.clone().map(|method| format!("{method}/{}", detection.detector));
    let plain = methods.into_iter().chain(pairs).chain([detection.detector.clone()]);
    plain.flat_map(|selector| [format!("{}:{selector}", run.name), selector]).collect()
}

fn among(name: &str, key: &str, what: &str, candidates: &BTreeSet<String>) -> Result<()> {
    if candidates.contains(name) {
        return Ok(());
    }
    let advice = nearest(name, candidates.iter().map(String::as_str)).map(|near| format!("; the nearest is `{near}`"));
    Err(Error::settings(format!("`{name}` is not {what}{}", advice.unwrap_or_default())).under(key))
}

impl Options {
    pub(crate) fn shown<'a>(&'a self, name: &'a str) -> &'a str {
        self.names.get(name).map_or(name, String::as_str)
    }

    /// Whether the result with these [`selectors`] is in the tables.
    pub(crate) fn keeps(&self, selectors: &[String]) -> bool {
        self.rows.is_empty() || self.rows.iter().any(|row| selectors.contains(row))
    }

    /// Refuses a choice that would have no effect.
    pub(crate) fn check(&self, runs: &[Run]) -> Result<()> {
        let (mut all, mut kept, mut names) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for run in runs {
            names.extend([run.name.clone(), dataset_name(run)]);
            names.extend(run.data.families.iter().map(|family| family.name.clone()));
            for trial in &run.trials {
                names.insert(bare_method(run, trial));
                names.extend(trial.detections.iter().map(|detection| detection.detector.clone()));
                for detection in trial.detections.iter().filter(|detection| detection.together.is_none()) {
                    let selectors = selectors(run, trial, detection);
                    if self.keeps(&selectors) {
                        kept.extend(selectors.clone());
                    }
                    all.extend(selectors);
                }
            }
        }
        let (result, row) = ("a method or detector of these runs", "a method or detector in the leaderboard");
        self.rows.iter().try_for_each(|name| among(name, "row", result, &all))?;
        self.curves.iter().try_for_each(|name| among(name, "curve", row, &kept))?;
        self.baseline.iter().try_for_each(|name| among(name, "baseline", row, &kept))?;
        self.names.keys().try_for_each(|name| among(name, "name", "a method, detector, family, dataset or run", &names))
    }

    pub(crate) fn rename_families(&self, run: &mut Run) -> Result<()> {
        let mut taken = BTreeSet::new();
        if let Some(name) = run.data.families.iter().map(|it| self.shown(&it.name)).find(|&name| !taken.insert(name)) {
            return Err(Error::settings(format!("two families would be called `{name}`")).under("name"));
        }
        let rename = |name: &mut String| *name = self.shown(name).to_owned();
        run.data.families.iter_mut().for_each(|family| rename(&mut family.name));
        for draw in &mut run.draws {
            draw.known.iter_mut().chain(&mut draw.unknown).chain(&mut draw.outliers).for_each(rename);
        }
        for trial in &mut run.trials {
            let pictures = trial.diagnostics.real.iter_mut().chain(&mut trial.diagnostics.synthetic);
            pictures.for_each(|picture| rename(&mut picture.caption));
            for families in trial.detections.iter_mut().map(|detection| &mut detection.predictions.families) {
                *families = families.iter().map(|name| self.shown(name).to_owned()).collect();
            }
        }
        Ok(())
    }
}
