//! The reserved columns, and how they are found by name.

use std::path::PathBuf;

use kinless_core::{Error, Result};

use crate::DataSettings;
use crate::ids::Hash;
use crate::rows::Sample;
use crate::text::{is_missing, quote};

/// A reserved column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Id,
    /// A further hash.
    Alias,
    Family,
    FirstSeen,
    Group,
    Period,
    Path,
    Opcodes,
    Text,
    /// One token a line.
    Tokens,
}

impl Field {
    const ALL: [Self; 9] = [
        Self::Id,
        Self::Family,
        Self::FirstSeen,
        Self::Group,
        Self::Period,
        Self::Path,
        Self::Opcodes,
        Self::Text,
        Self::Tokens,
    ];

    /// The name under which it is written.
    pub fn name(self) -> &'static str {
        self.names().first().unwrap_or(&"period")
    }

    /// The names that it goes by unless the user chooses one, best first.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Id => &["id", "sha256", "sha1", "md5", "sha256_hash", "sha1_hash", "md5_hash"],
            Self::Family => &["family"],
            Self::FirstSeen => &["first_seen"],
            Self::Group => &["group"],
            Self::Alias | Self::Period => &[],
            Self::Path => &["path"],
            Self::Opcodes => &["opcodes"],
            Self::Text => &["text"],
            Self::Tokens => &["token_set"],
        }
    }

    /// Whether `name` is only its name when the column holds text. A count called `opcodes` is a feature.
    pub fn needs_text(name: &str) -> bool {
        [Self::Path, Self::Opcodes, Self::Text, Self::Tokens].iter().any(|field| field.name() == name)
    }

    /// Why its column is no feature; `None` if it is the input itself.
    pub fn purpose(self) -> Option<&'static str> {
        Some(match self {
            Self::Id | Self::Alias => "it names the sample",
            Self::Family => "it is the label",
            Self::FirstSeen => "it is the date",
            Self::Group => "it is the group",
            Self::Period => "it is the period",
            Self::Path => "it is the file's path",
            Self::Opcodes | Self::Text | Self::Tokens => return None,
        })
    }

    /// The key and value of the setting that chose its column.
    fn chosen(self, settings: &DataSettings) -> Option<(&'static str, &str)> {
        let (key, name) = match self {
            Self::Id => ("id_column", &settings.id_column),
            Self::Family => ("family_column", &settings.family_column),
            Self::FirstSeen => ("date_column", &settings.date_column),
            Self::Group => ("group_column", &settings.group_column),
            Self::Period => ("period_column", &settings.period_column),
            _ => return None,
        };
        Some((key, name.as_deref()?))
    }

    /// Stores a cell of this column.
    pub fn set(self, sample: &mut Sample, text: &str) -> Result<(), String> {
        let given = || (!is_missing(text)).then(|| text.to_owned());
        match self {
            Self::Id if text.is_empty() => return Err("the id is empty".into()),
            Self::Id => sample.id = text.into(),
            Self::Alias => sample.aliases.extend(Hash::of(text).map(|_| text.into())),
            Self::Family => sample.family = (!text.is_empty()).then(|| text.into()),
            Self::FirstSeen => sample.first_seen = given(),
            Self::Group => sample.group = given(),
            Self::Path => sample.path = given().map(PathBuf::from),
            Self::Period => sample.later = given().map(|text| is_later(&text)).transpose()?,
            Self::Opcodes | Self::Text | Self::Tokens => {}
        }
        Ok(())
    }
}

fn is_later(text: &str) -> Result<bool, String> {
    match text.to_lowercase().trim_end_matches("drift").trim_end_matches(['-', '_', ' ']) {
        "pre" | "before" | "0" | "false" => Ok(false),
        "post" | "after" | "1" | "true" => Ok(true),
        _ => Err(format!("{} is neither `pre` nor `post`", quote(text))),
    }
}

/// A column name without the differences that people do not mean: `First Seen` is `first_seen`.
pub fn canonical(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

/// Whether a row that holds `name` is likely a header.
pub fn is_reserved(name: &str, settings: &DataSettings) -> bool {
    let name = canonical(name);
    let chosen = |field: Field| field.chosen(settings).is_some_and(|(_, chosen)| canonical(chosen) == name);
    Field::ALL.into_iter().any(|field| field.names().contains(&name.as_str()) || chosen(field))
}

/// Whether `name`, in canonical form, is what pandas or R call a column of row numbers.
pub fn is_index(name: &str) -> bool {
    ["", "index", "level_0", "__index_level_0__"].contains(&name) || name.starts_with("unnamed:")
}

/// The reserved columns among `names`, which are canonical.
pub fn fields(names: &[String], settings: &DataSettings) -> Vec<(Field, usize)> {
    let place = |name: &str| names.iter().position(|it| it == name);
    let ignored = |name: &str| settings.ignore_columns.iter().any(|it| canonical(it) == name);
    let find = |field: Field| {
        let chosen = field.chosen(settings).and_then(|(_, name)| place(&canonical(name)));
        chosen.or_else(|| field.names().iter().filter(|name| !ignored(name)).find_map(|name| place(name)))
    };
    let mut fields: Vec<_> = Field::ALL.into_iter().filter_map(|field| Some((field, find(field)?))).collect();
    let hashes = Field::Id.names().iter().filter(|name| !ignored(name)).filter_map(|name| place(name));
    let aliases: Vec<usize> = hashes.filter(|&column| fields.iter().all(|it| it.1 != column)).collect();
    fields.extend(aliases.into_iter().map(|column| (Field::Alias, column)));
    fields
}

/// Refuses a column that the settings name and that `names` lacks.
pub fn require_chosen(names: &[String], settings: &DataSettings) -> Result<()> {
    let ignored = settings.ignore_columns.iter().map(|name| ("ignore_columns", name.as_str()));
    let kept = settings.keep_columns.iter().map(|name| ("keep_columns", name.as_str()));
    for (key, chosen) in Field::ALL.into_iter().filter_map(|field| field.chosen(settings)).chain(ignored).chain(kept) {
        if !names.iter().any(|name| canonical(name) == canonical(chosen)) {
            let message = kinless_core::settings::not_one_of("column", chosen, names.iter().map(String::as_str));
            return Err(Error::settings(message).under(key));
        }
    }
    Ok(())
}
