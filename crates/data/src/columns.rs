//! What the columns of a table mean, whatever its file format, and how its cells become rows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kinless_core::{Error, FeatureSet, InputKind, Inputs, Result};

use crate::readers::Request;
use crate::rows::{Rows, Sample, Tokens, matrix};
use crate::text::{is_missing, quote};
use crate::{DataSettings, Features, Missing};

/// A reserved column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Id,
    Family,
    FirstSeen,
    Group,
    Period,
    Path,
    Opcodes,
    Text,
}

impl Field {
    const ALL: [Self; 8] =
        [Self::Id, Self::Family, Self::FirstSeen, Self::Group, Self::Period, Self::Path, Self::Opcodes, Self::Text];

    /// The names that it goes by unless the user chooses one, best first.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Id => &["id", "sha256", "sha1", "md5"],
            Self::Family => &["family"],
            Self::FirstSeen => &["first_seen"],
            Self::Group => &["group"],
            Self::Period => &[],
            Self::Path => &["path"],
            Self::Opcodes => &["opcodes"],
            Self::Text => &["text"],
        }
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
            Self::Family => sample.family = given(),
            Self::FirstSeen => sample.first_seen = given(),
            Self::Group => sample.group = given(),
            Self::Path => sample.path = given().map(PathBuf::from),
            Self::Period => sample.later = given().map(|text| is_later(&text)).transpose()?,
            Self::Opcodes | Self::Text => {}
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
    Field::ALL.into_iter().filter_map(|field| Some((field, find(field)?))).collect()
}

/// Refuses a column that the settings name and that `names` lacks.
pub fn require_chosen(names: &[String], settings: &DataSettings) -> Result<()> {
    for (key, chosen) in Field::ALL.into_iter().filter_map(|field| field.chosen(settings)) {
        if !names.iter().any(|name| canonical(name) == canonical(chosen)) {
            let message = kinless_core::settings::not_one_of("column", chosen, names.iter().map(String::as_str));
            return Err(Error::settings(message).under(key));
        }
    }
    Ok(())
}

/// The use of each column of one table.
#[derive(Debug)]
pub struct Layout {
    /// The file.
    pub path: PathBuf,
    /// The name of each column.
    pub names: Vec<String>,
    /// The reserved columns that are read.
    pub fields: Vec<(Field, usize)>,
    /// The column behind each feature.
    pub numeric: Vec<usize>,
    kind: InputKind,
    features: Arc<FeatureSet>,
    missing: Missing,
}

impl Layout {
    /// Sorts `names` into reserved columns, features and the rest.
    pub fn new(path: &Path, names: Vec<String>, request: &Request) -> Result<Self> {
        let settings = request.settings;
        let plain: Vec<String> = names.iter().map(|name| canonical(name)).collect();
        let mut fields = fields(&plain, settings);
        let has = |wanted| fields.iter().any(|&(field, _)| field == wanted);
        if request.labelled && settings.labels.is_none() {
            require_chosen(&names, settings)?;
            if !has(Field::Family) {
                let shown: Vec<String> = names.iter().take(6).map(|name| quote(name)).collect();
                let advice = "name one with `family_column`, or give a `labels` file";
                let message = format!("has no `family` column; {advice}. Its columns start {}", shown.join(", "));
                return Err(Error::file(path, message));
            }
        }
        let held = if has(Field::Opcodes) {
            InputKind::Opcodes
        } else if has(Field::Text) {
            InputKind::Text
        } else {
            InputKind::Matrix
        };
        let asked = settings.features.filter(|&it| it == Features::Opcodes).map(|_| InputKind::Opcodes);
        let kind = request.kind.or(asked).unwrap_or(held);
        if kind != held && kind != InputKind::Matrix && !(kind == InputKind::Text && has(Field::Text)) {
            return Err(Error::file(path, format!("holds {held}, but {kind} are needed")));
        }
        fields.retain(|&(field, _)| match field {
            Field::Opcodes => kind == InputKind::Opcodes,
            Field::Text => kind == InputKind::Text,
            _ => true,
        });

        let mut seen = HashMap::new();
        let mut numeric = Vec::new();
        for (column, (name, plain)) in names.iter().zip(&plain).enumerate().filter(|(_, (_, it))| !is_index(it)) {
            let reserved = is_reserved(name, settings);
            if let Some(first) = seen.insert(if reserved { plain } else { name }, column) {
                let message = format!("columns {} and {} are both named {}", first + 1, column + 1, quote(name));
                return Err(Error::file(path, message));
            }
            if !reserved && !settings.ignore_columns.iter().any(|it| canonical(it) == *plain) {
                numeric.push(column);
            }
        }
        let mut features = Arc::default();
        if kind == InputKind::Matrix {
            let offered: Vec<&str> = numeric.iter().map(|&column| names[column].as_str()).collect();
            let (set, order) = request.choose_columns(&offered).map_err(|why| Error::file(path, why))?;
            (features, numeric) = (set, order.into_iter().map(|place| numeric[place]).collect());
        } else {
            numeric.clear();
        }
        Ok(Self { path: path.into(), names, fields, numeric, kind, features, missing: settings.missing })
    }

