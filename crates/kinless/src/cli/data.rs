//! The arguments that name a dataset.

use std::path::PathBuf;

use kinless_core::{Error, Registry, Result};

use crate::Experiment;

#[derive(clap::Args)]
#[group(id = "dataset")]
pub(super) struct Arguments {
    /// A table, a folder or an experiment file; for `inspect`, also a model
    pub(super) data: PathBuf,
    /// The description of a published dataset, such as big2015 or bodmas; `kinless list` has them all
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// Change a setting, such as data.family_column=Class; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Arguments {
    /// The experiment that is named, or else one that has only this data. `last` are further settings, as for `--set`.
    pub(super) fn experiment(&self, last: &[&str], registry: &Registry) -> Result<Experiment> {
        let Self { data, preset, set } = self;
        let preset = preset.iter().map(|name| format!("data.preset={}", toml::Value::from(name.as_str())));
        let set: Vec<String> = preset.chain(set.iter().cloned()).chain(last.iter().map(|&it| it.into())).collect();
        if data.extension().is_some_and(|extension| extension == "toml") {
            return Experiment::read(data, &set, registry);
        }
        let path = data.to_str().ok_or_else(|| Error::settings(format!("{} is not a UTF-8 path", data.display())))?;
        Experiment::parse(&format!("data.path = {}", toml::Value::from(path)), "data", &set, registry)
    }
}
