//! All that can be checked or decided before any training: the data, the draws and the list of trials.

use std::collections::BTreeMap;
use std::path::PathBuf;

use kinless_core::record::{DataSummary, DrawSummary, InboxMix, Trial};
use kinless_core::{Dataset, Draw, Error, Result, Role, Seed, VERSION, ViewKind, ensure};
use kinless_data::{DataSettings, LoadOptions};
use kinless_method::{Method, Way};
use kinless_models::device::{self, Devices};

use super::identity::{self, BUILD, DATA, DEVICE, Identity, METHODS, SPLITS, hash};
use super::inbox;
use super::names::FileNames;
use super::options::RunOptions;
use crate::experiment::{Experiment, Provenance, Scenario};

/// A dataset, as one `[data]` table gives it.
pub(crate) struct Data {
    pub(super) settings: DataSettings,
    pub(crate) dataset: Dataset,
    pub(crate) summary: DataSummary,
    /// By method, a hash of each row as each of its members sees it.
    pub(super) twin_keys: Vec<Vec<Vec<u128>>>,
}

pub(crate) struct PlannedDraw {
    /// Its place in [`RunPlan::data`].
    pub(super) data: usize,
    pub(super) draw: Draw,
    pub(crate) summary: DrawSummary,
    pub(super) seed: Seed,
}

/// One method on one draw.
pub(crate) struct PlannedTrial {
    pub(crate) draw: usize,
    pub(crate) method: usize,
    /// Such as `mlp on draw0`.
    pub(super) title: String,
    /// What its files are called; empty until [`RunPlan::name_files`].
    pub(super) file: String,
    pub(super) identity: Identity,
}

pub(crate) struct RunPlan<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(super) devices: Devices,
    pub(crate) data: Vec<Data>,
    pub(crate) draws: Vec<PlannedDraw>,
    pub(crate) trials: Vec<PlannedTrial>,
}

impl<'a> RunPlan<'a> {
    pub(crate) fn new(experiment: &'a Experiment, devices: Devices, options: &RunOptions) -> Result<Self> {
        let load =
            LoadOptions { stop: options.load.stop.clone().or(Some(options.stop.clone())), ..options.load.clone() };
        let mut plan = Self { experiment, devices, data: Vec::new(), draws: Vec::new(), trials: Vec::new() };
        for scenario in &experiment.scenarios {
            options.in_pool(|| plan.add(scenario, &load)).map_err(|error| experiment.locate(error))?;
        }
        let methods: Vec<Identity> = (0..experiment.methods.len()).map(|it| plan.identity_of_method(it)).collect();
        for (draw, planned) in plan.draws.iter().enumerate() {
            let conditions = [
                (DATA.to_owned(), plan.data[planned.data].summary.checksum.clone()),
                (SPLITS.to_owned(), hash(format!("{:?} {}", planned.summary, planned.seed.0))),
            ];
            for (method, mut identity) in methods.iter().cloned().enumerate() {
                identity.conditions.extend(conditions.clone());
                let title = format!("{} on {}", experiment.methods[method].name, planned.draw.name);
                plan.trials.push(PlannedTrial { draw, method, title, file: String::new(), identity });
            }
        }
        let checksum = &plan.data[0].summary.checksum;
        if experiment.settings.provenance.as_ref().is_some_and(|earlier| earlier.data_checksum != *checksum) {
            tracing::warn!("the data has changed since this experiment was resolved, so the results will differ");
        }
        Ok(plan)
    }

    fn add(&mut self, scenario: &Scenario, options: &LoadOptions) -> Result<()> {
        let (settings, methods) = (&scenario.settings, &self.experiment.methods);
        let index = self.data.iter().position(|data| data.settings == settings.data).unwrap_or(self.data.len());
        if index == self.data.len() {
            self.data.push(Data::load(&settings.data, methods, options)?);
        }
        let Data { dataset, twin_keys, .. } = &self.data[index];
        let (seed, keys) = (Seed(settings.seed), twin_keys.concat());
        let splits =
            kinless_data::draws(dataset, &settings.split, seed, &keys).map_err(|error| error.under("split"))?;
        splits.notes.iter().for_each(|note| tracing::warn!("{note}"));

        let outliers = splits.draws.iter().all(|draw| draw.roles.contains(&Some(Role::Outlier)));
        let validated = splits.draws.iter().all(|draw| draw.roles.contains(&Some(Role::Validation)));
        let schemas = dataset.inputs.schemas();
        for method in methods {
            let check = || {
                let views = method.classifier.views_among(&schemas)?;
                let comparable = views.into_iter().any(|view| schemas[view].kind != ViewKind::Files);
                ensure(comparable || !method.together, "together", "left out of a method that reads only whole files")?;
                method.classifier.accepts(outliers)?;
                if validated { Ok(()) } else { self.does_without_validation(method) }
            };
            check().map_err(|error| error.under(method.place).under("method"))?;
        }
        for mut draw in splits.draws {
            let seed = seed.with(&draw.name);
            draw.name += &scenario.suffix;
            let windows = kinless_data::windows(dataset, &settings.split, &draw);
            let condition = scenario.condition.clone();
            let summary = DrawSummary { windows, condition, ..kinless_data::summarise_draw(dataset, &draw) };
            self.draws.push(PlannedDraw { data: index, draw, summary, seed });
        }
        Ok(())
    }

