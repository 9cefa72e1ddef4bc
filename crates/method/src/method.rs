//! One `[[method]]`: a classifier, its detectors and a threshold rule.

use std::path::Path;

use kinless_core::{AnyDetector, Choice, Classifier, Error, Part, Registry, Result, ThresholdRule, ensure, settings};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::{Table, Value};

use super::presets;

/// The keys of a method that are not its classifier's. All other keys are the classifier's settings.
#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Method")]
pub struct Head {
    /// Its name in results. The default is its preset's.
    name: Option<String>,
    /// Novelty detectors; the first is the main one.
    detectors: Option<Vec<Choice>>,
    /// The rule that turns each detector's scores into verdicts.
    threshold: Option<Choice>,
    /// In an experiment, also judge each draw's test and unknown rows as one inbox, in a row of results of its own.
    #[serde(default)]
    together: bool,
    /// Methods with the same value are rivals under `choose`. A sweep sets it.
    variant_of: Option<String>,
}

const HEAD_KEYS: [&str; 6] = ["name", "preset", "detectors", "threshold", "together", "variant_of"];

/// A checked method.
pub struct Method {
    /// Its name in results.
    pub name: String,
    /// The place, among the file's methods, of the one that it comes from.
    pub place: usize,
    /// What it is a variant of, under a sweep.
    pub variant_of: Option<String>,
    /// What names the family.
    pub classifier: Part<dyn Classifier>,
    /// The classifier's settings, with every default filled in.
    pub classifier_settings: Choice,
    /// What scores novelty. The first is the main one.
    pub detectors: Vec<NamedDetector>,
    /// What turns scores into verdicts.
    pub threshold: Part<dyn ThresholdRule>,
    /// Whether an experiment also has it judge inboxes as a whole.
    pub together: bool,
    threshold_settings: Choice,
}

/// A checked detector with its name in results.
pub struct NamedDetector {
    /// Such as `knn(k=1)`.
    pub name: String,
    /// The detector.
    pub detector: Part<dyn AnyDetector>,
    /// Its settings, with every default filled in.
    pub settings: Choice,
}

/// What a method, detector or member is called in dotted keys.
pub fn name_of(item: &Value) -> &str {
    let key = |key| item.get(key).and_then(Value::as_str);
    item.as_str().or(key("name")).or(key("preset")).or(key("kind")).unwrap_or("default")
}

/// A method's table with its preset, and its members' presets, applied.
pub fn with_presets(mut table: Table) -> Result<Table> {
    if !table.contains_key("kind") {
        table.entry("preset").or_insert("default".into());
    }
    let mut table = presets::apply(presets::METHODS, table)?;
    let members = table.get_mut("members").and_then(Value::as_array_mut).into_iter().flatten();
    for (index, member) in members.enumerate() {
        if let Some(own) = member.as_table_mut().filter(|own| own.contains_key("preset")) {
            let mut expanded = with_presets(own.clone()).map_err(|error| error.under(index).under("members"))?;
            expanded.retain(|key, _| own.contains_key(key) || !HEAD_KEYS.contains(&key));
            *own = expanded;
        }
    }
    Ok(table)
}

impl Method {
    /// The preset of this name, such as `default`.
    pub fn preset(name: &str, registry: &Registry) -> Result<Self> {
        Self::new(Table::from_iter([("preset".to_owned(), name.into())]), 0, Path::new("."), registry)
    }

    /// The method whose keys `text` gives, as they stand under `[[method]]` in an experiment.
    pub fn parse(text: &str, registry: &Registry) -> Result<Self> {
        Self::new(text.parse().map_err(Error::settings)?, 0, Path::new("."), registry)
    }

    /// Checks a method's table. `folder` is where the experiment is.
    pub fn new(own: Table, place: usize, folder: &Path, registry: &Registry) -> Result<Self> {
        let registry = &registry.in_folder(folder);
        let default_name = name_of(&own.clone().into()).to_owned();
        let mut table = with_presets(own)?;
        let head: Head = settings::read(table.clone())?;
        let name = head.name.unwrap_or(default_name);
        ensure(!name.trim().is_empty(), "name", "more than blanks")?;

        table.retain(|key, _| !HEAD_KEYS.contains(&key));
        let mut classifier_settings = Choice(table.into());
        let includes: Vec<&str> = registry.entries().iter().flat_map(|entry| entry.includes).copied().collect();
        super::includes::read(&mut classifier_settings.0, &includes, folder)?;
        let classifier: Part<dyn Classifier> = registry.build(&mut classifier_settings).map_err(suggest_head_key)?;
        let mut threshold_settings = head.threshold.unwrap_or("acceptance".into());
        if let Value::Table(rule) = &mut threshold_settings.0 {
            rule.entry("kind").or_insert("acceptance".into());
        }
        let threshold = registry.build(&mut threshold_settings).map_err(|error| error.under("threshold"))?;

        let choices = head.detectors.unwrap_or(vec!["max-softmax".into()]);
        ensure(!choices.is_empty(), "detectors", "a list of at least one")?;
        let mut detectors = Vec::new();
        for (index, choice) in choices.into_iter().enumerate() {
            let named = NamedDetector::new(choice, &*classifier, registry);
            detectors.push(named.map_err(|error| error.under(index).under("detectors"))?);
        }
        tell_apart(&mut detectors).map_err(|error| error.under("detectors"))?;
        Ok(Self {
            name,
            place,
            variant_of: head.variant_of,
            classifier,
            classifier_settings,
            detectors,
            threshold,
            together: head.together,
            threshold_settings,
        })
    }

