//! All that can be checked or decided before any training: the data, the draws and the list of trials.

use std::collections::BTreeMap;
use std::path::Path;

use kinless_core::record::{DataSummary, DrawSummary};
use kinless_core::{Dataset, Draw, Error, Result, Role, Seed, VERSION};
use kinless_data::{DataSettings, LoadOptions};
use kinless_method::Method;
use kinless_models::device::{self, Devices};
use toml::Value;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::names::FileNames;
use crate::Experiment;
use crate::experiment::{Provenance, Scenario};

/// A dataset, as one `[data]` table gives it.
pub(crate) struct Data {
    pub(super) settings: DataSettings,
    pub(crate) dataset: Dataset,
    pub(crate) summary: DataSummary,
    /// By method, a hash of each row as each of its members sees it.
    pub(super) twin_keys: Vec<Vec<Vec<u128>>>,
}

pub(crate) struct PlannedDraw {
    /// Its place in [`Plan::data`].
    pub(super) data: usize,
    pub(super) draw: Draw,
    pub(crate) summary: DrawSummary,
    pub(super) seed: Seed,
}

/// One method on one draw.
pub(crate) struct PlannedTrial {
    pub(crate) draw: usize,
    pub(crate) method: usize,
    /// What its files are called.
    pub(super) file: String,
}

pub(crate) struct Plan<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(super) devices: Devices,
    pub(crate) data: Vec<Data>,
    pub(crate) draws: Vec<PlannedDraw>,
    pub(crate) trials: Vec<PlannedTrial>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(experiment: &'a Experiment, devices: Devices, options: &LoadOptions) -> Result<Self> {
        let mut plan = Self { experiment, devices, data: Vec::new(), draws: Vec::new(), trials: Vec::new() };
        for scenario in &experiment.scenarios {
            plan.add(scenario, options).map_err(|error| experiment.locate(error))?;
        }
        let mut names = FileNames::default();
        for (draw, planned) in plan.draws.iter().enumerate() {
            for (method, Method { name, .. }) in experiment.methods.iter().enumerate() {
                plan.trials.push(PlannedTrial {
                    draw,
                    method,
                    file: names.claim(&format!("{name}-{}", planned.draw.name)),
                });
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
        for method in methods {
            method
                .classifier
                .views_among(&dataset.inputs.schemas())
                .and_then(|_| method.classifier.accepts(outliers))
                .and_then(|()| if validated { Ok(()) } else { self.does_without_validation(method) })
                .map_err(|error| error.under(method.place).under("method"))?;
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
        match fitted.or(chosen).or(detector.map(|named| named.name.as_str())) {
            Some(part) => Err(Error::settings(format!("{part} is fitted on validation rows, but the split has none"))),
            None => Ok(()),
        }
    }

    pub(crate) fn method(&self, trial: &PlannedTrial) -> &Method {
        &self.experiment.methods[trial.method]
    }

    pub(super) fn title(&self, trial: &PlannedTrial) -> String {
        format!("{} on {}", self.method(trial).name, self.draws[trial.draw].draw.name)
    }

    pub(super) fn gpus(&self) -> usize {
        if let Devices::Cuda(gpus) = &self.devices { gpus.len() } else { 0 }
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

    /// Hashes of all that decides the results, by the words that name each. A folder is resumed only if all match.
    pub(super) fn identity(&self) -> Result<BTreeMap<String, String>> {
        let hex = |bytes: &[u8]| format!("{:032x}", xxh3_128(bytes));
        let methods = Value::from(
            self.experiment.methods.iter().map(|method| Value::from(method.resolved())).collect::<Vec<_>>(),
        );
        let data: Vec<&str> = self.data.iter().map(|data| data.summary.checksum.as_str()).collect();
        let draws: Vec<_> =
            self.draws.iter().map(|draw| (&draw.summary.name, &draw.summary.checksum, draw.seed.0)).collect();
        let mut named_files = Xxh3::new();
        hash_named_files(&methods, self.experiment.folder(), &mut named_files);
        // The program itself counts, because a rebuilt plug-in has the same settings and other results.
        let program = std::env::current_exe().and_then(std::fs::read).map_or(VERSION.into(), |bytes| hex(&bytes));
        let parts = [
            ("methods", hex(format!("{methods} {:?}", self.experiment.choose).as_bytes())),
            ("data", data.join(" ")),
            ("seed or splits", hex(format!("{draws:?}").as_bytes())),
            ("device", if self.gpus() == 0 { "cpu" } else { "cuda" }.into()),
            ("files that its methods name", format!("{:032x}", named_files.digest128())),
            ("build of kinless", program),
        ];
        Ok(parts.into_iter().map(|(part, hash)| (part.to_owned(), hash)).collect())
    }
}

/// Adds the content of every file that a setting names, such as the script of a `command` detector.
fn hash_named_files(value: &Value, folder: &Path, hash: &mut Xxh3) {
    match value {
        Value::String(text) if folder.join(text).is_file() => {
            hash.update(&std::fs::read(folder.join(text)).unwrap_or_default())
        }
        Value::Array(items) => items.iter().for_each(|item| hash_named_files(item, folder, hash)),
        Value::Table(table) => {
            let folder = table.get("directory").and_then(Value::as_str).map_or(folder, Path::new);
            table.values().for_each(|item| hash_named_files(item, folder, hash));
        }
        _ => {}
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
