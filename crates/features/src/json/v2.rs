//! EMBER 2018 and MOTIF: a raw v2 record with its labels beside it.

use serde::{Deserialize, Deserializer};

use super::{JsonFormat, Metadata};
use crate::record::{Counts, Directory, General, Header, Imports, Name, Record, Sections, Strings};

/// The record's fields are repeated here because `#[serde(flatten)]` would buffer the whole line.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), expecting = "an object")]
struct Line<'a> {
    sha256: Option<String>,
    appeared: Option<String>,
    label: Option<i64>,
    avclass: Option<String>,
    /// The outer option says whether the key is there: a null family still marks the line as MOTIF's.
    #[serde(default, deserialize_with = "present")]
    reported_family: Option<Option<String>>,
    histogram: Counts<256>,
    byteentropy: Counts<256>,
    strings: Strings,
    general: General,
    header: Header<'a>,
    section: Sections<'a>,
    imports: Imports<'a>,
    exports: Vec<Name<'a>>,
    datadirectories: Vec<Directory>,
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

pub(super) fn parse(line: &str) -> serde_json::Result<(JsonFormat, Record<'_>, Metadata)> {
    let line: Line = serde_json::from_str(line)?;
    let Line { histogram, byteentropy, strings, general, header, section, imports, exports, datadirectories, .. } =
        line;
    let record =
        Record { histogram, byteentropy, strings, general, header, section, imports, exports, datadirectories };
    let Line { sha256, appeared, label, avclass, reported_family, .. } = line;
    let format = if reported_family.is_some() { JsonFormat::Motif } else { JsonFormat::Ember2018 };
    let metadata = Metadata {
        sha256,
        appeared,
        label,
        avclass,
        reported_family: reported_family.flatten(),
        ..Metadata::default()
    };
    Ok((format, record, metadata))
}
