//! `[sweep]`: a grid over any settings.
//!
//! An axis on a method's detector adds detectors to one training; any other axis on a method makes variants of it.
//! An axis on the seed, data or split makes scenarios, each of which runs every method.

use std::path::Path;

use kinless_core::{Error, Key, Registry, Result, settings};
use kinless_method::method::{self, Method, suffix};
use serde::Deserialize;
use toml::{Table, Value};

use super::keys::{pick, set};
use super::settings::{Scenario, read_settings};

/// Far above a real study; a slip that multiplies the grid is refused at once.
const MAX_COMBINATIONS: usize = 10_000;

/// The axes that only give more draws of one study. Any other changes what is measured.
const POOLED: [&str; 3] = ["seed", "split.unknown", "split.draws"];

/// How the best variant of a method is picked in each draw. Neither way sees a test or unknown row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Criterion {
    /// Accuracy on validation rows.
    Validation,
    /// AUROC on known families that are hidden in turn.
    HiddenFamilies,
}

#[derive(Clone)]
struct Axis {
    /// Dotted; relative to the method, if it has one.
    key: String,
    /// The same as it stands in the file, from `sweep` down.
    written: Key,
    method: Option<usize>,
    values: Vec<Value>,
}

impl Axis {
    fn after_training(&self) -> bool {
        ["detectors", "threshold"].contains(&self.key.split('.').next().unwrap_or_default())
    }
}

pub(super) struct Sweep {
    axes: Vec<Axis>,
    pub(super) choose: Option<Criterion>,
    choose_as_written: Option<Value>,
}

/// One value from each of some axes.
type Point<'a> = Vec<(&'a str, &'a Value)>;

impl Sweep {
    pub(super) fn new(table: &Table, methods: &[Table]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Choose {
            choose: Option<Criterion>,
        }
        let Choose { choose } = settings::read(table.clone())?;
        let mut table = table.clone();
        let choose_as_written = table.remove("choose");
        let methods: Vec<Value> = methods.iter().cloned().map(Value::Table).collect();
        let mut axes = Vec::new();
        for (key, value) in table {
            collect_axes(vec![key.clone()], value, &methods, &mut axes).map_err(|error| error.under(key))?;
        }
        let size = |method| {
            axes.iter()
                .filter(|axis| axis.method == method)
                .fold(1usize, |size, axis| size.saturating_mul(axis.values.len()))
        };
        if (0..methods.len()).any(|method| size(None).saturating_mul(size(Some(method))) > MAX_COMBINATIONS) {
            return Err(Error::settings(format!("the grid has more than {MAX_COMBINATIONS} combinations")));
        }
        let blind = axes.iter().find(|axis| axis.method.is_some() && axis.after_training());
        if let (Some(Criterion::Validation), Some(axis)) = (choose, blind) {
            let message = format!("accuracy does not depend on `{}`; use \"hidden-families\" for a detector", axis.key);
            return Err(Error::settings(message).under("choose"));
        }
        Ok(Self { axes, choose, choose_as_written })
    }

    /// The checked variants of the method at `place`, each with the fingerprints of its components.
    pub(super) fn variants(
        &self,
        own: &Table,
        place: usize,
        folder: &Path,
        registry: &Registry,
    ) -> Result<Vec<(Method, Vec<String>)>> {
        let (detector_axes, training_axes): (Vec<&Axis>, Vec<&Axis>) = self
            .axes
            .iter()
            .filter(|axis| axis.method == Some(place))
            .partition(|axis| axis.key.starts_with("detectors."));
        let name = method::name_of(&own.clone().into()).to_owned();
        let swept = !(detector_axes.is_empty() && training_axes.is_empty());
        let variant = |point: Point| {
            // The preset comes second, as it may be what is swept.
            let mut table = Value::Table(own.clone());
            apply(&mut table, &point)?;
            let table = Value::Table(method::with_presets(table.try_into().map_err(Error::settings)?)?);
            // Each with its place in the list, so that the variants of one detector end up side by side.
            let mut detectors: Vec<(usize, Value)> = Vec::new();
            for point in grid(&detector_axes) {
                let mut changed = table.clone();
                apply(&mut changed, &point)?;
                let listed = changed.get("detectors").and_then(Value::as_array).cloned().unwrap_or_default();
                for (place, detector) in listed.into_iter().enumerate() {
                    if detectors.iter().all(|(_, other)| *other != detector) {
                        detectors.push((place, detector));
                    }
                }
            }
            detectors.sort_by_key(|&(place, _)| place);
            let detectors: Vec<Value> = detectors.into_iter().map(|(_, detector)| detector).collect();
            let mut table: Table = table.try_into().map_err(Error::settings)?;
            if !detector_axes.is_empty() {
                table.insert("detectors".into(), detectors.into());
            }
            if swept {
                table.insert("variant_of".into(), name.as_str().into());
            }
            if table.get("name").is_none_or(Value::is_str) {
                table.insert("name".into(), format!("{name}{}", suffix(point)).into());
            }
            registry.with_fingerprints(|registry| Method::new(table, place, folder, registry))
        };
        let variants: Result<_> = grid(&training_axes).into_iter().map(variant).collect();
        variants.map_err(|error| self.blame(Some(place), error.under(place).under("method")))
    }

