//! An experiment's text and `--set` overrides, and the way back from a setting to its line.

use std::path::{Path, PathBuf};

use kinless_core::{Error, Key, Result};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::keys::set;

#[derive(Debug, Clone)]
pub(super) struct ExperimentText {
    pub(super) name: String,
    pub(super) folder: PathBuf,
    path: PathBuf,
    text: String,
    /// Each override as it was typed, with the key that it set.
    overrides: Vec<(String, Vec<String>)>,
}

impl ExperimentText {
    /// `table` is what `text` says, if there is a text. It comes back with the overrides applied.
    pub(super) fn new(text: &str, mut table: Table, path: &Path, overrides: &[String]) -> Result<(Self, Table)> {
        if table.get("method").is_none_or(|methods| methods.as_array().is_some_and(Vec::is_empty)) {
            table.insert("method".into(), Value::Array(vec![Table::new().into()]));
        }
        let absolute = std::path::absolute(path).map_err(Error::io(path))?;
        let mut this = Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            folder: absolute.parent().unwrap_or(&absolute).into(),
            path: path.into(),
            text: text.into(),
            overrides: Vec::new(),
        };
        for typed in overrides {
            let key = apply_override(&mut table, typed)
                .map_err(|error| Error::settings(format!("--set {typed}: {error}")))?;
            this.overrides.push((typed.clone(), key));
        }
        Ok((this, table))
    }

    /// Rewrites a settings error so that it starts with where the setting was written.
    pub(super) fn locate(&self, error: Error) -> Error {
        let Error::Settings { key, message } = error else { return error };
        let place = match self
            .overrides
            .iter()
            .rfind(|(_, set)| key.0.starts_with(set) || (key.0.len() > 1 && set.starts_with(&key.0)))
        {
            Some((typed, _)) => format!("--set {typed}"),
            None => match self.line_of(&key) {
                Some(line) => format!("{}, line {line}", self.path.display()),
                None => self.path.display().to_string(),
            },
        };
        let shown = Key(key.0.into_iter().filter(|step| step.parse::<usize>().is_err()).collect());
        Error::settings(format!("{place}: {}", Error::Settings { key: shown, message }))
    }

    /// The line of the deepest part of `key` that the file spells out.
    fn line_of(&self, key: &Key) -> Option<usize> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let (mut value, mut offset) = (&root, None);
        for step in &key.0 {
            let found = match value {
                DeValue::Table(table) => {
                    table.iter().find(|(name, _)| name.get_ref() == step).map(|(name, inner)| (name.span(), inner))
                }
                DeValue::Array(items) => {
                    step.parse().ok().and_then(|index: usize| items.get(index)).map(|item| (item.span(), item))
                }
                _ => None,
            };
            let Some((span, inner)) = found else { break };
            (value, offset) = (inner.get_ref(), Some(span.start));
        }
        Some(self.text[..offset?].matches('\n').count() + 1)
    }
}

fn apply_override(table: &mut Table, typed: &str) -> Result<Vec<String>> {
    let (key, text) = typed.split_once('=').ok_or_else(|| Error::settings("write KEY=VALUE"))?;
    let mut value = text.trim().parse().unwrap_or_else(|_| Value::from(text));
    // A path typed in a shell starts where the shell is, if something is there.
    if ["path", "file"].iter().any(|last| key.trim().rsplit('.').next() == Some(last))
        && let Some(path) = value.as_str().map(Path::new).filter(|path| path.exists())
    {
        value = std::path::absolute(path).map_err(Error::io(path))?.to_string_lossy().as_ref().into();
    }
    let mut root = Value::Table(std::mem::take(table));
    let key = set(&mut root, key.trim(), value)?;
    *table = root.try_into().map_err(Error::settings)?;
    Ok(key)
}
