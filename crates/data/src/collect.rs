//! Gathers batches into one table, holding each value once.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use kinless_core::{
    Error, FeatureSet, Inputs, Intake, Result, SampleFile, TokenSet, TokenSets, Tokens, Values, View, ViewKind,
    ViewSchema,
};

use crate::feature_set;
use crate::ids::{self, ById};
use crate::limits::check_size;
use crate::ordered::Sink;
use crate::rows::{Failure, Rows, Sample, add, leave_out, matrix, thin};
use crate::text::quote;

/// All rows so far.
#[derive(Default)]
pub struct Table {
    pub samples: Vec<Sample>,
    pub failures: Vec<Failure>,
    pub intake: Intake,
    /// One per view, once there is a row.
    stores: Vec<Store>,
}

/// One view of all rows so far. Only the list for its kind is in use.
struct Store {
    schema: ViewSchema,
    values: Vec<f32>,
    tokens: Tokens,
    texts: Vec<Arc<str>>,
    files: Vec<(SampleFile, u128)>,
    sets: Vec<TokenSet>,
}

impl Store {
    fn new(schema: ViewSchema) -> Self {
        Self {
            schema,
            values: Vec::new(),
            tokens: Tokens::default(),
            texts: Vec::new(),
            files: Vec::new(),
            sets: Vec::new(),
        }
    }

    fn width(&self) -> usize {
        self.schema.features.as_ref().map_or(0, |features| features.columns.len())
    }

    fn append(&mut self, path: &Path, values: Values) -> Result<()> {
        match values {
            Values::Matrix(batch) => {
                self.reserve(path, batch.len() * batch.width())?;
                batch.rows().for_each(|row| self.values.extend_from_slice(row));
            }
            Values::Opcodes(batch) => self.tokens.append(&batch),
            Values::Text(batch) => self.texts.extend(batch),
            Values::Files(batch) => self.files.extend(batch),
            Values::Tokens(batch) => self.sets.extend(batch.rows),
        }
        Ok(())
    }

    /// Grows by an eighth, not by doubling: a large block is remapped, not copied, and twice its size may not fit.
    fn reserve(&mut self, path: &Path, more: usize) -> Result<()> {
        if self.values.capacity() - self.values.len() >= more {
            return Ok(());
        }
        let wanted = more.max(self.values.len() / 8);
        self.values.try_reserve_exact(wanted).map_err(|_| Error::file(path, "does not fit in memory"))
    }

    fn retain(&mut self, keep: &[bool]) {
        thin(&mut self.tokens.rows, keep);
        thin(&mut self.texts, keep);
        thin(&mut self.files, keep);
        thin(&mut self.sets, keep);
        let (width, kept) = (self.width(), (0..keep.len()).filter(|&row| keep[row]));
        for (to, from) in kept.clone().enumerate().filter(|(to, from)| to != from) {
            self.values.copy_within(from * width..(from + 1) * width, to * width);
        }
        self.values.truncate(kept.count() * width);
    }

    fn finish(mut self) -> View {
        self.values.shrink_to_fit();
        let values = match self.schema.kind {
            ViewKind::Matrix => matrix(self.values, &self.schema.features.expect("a matrix has columns")),
            ViewKind::Opcodes => Values::Opcodes(self.tokens.finish()),
            ViewKind::Files => Values::Files(self.files),
            ViewKind::Text => Values::Text(self.texts),
            ViewKind::Tokens => Values::Tokens(TokenSets { rows: self.sets }),
        };
        View { version: self.schema.version, values }
    }
}

impl Table {
    /// Refuses rows whose views are other than those of the first.
    fn admit(&mut self, path: &Path, rows: &Rows) -> Result<()> {
        if rows.samples.is_empty() {
            return Ok(());
        }
        let schemas = rows.inputs.schemas();
        if self.stores.is_empty() {
            self.stores = schemas.iter().cloned().map(Store::new).collect();
        }
        // Equal pointers compare at once, so the names are compared only when a new file starts.
        let same = self.stores.iter().zip(&schemas).all(|(store, schema)| store.schema.admits(schema));
        if !same || self.stores.len() != schemas.len() {
            let (first, then) = (list(self.stores.iter().map(|store| &store.schema)), list(&schemas));
            let advice = "name files of one sort, or put tables side by side with `join`";
            let message = format!("its files do not all give the same columns: {first}, then {then}; {advice}");
            return Err(Error::file(path, message));
        }
        self.stores.iter_mut().zip(schemas).for_each(|(store, schema)| store.schema = schema);
        Ok(())
    }

    /// Adds a batch of the data at `path`.
    pub fn append(&mut self, path: &Path, rows: Rows) -> Result<()> {
        self.admit(path, &rows)?;
        add(&mut self.intake, rows.intake);
        self.failures.extend(rows.failures);
        if rows.samples.is_empty() {
            return Ok(());
        }
        check_size(path, (self.samples.len() + rows.samples.len()) as u64, self.stores.iter().map(Store::width).sum())?;
        self.samples.extend(rows.samples);
        let mut views = self.stores.iter_mut().zip(rows.inputs.into_views());
        views.try_for_each(|(store, view)| store.append(path, view.values))
    }

