//! Lines of the published JSONL datasets: EMBER 2018, MOTIF and EMBER2024.

mod v2;
mod v3;

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::{Error, EvidenceKind, Record, Result, VectorKind, evidence::rich, record_evidence};

/// Sixteen times the longest path of classic Windows, which leaves room for escapes and for junk.
const MAX_LIBRARY_NAME: usize = 4160;

/// The dataset whose layout a line has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JsonFormat {
    /// EMBER v2 raw records. `label` is 1 for malicious, 0 for benign and -1 for unlabelled; `avclass` is the family.
    Ember2018,
    /// The same records with `reported_family`. `label` is a family number, so 0 does not mean benign.
    Motif,
    /// EMBER v3 raw records. `label` is as in EMBER 2018; `family` is the family.
    Ember2024,
}

impl JsonFormat {
    /// The kind of evidence that such a line holds.
    pub fn evidence_kind(self) -> EvidenceKind {
        if self == Self::Ember2024 { EvidenceKind::RecordV3 } else { EvidenceKind::Record }
    }

    /// The kind of vector that such a line gives in place of `wanted`: `None` if it has nothing like it.
    pub fn vector_kind(self, wanted: VectorKind) -> Option<VectorKind> {
        match (self, wanted) {
            (Self::Ember2024, VectorKind::Pe622 | VectorKind::Pe622V3) => Some(VectorKind::Pe622V3),
            (Self::Ember2024, VectorKind::Ember) | (_, VectorKind::Pe622V3) => None,
            _ => Some(wanted),
        }
    }
}

/// One line of a dataset.
#[derive(Debug, Clone, PartialEq)]
pub struct JsonRecord {
    /// Which dataset's layout the line has.
    pub format: JsonFormat,
    /// 2,381 values in the order of EMBER v2. For EMBER2024 they only approximate it, and serve to be folded
    /// into [`VectorKind::Pe622V3`].
    pub vector: Vec<f32>,
    /// What the line says about the sample.
    pub metadata: Metadata,
}

/// A line's labels as written: absent and null fields are `None`, and empty strings stay.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Metadata {
    /// The sample's SHA-256 in hexadecimal.
    pub sha256: Option<String>,
    /// When the sample was first seen, such as `2018-02` (EMBER 2018 and MOTIF).
    pub appeared: Option<String>,
    /// When the sample was first seen, in seconds since 1970 (EMBER2024).
    pub first_submission_date: Option<i64>,
    /// A number whose meaning depends on the [`JsonFormat`].
    pub label: Option<i64>,
    /// The family in EMBER 2018.
    pub avclass: Option<String>,
    /// The family in MOTIF.
    pub reported_family: Option<String>,
    /// The family in EMBER2024.
    pub family: Option<String>,
    /// `Win32`, `Win64`, `Dot_Net`, `APK`, `ELF` or `PDF` (EMBER2024).
    pub file_type: Option<String>,
}

/// Reads one line of EMBER 2018, MOTIF or EMBER2024. Every value of the vector is finite.
pub fn parse_json_record(line: &[u8]) -> Result<JsonRecord> {
    Ok(parse(line)?.0)
}

/// The same, with the line's tokens.
pub fn parse_json_evidence(line: &[u8]) -> Result<(JsonRecord, Vec<String>)> {
    let (parsed, record, rich_header) = parse(line)?;
    let mut tokens = record_evidence(&record);
    tokens.extend(rich(rich_header.into_iter().step_by(2)));
    Ok((parsed, tokens))
}

/// With the raw record, and the Rich header if the line has it: each tool's id, then its count.
fn parse(line: &[u8]) -> Result<(JsonRecord, Record<'_>, Vec<u32>)> {
    // Checking the whole line at once is much quicker than checking each of its names.
    let line = simdutf8::basic::from_utf8(line).map_err(|_| Error::Record("the line is not UTF-8".into()))?;
    let ((format, record, metadata), rich_header) =
        if is_v3(line) { v3::parse(line)? } else { (v2::parse(line)?, vec![]) };
    // A library's name is hashed again for each of its functions, which must not take quadratic time.
    if record.imports.0.iter().any(|(library, _)| library.len() > MAX_LIBRARY_NAME) {
        return Err(Error::Record(format!("a library name is longer than {MAX_LIBRARY_NAME} bytes")));
    }
    let vector = record.vector();
    // No real field passes 2^64. Far below the largest f32, the sums of folding stay finite too.
    if vector.iter().fold(false, |any, value| any | (value.abs() > 1e30) | value.is_nan()) {
        return Err(Error::Record("a number is out of range".into()));
    }
    Ok((JsonRecord { format, vector, metadata }, record, rich_header))
}

/// Whether the line has an object under the key `string_counts`. A sample cannot fake that with its names:
/// the only keys that it controls are those of libraries, which hold lists.
fn is_v3(line: &str) -> bool {
    const KEY: &str = "\"string_counts\"";
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KEY));
    FINDER.find_iter(line.as_bytes()).any(|at| {
        line[at + KEY.len()..].trim_start().strip_prefix(':').is_some_and(|value| value.trim_start().starts_with('{'))
    })
}
