//! How the cells of a table become rows, whatever its file format.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kinless_core::{Error, Result, TokenSet, TokenSets, Tokens, Values, ViewKind};
use kinless_features::fold622;
use xxhash_rust::xxh3::xxh3_64;

use crate::columns::{Field, canonical, fields, is_index, is_reserved, require_chosen};
use crate::limits::MAX_COLUMNS;
use crate::matching::Matching;
use crate::readers::Request;
use crate::rows::{Rows, Sample, matrix};
use crate::survey::Rounded;
use crate::target::Target;
use crate::text::numbers::Content;
use crate::text::quote;
use crate::{Features, Missing};

/// The columns that are the input in place of numbers, the preferred one first.
const INPUTS: [(Field, ViewKind); 3] =
    [(Field::Opcodes, ViewKind::Opcodes), (Field::Text, ViewKind::Text), (Field::Tokens, ViewKind::Tokens)];

/// The use of each column of one table.
pub struct Layout<'a> {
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
    request: &'a Request<'a>,
}

impl<'a> Layout<'a> {
    /// Sorts `names` into reserved columns, features and the rest. `content` looks at a column's first cells.
    pub fn new(
        path: &Path,
        names: Vec<String>,
        content: impl Fn(usize) -> Content,
        request: &'a Request<'a>,
    ) -> Result<Self> {
        let settings = request.settings;
        if names.len() > MAX_COLUMNS {
            return Err(Error::file(path, format!("has more columns than the limit of {MAX_COLUMNS}")));
        }
        let plain = |(column, name): (usize, &String)| match canonical(name) {
            name if Field::needs_text(&name) && content(column) == Content::Numbers => name + " count",
            name => name,
        };
        let plain: Vec<String> = names.iter().enumerate().map(plain).collect();
        let mut fields = fields(&plain, settings);
        let has = |wanted| fields.iter().any(|&(field, _)| field == wanted);
        if request.needs_family {
            require_chosen(&names, settings)?;
            if !has(Field::Family) {
                let shown: Vec<String> = names.iter().take(6).map(|name| quote(name)).collect();
                let advice = "name one with `family_column`, give a `labels` file, or choose the dataset's `preset`";
                let message = format!("has no `family` column; {advice}. Its header starts {}", shown.join(", "));
                return Err(Error::file(path, message + "; if that is a sample, add a header"));
            }
        }
        let mut offered = INPUTS.into_iter().filter(|&(field, _)| has(field)).map(|(_, kind)| kind);
        let held = offered.clone().next().unwrap_or(ViewKind::Matrix);
        let asked = settings.features.filter(|&it| it == Features::Opcodes).map(|_| ViewKind::Opcodes);
        let kind = request.model.map(|view| view.kind).or(asked).unwrap_or(held);
        if kind != ViewKind::Matrix && !offered.any(|it| it == kind) {
            return Err(Error::file(path, format!("holds {held}, but {kind} are needed")));
        }
        // pandas' index may hold the ids, rather than row numbers.
        let index = plain.iter().position(|name| is_index(name)).filter(|_| !has(Field::Id));
        fields.extend(index.filter(|&column| content(column) == Content::Text).map(|column| (Field::Id, column)));
        fields.retain(|&(field, _)| INPUTS.iter().all(|&it| it.0 != field || it.1 == kind));

        let (path, matching) = (path.into(), Matching::default());
        let mut layout = Self { path, names, fields, numeric: Vec::new(), kind, matching, request };
        let numeric = layout.features(&plain)?;
        if kind == ViewKind::Matrix {
            let offered: Vec<&str> = numeric.iter().map(|&column| layout.names[column].as_str()).collect();
            let asked = settings.features.map(|features| Target::new(features, settings));
            let model = request.model.and_then(|view| view.features.as_deref());
            layout.matching = Matching::new(&offered, asked, model).map_err(|why| Error::file(&layout.path, why))?;
            layout.numeric = layout.matching.order.iter().map(|&place| numeric[place]).collect();
        }
        Ok(layout)
    }

