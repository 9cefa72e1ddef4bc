//! The tables of an experiment file.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use kinless_core::{Error, Result, settings};
use kinless_data::{DataSettings, SplitSettings};
use kinless_method::{method, presets};
use kinless_models::device::Devices;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::inbox::InboxSettings;
use super::slurm::SlurmSettings;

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
    pub(super) method: Vec<Table>,
    /// Lists of values by dotted key; every combination runs.
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub(super) sweep: Table,
    /// The inboxes that methods with `together = true` judge.
    #[serde(default, skip_serializing_if = "InboxSettings::is_default")]
    pub(crate) inbox: InboxSettings,
    /// What `--slurm` asks the scheduler for.
    #[serde(default, skip_serializing_if = "SlurmSettings::is_default")]
    pub(crate) slurm: SlurmSettings,
    /// What a resolved experiment was run with. It changes nothing.
    pub(crate) provenance: Option<Provenance>,
}

impl Settings {
    pub(super) fn base(&self) -> &Path {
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

pub(super) fn read_settings(mut table: Table, folder: &Path) -> Result<Settings> {
    if let Some(Value::Table(data)) = table.get_mut("data") {
        *data = presets::apply(DATA_PRESETS, std::mem::take(data)).map_err(|error| error.under("data"))?;
    }
    if table.get("method").is_some_and(Value::is_table) {
        return Err(Error::settings("write [[method]], with two brackets").under("method"));
    }
    let mut settings: Settings = settings::read(table)?;
    settings.slurm.check().map_err(|error| error.under("slurm"))?;
    settings.inbox.check().map_err(|error| error.under("inbox"))?;
    settings.data.check().map_err(|error| error.under("data"))?;
    settings.split.check().map_err(|error| error.under("split"))?;
    let base = settings.base.insert(settings.base.as_ref().map_or(folder.into(), |base| folder.join(base)));
    settings.data.resolve(base);
    settings.split.resolve(base);
    Ok(settings)
}
