//! Gathers batches into one table, holding each value once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kinless_core::{Error, FeatureSet, InputKind, Inputs, Intake, Result, Tokens};

use crate::ordered::Sink;
use crate::rows::{Rows, Sample, add, leave_out, matrix, thin};
use crate::target::describe;
use crate::text::quote;

/// The most rows in a dataset.
const MAX_ROWS: usize = 100_000_000;

/// All rows so far. Only the store of its `kind` is in use.
#[derive(Default)]
pub struct Table {
    pub samples: Vec<Sample>,
    pub intake: Intake,
    kind: Option<InputKind>,
    features: Arc<FeatureSet>,
    values: Vec<f32>,
    tokens: Tokens,
    texts: Vec<String>,
    files: Vec<(PathBuf, u128)>,
}

impl Table {
    /// Refuses rows whose input is of another sort than that of the first.
    fn admit(&mut self, path: &Path, rows: &Rows) -> Result<()> {
        if rows.samples.is_empty() {
            return Ok(());
        }
        let kind = rows.inputs.kind();
        let features = if let Inputs::Matrix(matrix) = &rows.inputs { &matrix.features } else { &self.features };
        // Equal pointers compare at once, so the names are compared only when a new file starts.
        if let Some(first) = self.kind.filter(|&first| first != kind || self.features != *features) {
            let name = |kind, features| if kind == InputKind::Matrix { describe(features) } else { format!("{kind}") };
            let (first, then) = (name(first, &self.features), name(kind, features));
            let advice = "name files of one sort, or put tables side by side with `join`";
            let message = format!("its files do not all give the same columns: {first}, then {then}; {advice}");
            return Err(Error::file(path, message));
        }
        (self.kind, self.features) = (Some(kind), features.clone());
        Ok(())
    }

    /// Adds a batch of the data at `path`.
    pub fn append(&mut self, path: &Path, rows: Rows) -> Result<()> {
        self.admit(path, &rows)?;
        add(&mut self.intake, rows.intake);
        if rows.samples.is_empty() {
            return Ok(());
        }
        if self.samples.len() + rows.samples.len() > MAX_ROWS {
            return Err(Error::file(path, format!("has more rows than the limit of {MAX_ROWS}")));
        }
        self.samples.extend(rows.samples);
        match rows.inputs {
            Inputs::Matrix(batch) => {
                self.reserve(path, batch.values.len())?;
                self.values.extend_from_slice(batch.values.as_slice().expect("row-major"));
            }
            Inputs::Opcodes(batch) => self.tokens.append(&batch),
            Inputs::Text(batch) => self.texts.extend(batch),
            Inputs::Files(batch) => self.files.extend(batch),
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

    /// Puts the features of `other`, which was read from `path`, to the right of those with the same id.
    pub fn join(&mut self, path: &Path, mut other: Self) -> Result<()> {
        if [self.kind, other.kind] != [Some(InputKind::Matrix); 2] {
            return Err(Error::file(path, "only tables of numeric features can be joined"));
        }
        let columns: Vec<String> = self.features.columns.iter().chain(&other.features.columns).cloned().collect();
        let mut seen = std::collections::HashSet::new();
        if let Some(name) = columns.iter().find(|&name| !seen.insert(name)) {
            return Err(Error::file(path, format!("an earlier table has a column {} too", quote(name))));
        }
        let places: HashMap<&str, usize> =
            other.samples.iter().enumerate().rev().map(|(at, it)| (&*it.id, at)).collect();
        let partners: Vec<Option<usize>> = self.samples.iter().map(|it| places.get(&*it.id).copied()).collect();
        self.retain(&partners.iter().map(Option::is_some).collect::<Vec<_>>());
        if self.samples.is_empty() {
            return Err(Error::file(path, "has no id in common with the tables before it"));
        }
        let matched: std::collections::HashSet<usize> = partners.iter().flatten().copied().collect();
        let dropped = partners.len() - self.samples.len() + places.len() - matched.len();

        let (left, right, width) = (self.features.columns.len(), other.features.columns.len(), columns.len());
        self.reserve(path, self.samples.len() * right)?;
        self.values.resize(self.samples.len() * width, 0.0);
        for (row, &partner) in (0..self.samples.len()).rev().zip(partners.iter().flatten().rev()) {
            self.values.copy_within(row * left..(row + 1) * left, row * width);
            self.values[row * width + left..][..right].copy_from_slice(&other.values[partner * right..][..right]);
            self.samples[row].complete_from(&other.samples[partner]);
        }
        self.features = Arc::new(FeatureSet { columns, ..FeatureSet::default() });
        add(&mut self.intake, std::mem::take(&mut other.intake));
        leave_out(&mut self.intake, "not in every joined table", dropped);
        Ok(())
    }

    /// Keeps the rows that are marked, in place.
    pub fn retain(&mut self, keep: &[bool]) {
        thin(&mut self.samples, keep);
        thin(&mut self.tokens.rows, keep);
        thin(&mut self.texts, keep);
        thin(&mut self.files, keep);
        let width = self.features.columns.len();
        for (to, from) in (0..keep.len()).filter(|&row| keep[row]).enumerate().filter(|(to, from)| to != from) {
            self.values.copy_within(from * width..(from + 1) * width, to * width);
        }
        self.values.truncate(self.samples.len() * width);
    }

    /// All of it as one batch.
    pub fn finish(mut self) -> Rows {
        self.values.shrink_to_fit();
        let inputs = match self.kind {
            Some(InputKind::Matrix) => matrix(self.values, &self.features),
            Some(InputKind::Opcodes) => Inputs::Opcodes(self.tokens.finish()),
            Some(InputKind::Files) => Inputs::Files(self.files),
            Some(InputKind::Text) | None => Inputs::Text(self.texts),
        };
        Rows { samples: self.samples, inputs, intake: self.intake }
    }
}

/// Regroups the rows that `feed` pushes into batches of a size that is worth handing on.
///
/// What was read before a failure is still handed on.
pub fn in_batches(feed: impl FnOnce(Sink<Rows>) -> Result<()>, take: Sink<Rows>) -> Result<()> {
    let (mut table, mut first) = (Table::default(), Table::default());
    let fed = feed(&mut |rows| {
        first.admit(Path::new("the input"), &rows)?;
        table.append(Path::new("the input"), rows)?;
        let full = table.samples.len() + table.intake.failures.len() >= 512 || table.values.len() >= 1 << 21;
        if full { take(std::mem::take(&mut table).finish()) } else { Ok(()) }
    });
    let rest = table.finish();
    if rest.samples.is_empty() && rest.intake == Intake::default() { fed } else { take(rest).and(fed) }
}