    /// The columns that are features. The survey is told why the others are not.
    fn features(&self, plain: &[String]) -> Result<Vec<usize>> {
        let settings = self.request.settings;
        let is_among = |list: &[String], name| list.iter().any(|it| canonical(it) == canonical(name));
        let (mut seen, mut features, mut survey) = (HashMap::new(), Vec::new(), self.request.survey());
        survey.iter_mut().for_each(|survey| survey.names.extend_from_slice(&self.names));
        for (column, (name, plain)) in self.names.iter().zip(plain).enumerate() {
            let (ignored, reserved) = (is_among(&settings.ignore_columns, name), is_reserved(plain, settings));
            let index = is_index(plain) && !is_among(&settings.keep_columns, name);
            if !ignored
                && !index
                && let Some(first) = seen.insert(if reserved { plain } else { name }, column)
            {
                let message = format!("columns {} and {} are both named {}", first + 1, column + 1, quote(name));
                return Err(Error::file(&self.path, message + "; rename one, or leave both out with `ignore_columns`"));
            }
            let reason = match self.fields.iter().find(|it| it.1 == column) {
                Some((field, _)) => field.purpose(),
                None if ignored => Some("it is in `ignore_columns`"),
                None if index => (!name.is_empty() || column == 0).then_some("it numbers the rows"),
                None if reserved => Some("its name is reserved, and another column has that use"),
                None if self.kind == ViewKind::Matrix => {
                    features.push(column);
                    None
                }
                None => {
                    let advice = "to train on its other columns instead, put that one in `ignore_columns`";
                    survey
                        .iter_mut()
                        .for_each(|it| it.note(format!("the input is the table's {}; {advice}", self.kind)));
                    Some("another column is the input")
                }
            };
            survey.iter_mut().zip(reason).for_each(|(survey, reason)| survey.set_aside(name, reason, false));
        }
        Ok(features)
    }

    /// The number of values that a row gives.
    pub fn width(&self) -> usize {
        self.matching.features.columns.len()
    }

    /// An empty batch of this table.
    pub fn builder(&self) -> Builder<'_> {
        // An extractor's values are 32-bit floats to begin with.
        let rounded = (!self.request.lenient && self.matching.features.version.is_none()).then(Rounded::default);
        let (samples, values, opcodes, texts, sets) = Default::default();
        Builder { layout: self, samples, values, rounded, opcodes, texts, sets }
    }
}

/// The cells of one row of a table, by column.
pub trait Cells {
    /// A cell as text.
    fn text(&self, column: usize) -> Result<Cow<'_, str>, String>;
    /// A cell as a list, one item a line.
    fn lines(&self, column: usize) -> Result<Cow<'_, str>, String> {
        self.text(column)
    }
    /// A cell as a number; NaN if it is missing.
    fn number(&self, column: usize) -> Result<f64, String>;
}

/// Gathers a batch from the rows of a table.
pub struct Builder<'a> {
    layout: &'a Layout<'a>,
    samples: Vec<Sample>,
    values: Vec<f32>,
    rounded: Option<Rounded>,
    opcodes: Tokens,
    texts: Vec<Arc<str>>,
    sets: Vec<TokenSet>,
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
            ViewKind::Opcodes => self.opcodes.rows.resize_with(rows, Arc::default),
            ViewKind::Text => self.texts.resize_with(rows, Arc::default),
            ViewKind::Tokens => self.sets.resize_with(rows, TokenSet::default),
            _ => self.values.resize(rows * self.layout.numeric.len(), 0.0),
        }
    }

    fn fill(&mut self, sample: &mut Sample, cells: &impl Cells) -> Result<(), String> {
        let layout = self.layout;
        let at = |column: usize| move |why| format!("column {}: {why}", quote(&layout.names[column]));
        for &(field, column) in &layout.fields {
            let text = if field == Field::Tokens { cells.lines(column) } else { cells.text(column) };
            let text = text.map_err(at(column))?;
            match field {
                Field::Opcodes => {
                    sample.flags.extend(text.is_empty().then(|| "no opcodes".into()));
                    self.opcodes.push(text.split_whitespace());
                }
                Field::Text => self.texts.push(text.into()),
                Field::Tokens => self.sets.push(TokenSet::new(text.lines())),
                _ => field.set(sample, &text).map_err(at(column))?,
            }
        }
        for (place, &column) in layout.numeric.iter().enumerate() {
            let value = cells
                .number(column)
                .map_err(|why| why + "; a column that is no feature goes in `ignore_columns`")
                .map_err(at(column))?;
            if !value.is_finite() && layout.request.settings.missing == Missing::Refuse {
                let why = "the value is empty, NaN or infinite; mend it, or set `missing = \"zero\"`";
                return Err(at(column)(why.into()));
            }
            let value = if value.is_finite() { value } else { 0.0 };
            if (value as f32).is_infinite() {
                let why = format!("{value:e} is too large: a feature lies within 3.4e38 of 0; scale the column down");
                return Err(at(column)(why));
            }
            let digits = || xxh3_64(cells.text(column).unwrap_or_default().as_bytes());
            if let Some(rounded) = &mut self.rounded {
                rounded.watch(place, value, digits);
            }
            self.values.push(value as f32);
        }
        Ok(())
    }

    /// The batch.
    pub fn finish(self) -> Rows {
        if let Some((rounded, mut survey)) = self.rounded.zip(self.layout.request.survey()) {
            survey.compare(rounded, &self.layout.matching.features.columns);
        }
        let inputs = match self.layout.kind {
            ViewKind::Tokens => Values::Tokens(TokenSets { rows: self.sets }),
            ViewKind::Opcodes => Values::Opcodes(self.opcodes.finish()),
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
