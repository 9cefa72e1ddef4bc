//! The `[data]` table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kinless_core::{Error, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Features;

/// In `join`, `stack` and `labels`, the folder that `path` names or lies in.
const DATA_FOLDER: &str = "{data}";

/// Where the samples are, how to read them and which to keep.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DataSettings {
    /// A file or a folder. The only key that is required.
    pub path: PathBuf,
    /// The reader's name. Detected from the files when absent.
    pub format: Option<String>,
    /// The main view, where the format leaves a choice. PE files and EMBER data give `pe622`. Any other view that a
    /// method needs is made beside it.
    pub features: Option<Features>,
    /// The password of zip archives that hold samples.
    pub password: String,
    /// Pixels per side of a byte plot.
    pub side: usize,
    /// The opcodes kept from the start of each file. A table's are all kept.
    pub max_opcodes: usize,
    /// Leave out samples with fewer opcodes than this.
    pub min_opcodes: usize,
    /// Tables whose features are put side by side, matched by id. `{data}` stands for the folder of `path`.
    pub join: Vec<PathBuf>,
    /// Tables with the same columns that are read one after another, in place of all that `path` holds.
    pub stack: Vec<PathBuf>,
    /// A table that gives each id its family, and perhaps its date, group or period. `{data}` works here too.
    pub labels: Option<PathBuf>,
    /// The column that names each sample, if not `id`.
    pub id_column: Option<String>,
    /// The column that holds the family, if not `family`.
    pub family_column: Option<String>,
    /// A regular expression that finds the `family`, and perhaps the `group`, within each label.
    pub family_pattern: Option<String>,
    /// The column that says when a sample was first seen, if not `first_seen`.
    pub date_column: Option<String>,
    /// The column whose equal values stay on one side of a split, if not `group`.
    pub group_column: Option<String>,
    /// A column that says `pre` or `post`.
    pub period_column: Option<String>,
    /// Columns that are not features.
    pub ignore_columns: Vec<String>,
    /// Columns that are features even though they seem to give the family away.
    pub keep_columns: Vec<String>,
    /// How dates are spelt, such as `%d/%m/%Y`. Needed only where the file leaves doubt.
    pub date_format: Option<String>,
    /// The decimal mark. Needed only where the file leaves doubt.
    pub decimal: Option<Decimal>,
    /// What to do about an empty, NaN or infinite value.
    pub missing: Missing,
    /// Keep only these families. Empty keeps all.
    pub families: Vec<String>,
    /// Leave out families with fewer rows than this.
    pub min_family_size: usize,
    /// Keep at most this many rows of each family, chosen by a hash of the id.
    pub max_family_size: Option<usize>,
    /// What to do with rows labelled `benign`.
    pub benign: Benign,
    /// Family names for the labels as they stand in the data, such as `{ 1 = "Ramnit", 0 = "benign" }`.
    /// A placeholder such as `unknown` is a family only if it is named here.
    pub classes: BTreeMap<String, String>,
}

/// The mark between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Decimal {
    /// As in 1,234.5.
    #[serde(rename = ".")]
    Point,
    /// As in 1.234,5.
    #[serde(rename = ",")]
    Comma,
}

/// What becomes of a value that is not a finite number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Missing {
    /// Stop, naming its row and column.
    Refuse,
    /// Read it as 0.
    Zero,
}

/// What becomes of benign rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Benign {
    /// Leave them out, and count them.
    LeaveOut,
    /// Score them as an unknown group of their own.
    Unknown,
}

impl Default for DataSettings {
    fn default() -> Self {
        Self {
            path: PathBuf::new(),
            format: None,
            features: None,
            password: crate::unpack::PASSWORD.into(),
            side: 64,
            max_opcodes: 1000,
            min_opcodes: 0,
            join: Vec::new(),
            stack: Vec::new(),
            labels: None,
            id_column: None,
            family_column: None,
            family_pattern: None,
            date_column: None,
            group_column: None,
            period_column: None,
            ignore_columns: Vec::new(),
            keep_columns: Vec::new(),
            date_format: None,
            decimal: None,
            missing: Missing::Refuse,
            families: Vec::new(),
            min_family_size: 1,
            max_family_size: None,
            benign: Benign::LeaveOut,
            classes: BTreeMap::new(),
        }
    }
}

impl DataSettings {
    /// The defaults, for the data at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// Makes the relative paths start at `base`.
    pub fn resolve(&mut self, base: &Path) {
        for path in [&mut self.path].into_iter().chain(&mut self.join).chain(&mut self.stack).chain(&mut self.labels) {
            if !path.as_os_str().is_empty() && !path.starts_with(DATA_FOLDER) {
                *path = absolute(base, path);
            }
        }
    }

    /// Refuses values out of range, without looking at any file.
    pub fn check(&self) -> Result<()> {
        ensure(!self.path.as_os_str().is_empty(), "path", "given: the file or folder that holds the samples")?;
        self.format.as_deref().map(crate::readers::named).transpose()?;
        crate::naming::Naming::new(self)?;
        ensure((1..=1024).contains(&self.side), "side", "from 1 to 1024")?;
        ensure(self.max_opcodes > 0, "max_opcodes", "at least 1")?;
        ensure(self.max_family_size != Some(0), "max_family_size", "at least 1")
    }

    /// The file that the setting `key` names, or else the one beside it whose name differs only in case or by `.gz`.
    pub(crate) fn locate(&self, key: &str, named: &Path) -> Result<PathBuf> {
        let folder = if self.path.is_dir() { &self.path } else { self.path.parent().unwrap_or(&self.path) };
        let path = named.strip_prefix(DATA_FOLDER).map_or_else(|_| named.into(), |rest| folder.join(rest));
        let wanted = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_twin = |other: &PathBuf| {
            let name = other.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            name.strip_prefix(&wanted).is_some_and(|rest| ["", ".gz"].contains(&rest))
        };
        let beside = || Some(path.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path()));
        require(key, &path)
            .map(|()| path.clone())
            .or_else(|error| beside().and_then(|it| it.filter(is_twin).min()).ok_or(error))
    }
}

/// `path` as seen from `base`.
pub(crate) fn absolute(base: &Path, path: &Path) -> PathBuf {
    let joined = base.join(path);
    std::path::absolute(&joined).unwrap_or(joined)
}

/// Refuses the setting `key` unless there is something at `path`.
pub(crate) fn require(key: &str, path: &Path) -> Result<()> {
    path.metadata().map(drop).map_err(|cause| Error::settings(format!("{}: {cause}", path.display())).under(key))
}