    /// Refuses a method that fits something on validation rows.
    fn does_without_validation(&self, method: &Method) -> Result<()> {
        let chosen = self.experiment.choose.and(method.variant_of.as_ref()).map(|_| "the choice among its variants");
        let detector = method.detectors.iter().find(|named| named.detector.uses_validation());
        let fitted = method.classifier.uses_validation().then_some("its classifier");
        let together = method.together.then_some("judging an inbox together");
        match fitted.or(chosen).or(together).or(detector.map(|named| named.name.as_str())) {
            Some(part) => Err(Error::settings(format!("{part} is fitted on validation rows, but the split has none"))),
            None => Ok(()),
        }
    }

    pub(crate) fn method(&self, trial: &PlannedTrial) -> &Method {
        &self.experiment.methods[trial.method]
    }

    /// What a trial's method is called in the results.
    pub(super) fn label(&self, trial: &PlannedTrial) -> String {
        format!("{}{}", self.method(trial).name, self.draws[trial.draw].summary.condition)
    }

    /// The inboxes that `method` judges, each with the way.
    pub(super) fn inboxes(&self, method: &Method) -> Vec<(InboxMix, Way)> {
        if method.together { self.experiment.settings.inbox.all() } else { Vec::new() }
    }

    pub(super) fn gpus(&self) -> &[usize] {
        if let Devices::Cuda(gpus) = &self.devices { gpus } else { &[] }
    }

    /// The split files that it read.
    pub(super) fn split_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.experiment.scenarios.iter().flat_map(|scenario| &scenario.settings.split.file)
    }

    /// Names each trial's files. One that is among `earlier` keeps its name, whatever has joined the plan since.
    pub(super) fn name_files<'e>(&mut self, earlier: impl Iterator<Item = (&'e str, &'e Trial)>) {
        let earlier: BTreeMap<_, _> =
            earlier.map(|(file, it)| ((it.method.as_str(), it.draw.as_str()), file)).collect();
        let mut names = FileNames::beside(earlier.values().copied());
        for index in 0..self.trials.len() {
            let trial = &self.trials[index];
            let (label, draw) = (self.label(trial), self.draws[trial.draw].draw.name.as_str());
            self.trials[index].file = match earlier.get(&(label.as_str(), draw)) {
                Some(&file) => file.into(),
                None => names.claim(&format!("{}-{draw}", self.method(trial).name)),
            };
        }
    }

    /// The experiment with every default filled in, and with what it ran on.
    pub(super) fn resolved(&self) -> Result<String> {
        let mut settings = self.experiment.settings.clone();
        settings.device = self.devices.clone();
        settings.provenance = Some(Provenance {
            kinless: VERSION.into(),
            libtorch: device::LIBTORCH_VERSION.into(),
            cpu_bf16: device::cpu_has_bf16(),
            data_checksum: self.data[0].summary.checksum.clone(),
        });
        toml::to_string(&settings).map_err(Error::failed)
    }

    /// The part of its trials' identity that does not depend on the draw.
    fn identity_of_method(&self, index: usize) -> Identity {
        let (method, mut files) = (&self.experiment.methods[index], self.experiment.fingerprints[index].clone());
        let mut settings = method.resolved();
        identity::add_named_files(&settings.clone().into(), self.experiment.folder(), &mut files);
        settings.retain(|key, _| !["detectors", "together"].contains(&key));
        let detectors = method.detectors.iter().map(|it| (it.name.clone(), hash(it.settings.0.to_string())));
        let inboxes = self.inboxes(method).into_iter().map(|(mix, way)| {
            let settings = format!("{} {mix:?} {way:?}", method.detectors[0].settings.0);
            (inbox::unjudged(method, mix, way).label(), hash(settings))
        });
        let criterion = self.experiment.choose.filter(|_| method.variant_of.is_some());
        let conditions = [
            (METHODS, hash(format!("{settings:?} {criterion:?}"))),
            (DEVICE, if self.gpus().is_empty() { "cpu" } else { "cuda" }.into()),
            (BUILD, identity::build().into()),
        ];
        Identity {
            conditions: conditions.into_iter().map(|(part, hash)| (part.to_owned(), hash)).collect(),
            detectors: detectors.chain(inboxes).collect(),
            files: hash(files.join(" ")),
        }
    }

    /// Hashes over all trials, by the words that name each.
    pub(super) fn identity(&self) -> BTreeMap<String, String> {
        let mut parts: BTreeMap<&str, String> = BTreeMap::new();
        for PlannedTrial { identity, .. } in &self.trials {
            let conditions = identity.conditions.iter().map(|(part, hash)| (part.as_str(), hash));
            let detectors = identity.detectors.iter().map(|(_, hash)| (METHODS, hash));
            for (part, hash) in conditions.chain(detectors).chain([("files that its methods name", &identity.files)]) {
                *parts.entry(part).or_default() += hash;
            }
        }
        parts.into_iter().map(|(part, all)| (part.to_owned(), hash(all))).collect()
    }
}

impl Data {
    fn load(settings: &DataSettings, methods: &[Method], options: &LoadOptions) -> Result<Self> {
        let wishes: Vec<_> = methods.iter().flat_map(|method| method.classifier.wishes()).collect();
        let dataset = kinless_data::load_views(settings, &wishes, options).map_err(|error| error.under("data"))?;
        let summary = kinless_data::summarise(&dataset);
        tracing::info!(
            "{} rows of {}, in {} families; {} are copies",
            summary.rows,
            summary.input,
            dataset.families.len(),
            summary.copies
        );
        summary.intake.remarks().for_each(|remark| tracing::warn!("{remark}"));
        let twin_keys = methods.iter().map(|method| method.classifier.twin_keys(&dataset.inputs)).collect();
        Ok(Self { settings: settings.clone(), dataset, summary, twin_keys })
    }
}
