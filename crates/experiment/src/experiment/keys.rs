//! Dotted keys, as `--set` and `[sweep]` write them.

use kinless_core::{Error, Result, settings};
use kinless_method::method;
use toml::{Table, Value};

/// Sets the dotted `key` under `target`, and returns it with list items as indices.
///
/// A list item is picked by its index or its name. Only the preset knows a method's lists, so it is applied on the way.
pub(super) fn set(target: &mut Value, key: &str, value: Value) -> Result<Vec<String>> {
    let (step, rest, inner) = if let Value::Array(items) = target {
        let (index, rest) = pick(items, key)?;
        (index.to_string(), rest, &mut items[index])
    } else {
        if let Value::String(kind) = target {
            *target = Value::Table(Table::from_iter([("kind".to_owned(), kind.as_str().into())]));
        }
        let table =
            target.as_table_mut().ok_or_else(|| Error::settings(format!("`{key}` stands under a plain value")))?;
        let (step, rest) = key.split_once('.').unwrap_or((key, ""));
        if ["detectors", "members"].contains(&step) && !rest.is_empty() && !table.contains_key(step) {
            table.extend(method::with_presets(table.clone())?.remove_entry(step));
        }
        (step.to_owned(), rest, table.entry(step).or_insert_with(|| Table::new().into()))
    };
    if rest.is_empty() {
        *inner = value;
        return Ok(vec![step]);
    }
    Ok(std::iter::once(step).chain(set(inner, rest, value)?).collect())
}

/// The item that `key` starts with, and the rest of the key. Names may hold dots.
pub(super) fn pick<'k>(items: &[Value], key: &'k str) -> Result<(usize, &'k str)> {
    let names: Vec<&str> = items.iter().map(method::name_of).collect();
    let after = |name: &str| {
        key.strip_prefix(name).and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') })
    };
    let named = names
        .iter()
        .enumerate()
        .filter_map(|(index, name)| Some((index, after(name)?)))
        .min_by_key(|(_, rest)| rest.len());
    named
        .or_else(|| (0..items.len()).find_map(|index| Some((index, after(&index.to_string())?))))
        .ok_or_else(|| Error::settings(settings::not_one_of("name", key.split('.').next().unwrap_or(key), names)))
}