    /// False if its classifier or main detector is a user's program, which a model file may never lead to.
    pub fn can_be_saved(&self) -> bool {
        self.classifier.can_be_saved() && self.detectors[0].detector.can_be_saved()
    }

    /// Without validation rows nothing is rejected, so detectors that are fitted on them can go at no cost.
    pub fn drop_tuned_detectors(&mut self, registry: &Registry) -> Result<()> {
        for named in self.detectors.extract_if(.., |named| named.detector.uses_validation()) {
            tracing::info!("{}: the detector {} needs validation rows, so it is left out", self.name, named.name);
        }
        if self.detectors.is_empty() {
            self.detectors.push(NamedDetector::new("max-softmax".into(), &*self.classifier, registry)?);
        }
        Ok(())
    }

    /// Its table with every setting written out.
    pub fn resolved(&self) -> Table {
        let mut table = Table::from_iter([("name".to_owned(), self.name.as_str().into())]);
        table.extend(self.variant_of.clone().map(|group| ("variant_of".to_owned(), group.into())));
        table.extend(self.classifier_settings.0.as_table().cloned().unwrap_or_default());
        table.insert("threshold".into(), self.threshold_settings.0.clone());
        table.extend(self.together.then(|| ("together".to_owned(), true.into())));
        let detectors = self.detectors.iter().map(|named| {
            let mut table = Table::from_iter([("name".to_owned(), named.name.as_str().into())]);
            table.extend(named.table().clone());
            Value::Table(table)
        });
        table.insert("detectors".into(), Value::Array(detectors.collect()));
        table
    }
}

/// The classifier only knows its own keys, but the misspelt one may be the method's.
fn suggest_head_key(error: Error) -> Error {
    match error {
        Error::Settings { key, message } if key.0.len() == 1 && message.starts_with("unknown key") => {
            let theirs = message.split('`').nth(3);
            let message = settings::not_one_of("key", &key.0[0], HEAD_KEYS.into_iter().chain(["kind"]).chain(theirs));
            Error::Settings { key, message }
        }
        other => other,
    }
}

impl NamedDetector {
    fn new(mut settings: Choice, classifier: &dyn Classifier, registry: &Registry) -> Result<Self> {
        let name = settings.0.as_table_mut().and_then(|table| table.remove("name"));
        ensure(name.as_ref().is_none_or(Value::is_str), "name", "text in quotes")?;
        let detector: Part<dyn AnyDetector> = registry.build(&mut settings)?;
        detector.accepts(classifier).map_err(|error| match error {
            Error::Settings { key, message } => {
                Error::Settings { key, message: format!("{}: {message}", detector.name) }
            }
            other => other,
        })?;
        Ok(Self { name: name.as_ref().and_then(Value::as_str).unwrap_or(detector.name).into(), detector, settings })
    }

    /// Whether it needs held-out rows that its threshold may then not use.
    pub(crate) fn is_tuned(&self) -> bool {
        self.detector.uses_validation() && !self.detector.only_standardises()
    }

    fn table(&self) -> &Table {
        self.settings.0.as_table().expect("the registry leaves a table")
    }
}

/// Adds the settings that differ to the names of detectors that share one: `knn(k=1)`, `knn(k=50)`.
fn tell_apart(detectors: &mut [NamedDetector]) -> Result<()> {
    let mut names: Vec<String> = Vec::new();
    for detector in detectors.iter() {
        let namesakes = detectors.iter().filter(|other| other.name == detector.name);
        let namesakes: Vec<Option<&Value>> = namesakes.map(|other| Some(&other.settings.0)).collect();
        let differing = differences("", &detector.settings.0, &namesakes);
        let suffix = suffix(differing.iter().map(|(key, value)| (key.as_str(), *value)));
        let name = format!("{}{suffix}", detector.name);
        if names.contains(&name) {
            return Err(Error::settings(format!("`{name}` is listed twice")).under(names.len()));
        }
        names.push(name);
    }
    detectors.iter_mut().zip(names).for_each(|(detector, name)| detector.name = name);
    Ok(())
}

/// The innermost values under the dotted `key` that some of `others` lack.
fn differences<'a>(key: &str, own: &'a Value, others: &[Option<&Value>]) -> Vec<(String, &'a Value)> {
    let below = |step: &dyn std::fmt::Display| if key.is_empty() { step.to_string() } else { format!("{key}.{step}") };
    let length = |value: Option<&Value>| Some(value?.as_array()?.len());
    match own {
        _ if others.iter().all(|other| *other == Some(own)) => Vec::new(),
        Value::Table(table) => {
            let of = |step: &String| others.iter().map(|other| (*other)?.get(step)).collect::<Vec<_>>();
            table.iter().flat_map(|(step, inner)| differences(&below(step), inner, &of(step))).collect()
        }
        Value::Array(items) if others.iter().all(|other| length(*other) == Some(items.len())) => {
            let of = |index: usize| others.iter().map(|other| (*other)?.get(index)).collect::<Vec<_>>();
            items.iter().enumerate().flat_map(|(index, inner)| differences(&below(&index), inner, &of(index))).collect()
        }
        _ => vec![(key.into(), own)],
    }
}

/// Such as `(rate=0.01,batch=64)`, or nothing.
pub fn suffix<'a>(settings: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    let show = |(key, value): (&str, &Value)| format!("{key}={}", value.to_string().replace(['"', ' '], ""));
    let settings: Vec<String> = settings.into_iter().map(show).collect();
    if settings.is_empty() { String::new() } else { format!("({})", settings.join(",")) }
}
