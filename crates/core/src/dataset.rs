//! Labelled samples, as a reader hands them over.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::Inputs;

/// An index into a list of family names.
pub type Family = u32;

/// What a sample is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    /// A member of one of [`Dataset::families`].
    Family(Family),
    /// Harmless. Never trained on; scored as an unknown group of its own.
    Benign,
}

/// Ids, labels and inputs. Every per-row list has one entry per id.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    /// Distinct sample names.
    pub ids: Vec<String>,
    /// Other names of each sample, such as its MD5, by which another table may list it.
    pub aliases: Vec<Vec<String>>,
    /// Where each sample is, if it is a file or its table says. A member of an archive is `ARCHIVE/NAME`.
    pub paths: Vec<Option<PathBuf>>,
    /// Whether each sample parses as a PE file, if it was read as one. A table's rows do not say.
    pub programs: Vec<Option<bool>>,
    /// Family names, sorted. Each has at least one row.
    pub families: Vec<String>,
    /// What each sample is.
    pub labels: Vec<Label>,
    /// What classifiers read.
    pub inputs: Inputs,
    /// When each sample was first seen, where the source says.
    pub first_seen: Vec<Option<Date>>,
    /// Rows with the same group stay on one side of a split.
    pub groups: Vec<Option<String>>,
    /// Whether a row belongs to the later period, where the source has a pre/post column.
    pub later: Vec<Option<bool>>,
    /// What happened to the rows on their way in.
    pub intake: Intake,
}

/// Counts of the rows that a reader did not take as they stood.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intake {
    /// Rows left out, by reason, such as "benign" or "no family".
    pub left_out: BTreeMap<String, usize>,
    /// Rows merged into an earlier one with the same id.
    pub merged_ids: usize,
    /// Files that could not be read, each with its reason.
    pub failures: Vec<String>,
    /// Rows that were taken although a part of the file was missing or broken, by what it was.
    #[serde(default)]
    pub flagged: BTreeMap<String, usize>,
    /// A table's columns that are no features, in its order.
    #[serde(default)]
    pub set_aside: Vec<SetAside>,
    /// What else to know about a table's columns, a line each.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// A column that is not trained on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetAside {
    /// Its name.
    pub column: String,
    /// Why, such as "it is the id".
    pub reason: String,
    /// Whether its values decided this, rather than its name or a setting. The user is then warned.
    pub by_content: bool,
}

impl std::fmt::Display for SetAside {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the column `{}` is set aside: {}", self.column, self.reason)
    }
}

impl Intake {
    /// All that it records, a line each.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let left_out = self.left_out.iter().map(|(reason, rows)| format!("{rows} rows were left out: {reason}"));
        let flagged = self.flagged.iter().map(|(flag, rows)| format!("{rows} rows were flagged: {flag}"));
        let merged = (self.merged_ids > 0).then(|| format!("{} rows repeated an id and were merged", self.merged_ids));
        let columns = self.set_aside.iter().filter(|it| it.by_content).map(SetAside::to_string);
        let rows = self.failures.iter().cloned().chain(left_out).chain(flagged).chain(merged);
        rows.chain(columns).chain(self.notes.iter().cloned())
    }
}

impl Dataset {
    /// The name under which a row's label is reported.
    pub fn label_name(&self, row: usize) -> &str {
        match self.labels[row] {
            Label::Family(family) => &self.families[family as usize],
            Label::Benign => "(benign)",
        }
    }
}
