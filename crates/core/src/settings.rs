//! Typed settings from TOML values, with errors that name the key and the nearest valid one.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toml::{Table, Value};

use crate::{Error, Key, Result, nearest};

/// Far above any real experiment; a dataset given by mistake is refused at once.
const MAX_BYTES: u64 = 4 << 20;

/// The text of a file of settings.
pub fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    let refuse = |cause: &dyn std::fmt::Display| {
        Error::settings(format!("cannot read the experiment {}: {cause}", path.display()))
    };
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text))
        .map_err(|cause| refuse(&cause))?;
    if text.len() as u64 > MAX_BYTES { Err(refuse(&"it is larger than 4 MB")) } else { Ok(text) }
}

/// Reads `T` from `table`. Mark `T` with `#[serde(deny_unknown_fields)]`.
pub fn read<T: DeserializeOwned>(table: Table) -> Result<T> {
    serde_path_to_error::deserialize(table).map_err(|error| {
        let steps = error.path().iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } => Some(key.clone()),
            _ => None,
        });
        Error::Settings { key: Key(steps.collect()), message: reword(error.inner().message()) }
    })
}

/// The settings as a table.
pub fn write(settings: &impl Serialize) -> Result<Table> {
    Table::try_from(settings).map_err(Error::settings)
}

/// Says that `word` is no known `what`, and which of `valid` comes nearest.
pub fn not_one_of<'a>(what: &str, word: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(word, valid) {
        Some(best) => format!("unknown {what} `{word}`; did you mean `{best}`?"),
        None => format!("unknown {what} `{word}`; none is accepted here"),
    }
}

/// Lays `over` on `base`. Tables merge key by key, unless they name different kinds of component.
pub fn merge(base: &mut Table, over: Table) {
    for (key, value) in over {
        // A bare name stands for `{ kind = name }`, so its settings can be given without repeating it.
        if let (Some(old @ Value::String(_)), Value::Table(new)) = (base.get_mut(&key), &value)
            && !new.contains_key("kind")
        {
            *old = Value::Table(Table::from_iter([("kind".to_owned(), old.clone())]));
        }
        match (base.get_mut(&key), value) {
            (Some(Value::Table(old)), Value::Table(new))
                if new.get("kind").is_none_or(|kind| old.get("kind") == Some(kind)) =>
            {
                merge(old, new);
            }
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// serde says "unknown field `x`, expected one of `a`, `b`"; one suggestion reads better than the list.
pub fn reword(message: &str) -> String {
    for (serde_says, what) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((word, valid)) = message.strip_prefix(serde_says).and_then(|rest| rest.split_once("`, ")) {
            return not_one_of(what, word, valid.split('`').skip(1).step_by(2));
        }
    }
    message.to_owned()
}
