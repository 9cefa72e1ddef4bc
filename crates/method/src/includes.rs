//! Settings that stand in a file of their own, such as `taxonomy = "types.toml"`.
//!
//! They are read with the experiment, so a resolved experiment and a saved model hold the content and never the path.

use std::path::Path;

use kinless_core::{Error, Result, settings};
use toml::{Table, Value};

/// Replaces each path under one of `keys`, at any depth, by what that file holds under the same key.
pub(super) fn read(settings: &mut Value, keys: &[&str], folder: &Path) -> Result<()> {
    match settings {
        Value::Table(table) => table.iter_mut().try_for_each(|(key, inner)| {
            let outcome = match inner.as_str().filter(|name| keys.contains(&key.as_str()) && name.ends_with(".toml")) {
                Some(name) => content(&folder.join(name), key).map(|content| *inner = content),
                None => read(inner, keys, folder),
            };
            outcome.map_err(|error| error.under(key))
        }),
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .try_for_each(|(at, item)| read(item, keys, folder).map_err(|error| error.under(at))),
        _ => Ok(()),
    }
}

fn content(path: &Path, key: &str) -> Result<Value> {
    let refuse = |why: String| Error::settings(format!("{}: {why}", path.display()));
    if !path.is_file() {
        return Err(refuse("there is no such file".into()));
    }
    let mut file = settings::read_text(path)?.parse::<Table>().map_err(|cause| refuse(cause.to_string()))?;
    file.remove(key).ok_or_else(|| refuse(format!("it has no key `{key}`")))
}