    /// The main view's columns, if it is a matrix.
    fn columns(&self) -> Option<&[String]> {
        Some(&self.stores.first()?.schema.features.as_ref()?.columns)
    }

    /// Puts the features of `other`, which was read from `path`, to the right of those with the same id.
    pub fn join(&mut self, path: &Path, mut other: Self) -> Result<()> {
        let (Some(own), Some(others)) = (self.columns(), other.columns()) else {
            return Err(Error::file(path, "only tables of numeric features can be joined"));
        };
        let columns = [own, others].concat();
        let mut seen = HashSet::new();
        if let Some(name) = columns.iter().find(|&name| !seen.insert(name)) {
            return Err(Error::file(path, format!("an earlier table has a column {} too", quote(name))));
        }
        check_size(path, self.samples.len() as u64, columns.len())?;
        let places = ById::of(other.samples.iter().map(|it| (&it.id, &it.aliases)));
        let partner = |it: &Sample| places.find([&it.id].into_iter().chain(&it.aliases));
        let partners: Vec<Option<usize>> = self.samples.iter().map(partner).collect();
        self.retain(&partners.iter().map(Option::is_some).collect::<Vec<_>>());
        if self.samples.is_empty() {
            return Err(Error::file(path, "has no id in common with the tables before it"));
        }
        let matched: HashSet<usize> = partners.iter().flatten().copied().collect();
        let distinct = other.samples.iter().map(|it| ids::key(&it.id)).collect::<HashSet<_>>().len();
        let dropped = partners.len() - self.samples.len() + distinct.saturating_sub(matched.len());

        let (store, joined) = (&mut self.stores[0], &other.stores[0]);
        let (left, right, width) = (store.width(), joined.width(), columns.len());
        store.reserve(path, self.samples.len() * right)?;
        store.values.resize(self.samples.len() * width, 0.0);
        for (row, &partner) in (0..self.samples.len()).rev().zip(partners.iter().flatten().rev()) {
            store.values.copy_within(row * left..(row + 1) * left, row * width);
            store.values[row * width + left..][..right].copy_from_slice(&joined.values[partner * right..][..right]);
            self.samples[row].complete_from(&other.samples[partner]);
        }
        let features = Some(Arc::new(FeatureSet { columns, ..FeatureSet::default() }));
        store.schema = ViewSchema { kind: ViewKind::Matrix, version: None, features };
        add(&mut self.intake, std::mem::take(&mut other.intake));
        self.failures.append(&mut other.failures);
        leave_out(&mut self.intake, "not in every joined table", dropped);
        Ok(())
    }

    /// The columns and values of the main view, if it is a matrix that no extractor made.
    pub fn own_columns(&self) -> Option<(&[String], &[f32])> {
        let store = self.stores.first().filter(|store| store.schema.version.is_none())?;
        Some((self.columns()?, &store.values))
    }

    /// Keeps the columns of the main view that are marked, in place.
    pub fn retain_columns(&mut self, keep: &[bool]) {
        let mut columns = self.columns().expect("it is a matrix").to_vec();
        thin(&mut columns, keep);
        let (store, mut marks, features) = (&mut self.stores[0], keep.iter().cycle(), feature_set(columns));
        store.values.retain(|_| marks.next() == Some(&true));
        store.schema =
            ViewSchema { kind: ViewKind::Matrix, version: features.version.clone(), features: Some(features) };
    }

    /// Keeps the rows that are marked, in place.
    pub fn retain(&mut self, keep: &[bool]) {
        thin(&mut self.samples, keep);
        self.stores.iter_mut().for_each(|store| store.retain(keep));
    }

    /// All of it as one batch.
    pub fn finish(self) -> Rows {
        let views: Vec<View> = self.stores.into_iter().map(Store::finish).collect();
        let inputs = if views.is_empty() { Values::Text(Vec::new()).into() } else { Inputs::new(views) };
        Rows { samples: self.samples, inputs, failures: self.failures, intake: self.intake }
    }
}

/// Some views in a few words.
pub fn list<'a>(views: impl IntoIterator<Item = &'a ViewSchema>) -> String {
    views.into_iter().map(ViewSchema::to_string).collect::<Vec<_>>().join(" and ")
}

/// Regroups the rows that `feed` pushes into batches of a size that is worth handing on.
///
/// What was read before a failure is still handed on.
pub fn in_batches(feed: impl FnOnce(Sink<Rows>) -> Result<()>, take: Sink<Rows>) -> Result<()> {
    let (mut table, mut first) = (Table::default(), Table::default());
    let fed = feed(&mut |rows| {
        first.admit(Path::new("the input"), &rows)?;
        table.append(Path::new("the input"), rows)?;
        let values: usize = table.stores.iter().map(|store| store.values.len()).sum();
        let full = table.samples.len() + table.failures.len() >= 512 || values >= 1 << 21;
        if full { take(std::mem::take(&mut table).finish()) } else { Ok(()) }
    });
    let rest = table.finish();
    let nothing = rest.samples.is_empty() && rest.failures.is_empty() && rest.intake == Intake::default();
    if nothing { fed } else { take(rest).and(fed) }
}
