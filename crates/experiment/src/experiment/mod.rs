//! Experiment files: reading them, checking every setting, and spelling out every default.

mod slurm;
mod source;
mod sweep;

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use kinless_core::{Error, Registry, Result, ensure, settings};
use kinless_data::{DataSettings, SplitSettings};
use kinless_method::{Method, method, presets};
use kinless_models::device::Devices;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use slurm::SlurmSettings;
use source::Source;
pub(crate) use sweep::Criterion;
use sweep::Sweep;
use toml::{Table, Value};

/// Dataset descriptions. Each file holds one `[data]` table.
pub const DATA_PRESETS: &Dir = &include_dir!("$CARGO_MANIFEST_DIR/../../configs/data");

/// An experiment file as it is written.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "kinless experiment")]
pub struct Settings {
    /// Keys every random choice.
    #[serde(default)]
    pub(crate) seed: u64,
    /// Where networks run: `auto`, `cpu`, `cuda`, `cuda:N` or `cuda:N,M`.
    #[serde(default)]
    pub(crate) device: Devices,
    /// Where relative paths start, if not at the experiment file.
    base: Option<PathBuf>,
    /// The dataset.
    pub(crate) data: DataSettings,
    /// Which rows play which role.
    #[serde(default)]
    pub(crate) split: SplitSettings,
    /// The methods to compare. Without any, the `default` preset runs.
    #[serde(default)]
    #[schemars(with = "Vec<method::Head>")]
    method: Vec<Table>,
    /// Lists of values by dotted key; every combination runs.
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    sweep: Table,
    /// What `--slurm` asks the scheduler for.
    #[serde(default, skip_serializing_if = "SlurmSettings::is_default")]
    pub(crate) slurm: SlurmSettings,
    /// What a resolved experiment was run with. It changes nothing.
    pub(crate) provenance: Option<Provenance>,
}

impl Settings {
    fn base(&self) -> &Path {
        self.base.as_ref().expect("reading the settings fills it in")
    }
}

/// The versions and data behind a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Provenance {
    pub(crate) kinless: String,
    pub(crate) libtorch: String,
    /// Whether `precision = "auto"` meant bf16 on the CPU.
    pub(crate) cpu_bf16: bool,
    pub(crate) data_checksum: String,
}

/// One combination of the swept seed, data and split settings. Without such a sweep there is one.
pub(crate) struct Scenario {
    /// Such as `(seed=1)`; it ends the names of the scenario's draws.
    pub(crate) suffix: String,
    /// The part of `suffix` that ends the names of the methods, whose results must not be pooled over it.
    pub(crate) condition: String,
    pub(crate) settings: Settings,
}

/// A checked experiment, ready for [`run`](crate::run()).
pub struct Experiment {
    source: Source,
    /// With every default filled in, and every method and swept variant of one written out.
    pub(crate) settings: Settings,
    pub(crate) methods: Vec<Method>,
    pub(crate) scenarios: Vec<Scenario>,
    pub(crate) choose: Option<Criterion>,
}

impl Experiment {
    /// Reads and checks an experiment file. `overrides` are `KEY=VALUE` strings, as for `--set`.
    pub fn read(path: impl AsRef<Path>, overrides: &[String], registry: &Registry) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&settings::read_text(path)?, path, overrides, registry)
    }

    /// Checks an experiment's text as if it stood at `path`, which gives it its name and its base for relative paths.
    ///
    /// ```
    /// let parse = |text| kinless::Experiment::parse(text, "study.toml", &["seed=3".into()], &kinless::registry());
    /// assert_eq!(parse("[data]\npath = 'features.csv'")?.name(), "study");
    /// assert!(parse("[data]\npth = 'features.csv'").is_err_and(|error| error.to_string().contains("line 2")));
    /// # Ok::<(), kinless::Error>(())
    /// ```
    pub fn parse(text: &str, path: impl AsRef<Path>, overrides: &[String], registry: &Registry) -> Result<Self> {
        let (source, table) = Source::new(text, path.as_ref(), overrides)?;
        Self::check(&source, table, registry).map_err(|error| source.locate(error))
    }

    fn check(source: &Source, table: Table, registry: &Registry) -> Result<Self> {
        let mut settings = read_settings(table.clone(), &source.folder)?;
        let sweep = Sweep::new(&settings.sweep, &settings.method).map_err(|error| error.under("sweep"))?;

        let mut methods: Vec<Method> = Vec::new();
        for (index, table) in settings.method.iter().enumerate() {
            for method in sweep.variants(table, index, settings.base(), registry)? {
                let taken = methods.iter().any(|other| other.name == method.name);
                ensure(!taken, "name", format!("given, and not `{}`: another method has that name", method.name))
                    .map_err(|error| error.under(index).under("method"))?;
                methods.push(method);
            }
        }
        let rivals = methods.iter().any(|method| method.variant_of.is_some());
        ensure(rivals || sweep.choose.is_none(), "choose", "beside a list of values for a method's setting")
            .map_err(|error| error.under("sweep"))?;
        let scenarios = sweep.scenarios(&table, &source.folder)?;
        if scenarios.iter().all(|it| it.settings.split.validation == 0.0 && it.settings.split.file.is_none()) {
            methods.iter_mut().try_for_each(|method| method.drop_tuned_detectors(registry))?;
        }
        settings.method = methods.iter().map(Method::resolved).collect();
        settings.sweep = sweep.unexpanded();
        Ok(Self { source: source.clone(), settings, methods, scenarios, choose: sweep.choose })
    }

    /// The file's name without its extension.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// Its `[data]` table.
    pub fn data(&self) -> &DataSettings {
        &self.settings.data
    }

    /// Its methods, with every swept variant.
    pub fn methods(&self) -> &[Method] {
        &self.methods
    }

    /// Its seed.
    pub fn seed(&self) -> u64 {
        self.settings.seed
    }

    /// Where its networks run.
    pub fn device(&self) -> &Devices {
        &self.settings.device
    }

    /// The folder that its relative paths start at.
    pub(crate) fn folder(&self) -> &Path {
        self.settings.base()
    }

    /// Adds the file and line to a settings error.
    pub fn locate(&self, error: Error) -> Error {
        self.source.locate(error)
    }
}

fn read_settings(mut table: Table, folder: &Path) -> Result<Settings> {
    if let Some(Value::Table(data)) = table.get_mut("data") {
        *data = presets::apply(DATA_PRESETS, std::mem::take(data)).map_err(|error| error.under("data"))?;
    }
    if table.get("method").is_some_and(Value::is_table) {
        return Err(Error::settings("write [[method]], with two brackets").under("method"));
    }
    let mut settings: Settings = settings::read(table)?;
    settings.slurm.check().map_err(|error| error.under("slurm"))?;
    settings.data.check().map_err(|error| error.under("data"))?;
    settings.split.check().map_err(|error| error.under("split"))?;
    let base = settings.base.insert(settings.base.as_ref().map_or(folder.into(), |base| folder.join(base)));
    settings.data.resolve(base);
    settings.split.resolve(base);
    Ok(settings)
}