    pub(super) fn scenarios(&self, experiment: &Table, folder: &Path) -> Result<Vec<Scenario>> {
        let scenario = |point: Point| {
            let mut table = Value::Table(experiment.clone());
            apply(&mut table, &point)?;
            Ok(Scenario {
                condition: suffix(point.iter().copied().filter(|(key, _)| !POOLED.contains(key))),
                suffix: suffix(point),
                settings: read_settings(table.try_into().map_err(Error::settings)?, folder)?,
            })
        };
        let scenarios: Result<_> = grid(&self.shared_axes()).into_iter().map(scenario).collect();
        scenarios.map_err(|error| self.blame(None, error))
    }

    /// Moves an error in a swept setting to the line of its axis.
    fn blame(&self, method: Option<usize>, error: Error) -> Error {
        let Error::Settings { key, message } = error else { return error };
        let sets = |axis: &&Axis| axis.key.rsplit('.').next() == key.0.last().map(String::as_str);
        let axis = self.axes.iter().filter(|axis| axis.method == method).find(sets);
        Error::Settings { key: axis.map_or(key.clone(), |axis| axis.written.clone()), message }
    }

    /// What is left of the table once the methods' variants are written out.
    pub(super) fn unexpanded(&self) -> Table {
        let axes = self.shared_axes().into_iter().map(|axis| (axis.key.clone(), axis.values.clone().into()));
        axes.chain(self.choose_as_written.clone().map(|choose| ("choose".into(), choose))).collect()
    }

    fn shared_axes(&self) -> Vec<&Axis> {
        self.axes.iter().filter(|axis| axis.method.is_none()).collect()
    }
}

/// `a.b = [..]` without quotes is a nested table; both spellings give the same axis.
fn collect_axes(steps: Vec<String>, value: Value, methods: &[Value], axes: &mut Vec<Axis>) -> Result<()> {
    let values = match value {
        Value::Table(inner) => {
            return inner.into_iter().try_for_each(|(step, value)| {
                collect_axes([steps.as_slice(), &[step]].concat(), value, methods, axes)
            });
        }
        Value::Array(values) if !values.is_empty() => values,
        _ => return Err(Error::settings("must be a list of the values to try")),
    };
    if let Some(again) =
        values.iter().enumerate().take(MAX_COMBINATIONS).find(|(index, value)| values[..*index].contains(value))
    {
        return Err(Error::settings(format!("{} is listed twice", again.1)));
    }
    let key = steps.join(".");
    let first = key.split('.').next().unwrap_or_default();
    let (method, key) = match key.strip_prefix("method.") {
        Some(rest) => pick(methods, rest).map(|(index, rest)| (Some(index), rest.to_owned()))?,
        None if key == "data.preset" => {
            return Err(Error::settings("sweep whole tables: data = [{ preset = ..., path = ... }, ...]"));
        }
        None if ["seed", "data", "split"].contains(&first) => (None, key),
        None => {
            return Err(Error::settings(settings::not_one_of(
                "key",
                first,
                ["seed", "data", "split", "method", "choose"],
            )));
        }
    };
    axes.push(Axis { key, written: Key([vec!["sweep".into()], steps].concat()), method, values });
    Ok(())
}

/// Every combination, the last axis changing fastest. No axes give one empty point.
fn grid<'a>(axes: &[&'a Axis]) -> Vec<Point<'a>> {
    axes.iter().fold(vec![Vec::new()], |points, axis| {
        let extend = |point: &Point<'a>| {
            axis.values
                .iter()
                .map(|value| [point.as_slice(), &[(axis.key.as_str(), value)]].concat())
                .collect::<Vec<_>>()
        };
        points.iter().flat_map(extend).collect()
    })
}

fn apply(target: &mut Value, point: &Point) -> Result<()> {
    point.iter().try_for_each(|(key, value)| set(target, key, (*value).clone()).map(drop))
}
