//! The `[split]` table.

use std::fmt;
use std::path::{Path, PathBuf};

use kinless_core::{Result, ensure};
use schemars::JsonSchema;
use serde::de::{self, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::Cutoff;

/// How rows are given their roles.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SplitSettings {
    /// The families that no method sees: their names, a count or a share. 0 keeps every family.
    /// Under `drift` they are always those first seen later.
    pub unknown: Families,
    /// The families that a method may train on as examples of "not known": their names, a count or a share.
    pub outliers: Families,
    /// How many draws. Each splits the known rows anew and, given a count or a share, takes other unknown families.
    pub repeats: usize,
    /// The share of each known family that calibrates thresholds. With 0 those rows train, and nothing is rejected.
    pub validation: f64,
    /// The share of each known family that is scored.
    pub test: f64,
    /// Cross-validate with this many stratified folds, in place of `test`. Each fold is a draw.
    pub folds: Option<usize>,
    /// Whether equal rows, and the rows of one group, stay on one side.
    pub copies: Copies,
    /// A split file, used as given in place of the keys above.
    pub file: Option<PathBuf>,
    /// The columns of the split file to use. Empty takes all.
    pub draws: Vec<String>,
    /// Train on the past and score what came later: by `month`, by `year`, or by the data's `pre-post` column.
    pub drift: Option<Drift>,
    /// The last year, month or day that methods may learn from, such as 2012 or "2012-06".
    pub cutoff: Option<Cutoff>,
    /// Under `drift`, leave out the families that had appeared by the cut-off with fewer rows than this.
    pub min_early_size: usize,
}

/// The windows in which later rows are scored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Drift {
    /// Each calendar month after the cut-off.
    Month,
    /// Each calendar year after the cut-off.
    Year,
    /// One window: the rows that `data.period_column` marks as `post`.
    PrePost,
}

/// Some of a dataset's families.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Families {
    /// These.
    Names(Vec<String>),
    /// This many, at random.
    Count(usize),
    /// This share, at random: rounded, but at least one unless the share is 0.
    Share(f64),
}

/// How a split treats equal rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Copies {
    /// They get one role, so that no method is tested on a row that it was trained on.
    Together,
    /// Each row is drawn alone and groups are ignored, as in most papers.
    Random,
}

impl Default for SplitSettings {
    fn default() -> Self {
        Self {
            unknown: Families::Share(0.2),
            outliers: Families::Count(0),
            repeats: 1,
            validation: 0.1,
            test: 0.2,
            folds: None,
            copies: Copies::Together,
            file: None,
            draws: Vec::new(),
            drift: None,
            cutoff: None,
            min_early_size: 1,
        }
    }
}

impl Families {
    /// Whether these are no families at all.
    fn is_none(&self) -> bool {
        match self {
            Self::Names(names) => names.is_empty(),
            Self::Count(count) => *count == 0,
            Self::Share(share) => *share == 0.0,
        }
    }
}

impl SplitSettings {
    /// Makes a relative `file` start at `base`.
    pub fn resolve(&mut self, base: &Path) {
        self.file = self.file.as_ref().map(|file| crate::settings::absolute(base, file));
    }

    /// Refuses values out of range, without looking at any file.
    pub fn check(&self) -> Result<()> {
        for (key, families) in [("unknown", &self.unknown), ("outliers", &self.outliers)] {
            let sound = !matches!(families, Families::Share(share) if !(0.0..1.0).contains(share));
            ensure(sound, key, "a share from 0 to below 1, a whole number of families, or a list of names")?;
        }
        ensure((1..=1000).contains(&self.repeats), "repeats", "from 1 to 1000")?;
        ensure((0.0..1.0).contains(&self.validation), "validation", "a share from 0 to below 1, such as 0.1")?;
        ensure(self.test > 0.0 && self.test < 1.0, "test", "a share above 0 and below 1, such as 0.2")?;
        let (default, closed) = (Self::default(), self.unknown.is_none());
        if let Some(folds) = self.folds {
            ensure((2..=1000 / self.repeats).contains(&folds), "folds", "at least 2, and give at most 1000 draws")?;
            ensure(self.test == default.test, "test", "left out, since `folds` decides the test rows")?;
            ensure(self.drift.is_none(), "folds", "left out of a split by time; set `repeats`")?;
        }
        let (key, test) = self.folds.map_or(("test", self.test), |folds| ("folds", 1.0 / folds as f64));
        ensure(self.validation + test < 1.0, key, "such that training rows are left beside `validation`")?;
        ensure(
            self.validation > 0.0 || closed || self.drift.is_some() || self.file.is_some(),
            "validation",
            "above 0 to calibrate a threshold; for a closed-set study set `unknown = 0` too",
        )?;
        if self.drift.is_some() {
            let rule = "left out under `drift`, where the unknown families are those first seen later";
            ensure(closed || self.unknown == default.unknown, "unknown", rule)?;
        } else {
            ensure(self.min_early_size <= 1, "min_early_size", "used with `drift`")?;
        }
        if matches!(self.drift, Some(Drift::Month | Drift::Year)) {
            ensure(self.cutoff.is_some(), "cutoff", "given: the last year, month or day to train on")?;
        } else {
            ensure(self.cutoff.is_none(), "cutoff", "used with `drift = \"month\"` or `drift = \"year\"`")?;
        }
        ensure(
            self.draws.is_empty() || self.file.is_some(),
            "draws",
            "used with `file`; for seeded draws set `repeats`",
        )
    }
}

// A derived untagged enum would answer a wrong value with "did not match any variant".
impl<'de> Deserialize<'de> for Families {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FamiliesVisitor)
    }
}

struct FamiliesVisitor;

impl<'de> Visitor<'de> for FamiliesVisitor {
    type Value = Families;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of family names, a count such as 2, or a share such as 0.2")
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<Families, E> {
        count.try_into().map(Families::Count).map_err(|_| E::invalid_value(Unexpected::Signed(count), &self))
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<Families, E> {
        self.visit_i64(count.try_into().unwrap_or(i64::MAX))
    }

    fn visit_f64<E: de::Error>(self, share: f64) -> Result<Families, E> {
        Ok(Families::Share(share))
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Families, E> {
        Ok(Families::Names(vec![name.into()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Families, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(names)).map(Families::Names)
    }
}
