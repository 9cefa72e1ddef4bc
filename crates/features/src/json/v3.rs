//! EMBER2024 (Joyce et al. 2025): a raw v3 record, translated into v2's terms as far as its fields allow.
//!
//! A file that is not a PE has empty headers, sections, imports and directories.

use object::pe;
use serde::Deserialize;

use super::{JsonFormat, Metadata};
use crate::{
    pe::names,
    record::{self, Counts, Directory, Imports, Name, Record, Sections},
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), expecting = "an object")]
struct Line<'a> {
    sha256: Option<String>,
    first_submission_date: Option<i64>,
    label: Option<i64>,
    family: Option<String>,
    file_type: Option<String>,
    histogram: Counts<256>,
    byteentropy: Counts<256>,
    strings: Strings,
    general: General,
    #[serde(default)]
    header: Header<'a>,
    #[serde(default)]
    section: Sections<'a>,
    #[serde(default)]
    imports: Imports<'a>,
    #[serde(default)]
    exports: Vec<Name<'a>>,
    /// The first entry is about relocations. The directories follow it.
    #[serde(default)]
    datadirectories: Vec<Directory>,
    #[serde(default)]
    richheader: Vec<u32>,
}

#[derive(Deserialize)]
struct General {
    size: u64,
}

#[derive(Deserialize)]
struct Strings {
    numstrings: u64,
    avlength: f64,
    printabledist: Counts<96>,
    printables: u64,
    entropy: f64,
    string_counts: StringCounts,
}

/// How many strings match each pattern. v2 counts matches instead, and of other patterns.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StringCounts {
    file_path: u64,
    url: u64,
    registry_key: u64,
    dos_msg: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Header<'a> {
    coff: Coff<'a>,
    optional: Optional<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Coff<'a> {
    timestamp: u64,
    machine: &'a str,
    number_of_symbols: u64,
    characteristics: Vec<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Optional<'a> {
    subsystem: &'a str,
    dll_characteristics: Vec<Name<'a>>,
    magic: u16,
    major_image_version: u64,
    minor_image_version: u64,
    major_linker_version: u64,
    minor_linker_version: u64,
    major_operating_system_version: u64,
    minor_operating_system_version: u64,
    major_subsystem_version: u64,
    minor_subsystem_version: u64,
    sizeof_code: u64,
    sizeof_headers: u64,
    sizeof_image: u64,
    sizeof_heap_commit: u64,
}

pub(super) fn parse(line: &str) -> serde_json::Result<((JsonFormat, Record<'_>, Metadata), Vec<u32>)> {
    let mut line: Line = serde_json::from_str(line)?;
    let datadirectories: Vec<Directory> = line.datadirectories.into_iter().skip(1).collect();
    let has = |index: usize| datadirectories.get(index).is_some_and(|directory| directory.virtual_address != 0).into();
    for (library, functions) in &mut line.imports.0 {
        // v3 spells an ordinal `library:ordinal12`.
        for function in functions {
            if let Some(ordinal) = function.strip_prefix(&**library).and_then(|rest| rest.strip_prefix(':')) {
                *function = ordinal.to_owned().into();
            }
        }
    }
    let general = record::General {
        size: line.general.size,
        vsize: line.header.optional.sizeof_image,
        has_debug: has(pe::IMAGE_DIRECTORY_ENTRY_DEBUG),
        exports: line.exports.len() as u64,
        imports: line.imports.0.iter().map(|(_, functions)| functions.len() as u64).sum(),
        has_relocations: has(pe::IMAGE_DIRECTORY_ENTRY_BASERELOC),
        has_resources: has(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE),
        has_signature: has(pe::IMAGE_DIRECTORY_ENTRY_SECURITY),
        has_tls: has(pe::IMAGE_DIRECTORY_ENTRY_TLS),
        symbols: line.header.coff.number_of_symbols,
    };
    let header = record::Header { coff: line.header.coff.into(), optional: line.header.optional.into() };
    let Line { histogram, byteentropy, section, imports, exports, .. } = line;
    let strings = line.strings.into();
    let record =
        Record { histogram, byteentropy, strings, general, header, section, imports, exports, datadirectories };
    let Line { sha256, first_submission_date, label, family, file_type, .. } = line;
    let metadata = Metadata { sha256, first_submission_date, label, family, file_type, ..Metadata::default() };
    Ok(((JsonFormat::Ember2024, record, metadata), line.richheader))
}

impl From<Strings> for record::Strings {
    fn from(Strings { numstrings, avlength, printabledist, printables, entropy, string_counts }: Strings) -> Self {
        let StringCounts { file_path: paths, url: urls, registry_key: registry, dos_msg: mz } = string_counts;
        Self { numstrings, avlength, printabledist, printables, entropy, paths, urls, registry, mz }
    }
}

impl<'a> From<Coff<'a>> for record::Coff<'a> {
    fn from(coff: Coff<'a>) -> Self {
        let rename = |flag| match flag {
            "32BIT_MACHINE" => "CHARA_32BIT_MACHINE".into(),
            "AGGRESIVE_WS_TRIM" => "AGGRESSIVE_WS_TRIM".into(),
            same => Name::from(same),
        };
        Self {
            timestamp: coff.timestamp,
            machine: coff.machine.trim_start_matches("IMAGE_FILE_MACHINE_").into(),
            characteristics: coff.characteristics.into_iter().map(rename).collect(),
        }
    }
}

impl<'a> From<Optional<'a>> for record::Optional<'a> {
    fn from(optional: Optional<'a>) -> Self {
        Self {
            subsystem: optional.subsystem.trim_start_matches("IMAGE_SUBSYSTEM_").into(),
            dll_characteristics: optional.dll_characteristics,
            magic: if optional.magic == 0 { Name::default() } else { names::of_value(names::MAGICS, optional.magic) },
            major_image_version: optional.major_image_version,
            minor_image_version: optional.minor_image_version,
            major_linker_version: optional.major_linker_version,
            minor_linker_version: optional.minor_linker_version,
            major_operating_system_version: optional.major_operating_system_version,
            minor_operating_system_version: optional.minor_operating_system_version,
            major_subsystem_version: optional.major_subsystem_version,
            minor_subsystem_version: optional.minor_subsystem_version,
            sizeof_code: optional.sizeof_code,
            sizeof_headers: optional.sizeof_headers,
            sizeof_heap_commit: optional.sizeof_heap_commit,
        }
    }
}
