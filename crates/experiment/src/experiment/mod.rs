//! Experiment files: reading them, checking every setting, and spelling out every default.

mod inbox;
mod keys;
mod settings;
mod slurm;
mod sweep;
mod text;

use std::path::Path;

pub use inbox::InboxSettings;
use kinless_core::{Error, Registry, Result, ensure};
use kinless_data::DataSettings;
use kinless_method::Method;
use kinless_models::device::Devices;
use settings::read_settings;
pub use settings::{DATA_PRESETS, Settings};
pub(crate) use settings::{Provenance, Scenario};
pub use slurm::SlurmSettings;
pub(crate) use sweep::Criterion;
use sweep::Sweep;
use text::ExperimentText;
use toml::Table;

/// A checked experiment, ready for [`run`](crate::run()).
pub struct Experiment {
    text: ExperimentText,
    /// With every default filled in, and every method and swept variant of one written out.
    pub(crate) settings: Settings,
    pub(crate) methods: Vec<Method>,
    /// By method, what its components [depend on](Registry::depends_on).
    pub(crate) fingerprints: Vec<Vec<String>>,
    pub(crate) registry: Registry,
    pub(crate) scenarios: Vec<Scenario>,
    pub(crate) choose: Option<Criterion>,
}

impl Experiment {
    /// Reads and checks an experiment file. `overrides` are `KEY=VALUE` strings, as for `--set`.
    pub fn read(path: impl AsRef<Path>, overrides: &[String], registry: &Registry) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&kinless_core::settings::read_text(path)?, path, overrides, registry)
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
        let path = path.as_ref();
        let table = text.parse().map_err(|cause| Error::settings(format!("{}: {cause}", path.display())))?;
        let (text, table) = ExperimentText::new(text, table, path, overrides)?;
        Self::check(&text, table, registry).map_err(|error| text.locate(error))
    }

    /// As [`parse`](Self::parse), from a table that a program has put together. Errors name keys, but no lines.
    pub fn from_table(table: Table, path: impl AsRef<Path>, overrides: &[String], registry: &Registry) -> Result<Self> {
        let (text, table) = ExperimentText::new("", table, path.as_ref(), overrides)?;
        Self::check(&text, table, registry).map_err(|error| text.locate(error))
    }

    fn check(text: &ExperimentText, table: Table, registry: &Registry) -> Result<Self> {
        let mut settings = read_settings(table.clone(), &text.folder)?;
        let sweep = Sweep::new(&settings.sweep, &settings.method).map_err(|error| error.under("sweep"))?;

        let (mut methods, mut fingerprints) = (Vec::<Method>::new(), Vec::new());
        for (index, table) in settings.method.iter().enumerate() {
            for (method, own) in sweep.variants(table, index, settings.base(), registry)? {
                let taken = methods.iter().any(|other| other.name == method.name);
                ensure(!taken, "name", format!("given, and not `{}`: another method has that name", method.name))
                    .map_err(|error| error.under(index).under("method"))?;
                methods.push(method);
                fingerprints.push(own);
            }
        }
        let rivals = methods.iter().any(|method| method.variant_of.is_some());
        ensure(rivals || sweep.choose.is_none(), "choose", "beside a list of values for a method's setting")
            .map_err(|error| error.under("sweep"))?;
        let judged = methods.iter().any(|method| method.together);
        ensure(judged || settings.inbox.is_default(), "inbox", "beside a method with `together = true`")?;
        let scenarios = sweep.scenarios(&table, &text.folder)?;
        if scenarios.iter().all(|it| it.settings.split.validation == 0.0 && it.settings.split.file.is_none()) {
            methods.iter_mut().try_for_each(|method| method.drop_tuned_detectors(registry))?;
        }
        settings.method = methods.iter().map(Method::resolved).collect();
        settings.sweep = sweep.unexpanded();
        Ok(Self {
            text: text.clone(),
            settings,
            methods,
            fingerprints,
            registry: registry.clone(),
            scenarios,
            choose: sweep.choose,
        })
    }

    /// The file's name without its extension.
    pub fn name(&self) -> &str {
        &self.text.name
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
        self.text.locate(error)
    }
}
