//! Presets: the TOML files under `configs/`, compiled into the program.

use include_dir::{Dir, include_dir};
use kinless_core::{Error, Result, settings};
use toml::{Table, Value};

/// Method presets. Each file holds the keys of one `[[method]]`.
pub const METHODS: &Dir = &include_dir!("$CARGO_MANIFEST_DIR/../../configs/methods");

/// One file.
pub struct Preset {
    /// The file's name without its extension.
    pub name: &'static str,
    text: &'static str,
}

impl Preset {
    /// Its opening comment's first line.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().and_then(|line| line.strip_prefix("# ")).unwrap_or_default()
    }
}

/// The presets in `folder`, by name.
pub fn all(folder: &'static Dir) -> Vec<Preset> {
    let preset = |file: &'static include_dir::File| {
        Some(Preset { name: file.path().to_str()?.strip_suffix(".toml")?, text: file.contents_utf8()? })
    };
    let mut presets: Vec<Preset> = folder.files().filter_map(preset).collect();
    presets.sort_by_key(|preset| preset.name);
    presets
}

/// Replaces the `preset` key of `own`, if it has one, by the preset's keys. Its own keys win.
pub fn apply(folder: &'static Dir, mut own: Table) -> Result<Table> {
    let Some(name) = own.remove("preset") else { return Ok(own) };
    let refuse = |message: String| Error::settings(message).under("preset");
    let name = name.as_str().ok_or_else(|| refuse("must be a name in quotes".into()))?;
    let presets = all(folder);
    let Some(preset) = presets.iter().find(|preset| preset.name == name) else {
        return Err(refuse(settings::not_one_of("preset", name, presets.iter().map(|preset| preset.name))));
    };
    let mut base: Table = preset.text.parse().map_err(Error::settings)?;
    if let Some(Value::Table(data)) = base.remove("data") {
        base = data;
    }
    base = apply(folder, base)?;
    settings::merge(&mut base, own);
    Ok(base)
}
