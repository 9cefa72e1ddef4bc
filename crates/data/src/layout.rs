//! How the cells of a table become rows, whatever its file format.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kinless_core::{Error, Result, Tokens, Values, ViewKind};
use kinless_features::fold622;

use crate::columns::{Field, canonical, fields, is_index, is_reserved, require_chosen};
use crate::matching::Matching;
use crate::readers::Request;
use crate::rows::{Rows, Sample, matrix};
use crate::target::Target;
use crate::text::quote;
use crate::{Features, Missing};

/// The most columns that a table may have: a byte plot of 1,024 by 1,024 pixels, and some more.
pub const MAX_COLUMNS: usize = 1_100_000;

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
    kind: ViewKind,
    matching: Matching,
    missing: Missing,
}

impl Layout {
    /// Sorts `names` into reserved columns, features and the rest.
    pub fn new(path: &Path, names: Vec<String>, request: &Request) -> Result<Self> {
        let settings = request.settings;
        if names.len() > MAX_COLUMNS {
            return Err(Error::file(path, format!("has more columns than the limit of {MAX_COLUMNS}")));
        }
        if request.model.is_none() {
            request.columns.lock().expect("no thread fails while it holds the list").extend_from_slice(&names);
        }
        let plain: Vec<String> = names.iter().map(|name| canonical(name)).collect();
        let mut fields = fields(&plain, settings);
        let has = |wanted| fields.iter().any(|&(field, _)| field == wanted);
        if request.needs_family {
            require_chosen(&names, settings)?;
            if !has(Field::Family) {
                let shown: Vec<String> = names.iter().take(6).map(|name| quote(name)).collect();
                let advice = "name one with `family_column`, give a `labels` file, or choose the dataset's `preset`";
                let message = format!("has no `family` column; {advice}. Its columns start {}", shown.join(", "));
                return Err(Error::file(path, message));
            }
        }
        let held = if has(Field::Opcodes) {
            ViewKind::Opcodes
        } else if has(Field::Text) {
            ViewKind::Text
        } else {
            ViewKind::Matrix
        };
        let asked = settings.features.filter(|&it| it == Features::Opcodes).map(|_| ViewKind::Opcodes);
        let kind = request.model.map(|view| view.kind).or(asked).unwrap_or(held);
        if kind != held && kind != ViewKind::Matrix && !(kind == ViewKind::Text && has(Field::Text)) {
            return Err(Error::file(path, format!("holds {held}, but {kind} are needed")));
        }
        fields.retain(|&(field, _)| match field {
            Field::Opcodes => kind == ViewKind::Opcodes,
            Field::Text => kind == ViewKind::Text,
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
        let mut matching = Matching::default();
        if kind == ViewKind::Matrix {
            let offered: Vec<&str> = numeric.iter().map(|&column| names[column].as_str()).collect();
            let asked = settings.features.map(|features| Target::new(features, settings));
            let model = request.model.and_then(|view| view.features.as_deref());
            matching = Matching::new(&offered, asked, model).map_err(|why| Error::file(path, why))?;
            numeric = matching.order.iter().map(|&place| numeric[place]).collect();
        } else {
            numeric.clear();
        }
        Ok(Self { path: path.into(), names, fields, numeric, kind, matching, missing: settings.missing })
    }

    /// Takes the ids from pandas' index, if there are no others and it `holds_names` rather than row numbers.
    pub fn ids_from_index(&mut self, holds_names: impl Fn(&usize) -> bool) {
        if self.fields.iter().all(|&(field, _)| field != Field::Id) {
            let index = self.names.iter().position(|name| is_index(&canonical(name)));
            self.fields.extend(index.filter(holds_names).map(|column| (Field::Id, column)));
        }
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
    texts: Vec<Arc<str>>,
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
            ViewKind::Opcodes => self.tokens.rows.resize_with(rows, Arc::default),
            ViewKind::Text => self.texts.resize_with(rows, Arc::default),
            _ => self.values.resize(rows * self.layout.numeric.len(), 0.0),
        }
    }

    fn fill(&mut self, sample: &mut Sample, cells: &impl Cells) -> Result<(), String> {
        let layout = self.layout;
        let at = |column: usize| move |why| format!("column {}: {why}", quote(&layout.names[column]));
        for &(field, column) in &layout.fields {
            let text = cells.text(column).map_err(at(column))?;
            match field {
                Field::Opcodes => {
                    sample.flags.extend(text.is_empty().then(|| "no opcodes".into()));
                    self.tokens.push(text.split_whitespace());
                }
                Field::Text => self.texts.push(text.into()),
                _ => field.set(sample, &text).map_err(at(column))?,
            }
        }
        for &column in &layout.numeric {
            let value = cells
                .number(column)
                .map_err(|why| why + "; a column that is no feature goes in `ignore_columns`")
                .map_err(at(column))?;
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
            ViewKind::Opcodes => Values::Opcodes(self.tokens.finish()),
            ViewKind::Text => Values::Text(self.texts),
            _ if self.layout.matching.fold => {
                let folded = self.values.chunks(self.layout.numeric.len()).flat_map(fold622);
                matrix(folded.collect(), &self.layout.matching.features)
            }
            _ => matrix(self.values, &self.layout.matching.features),
        };
        Rows::new(self.samples, inputs.into())
    }
}