    /// An empty batch of this table.
    pub fn builder(&self) -> Builder<'_> {
        Builder { layout: self, samples: Vec::new(), values: Vec::new(), tokens: Tokens::default(), texts: Vec::new() }
    }
}

/// The cells of one row of a table, by column.
pub trait Cells {
    /// A cell as text.
    fn text(&self, column: usize) -> Result<std::borrow::Cow<'_, str>, String>;
    /// A cell as a number; NaN if it is missing.
    fn number(&self, column: usize) -> Result<f32, String>;
}

/// Gathers a batch from the rows of a table.
pub struct Builder<'a> {
    layout: &'a Layout,
    samples: Vec<Sample>,
    values: Vec<f32>,
    tokens: Tokens,
    texts: Vec<String>,
}

impl Builder<'_> {
    /// Adds a row. If it cannot be read, its fault says so at `place`, such as "line 7".
    pub fn push(&mut self, cells: Result<impl Cells, String>, place: impl FnOnce() -> String) {
        let mut sample = Sample::default();
        if let Err(why) = cells.and_then(|cells| self.fill(&mut sample, &cells)) {
            sample.fault = Some(Box::new(Error::file(&self.layout.path, format!("{}: {why}", place()))));
        }
        self.samples.push(sample);
        let rows = self.samples.len();
        match self.layout.kind {
            InputKind::Opcodes => self.tokens.rows.resize_with(rows, Arc::default),
            InputKind::Text => self.texts.resize(rows, String::new()),
            _ => self.values.resize(rows * self.layout.numeric.len(), 0.0),
        }
    }

    fn fill(&mut self, sample: &mut Sample, cells: &impl Cells) -> Result<(), String> {
        let layout = self.layout;
        let at = |column: usize| move |why| format!("column {}: {why}", quote(&layout.names[column]));
        for &(field, column) in &layout.fields {
            let text = cells.text(column).map_err(at(column))?;
            match field {
                Field::Opcodes => self.tokens.push(text.split_whitespace()),
                Field::Text => self.texts.push(text.into_owned()),
                _ => field.set(sample, &text).map_err(at(column))?,
            }
        }
        for &column in &layout.numeric {
            let value = cells.number(column).map_err(at(column))?;
            if !value.is_finite() && layout.missing == Missing::Refuse {
                let why = "the value is empty, NaN or infinite; mend it, or set `missing = \"zero\"`";
                return Err(at(column)(why.into()));
            }
            self.values.push(if value.is_finite() { value } else { 0.0 });
        }
        Ok(())
    }

    /// The batch.
    pub fn finish(self) -> Rows {
        let inputs = match self.layout.kind {
            InputKind::Opcodes => self.tokens.finish(),
            InputKind::Text => Inputs::Text(self.texts),
            _ => matrix(self.values, &self.layout.features),
        };
        Rows { samples: self.samples, inputs, failures: Vec::new() }
    }
}
