//! The table of readers, and the detection of which one a path needs.

mod big2015_asm;
mod big2015_bytes;
mod csv;
mod drive;
mod each_file;
mod ember;
mod images;
mod jsonl;
mod npy;
mod npz;
mod opcode_files;
mod parquet;
mod pe;
mod sparse;

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

pub(crate) use drive::{Request, read};
use each_file::Described;
use kinless_core::settings::not_one_of;
use kinless_core::{Error, Result};

use crate::ordered::Sink;
use crate::rows::Rows;
use crate::target::Target;
use crate::walk::{Found, walk};
use crate::{Features, unpack};

/// A format that kinless reads.
pub struct Reader {
    /// Its value for the key `format`.
    pub name: &'static str,
    /// One line on what it reads.
    pub summary: &'static str,
    /// Whether it was tested only on files that we made, never on a published dataset.
    pub own_files_only: bool,
    /// How the names of its files end, before any `.gz`.
    endings: &'static [&'static str],
    /// What it can make of a sample, the default first. Empty for a table, which holds what it holds.
    gives: &'static [Features],
    way: Way,
}

#[derive(Clone, Copy)]
enum Way {
    /// A file holds many samples.
    Rows(fn(&Path, &Request, Sink<Rows>) -> Result<()>),
    /// A file is one sample.
    Sample(fn(&[u8], &[Target]) -> Result<Described, String>),
}

/// Every reader.
pub static READERS: &[Reader] = &[
    Reader {
        name: "csv",
        summary: "A CSV or TSV table, gzipped or not",
        own_files_only: false,
        endings: &[".csv", ".tsv", ".tab"],
        gives: &[],
        way: Way::Rows(csv::read),
    },
    Reader {
        name: "jsonl",
        summary: "A table with one JSON object a line, gzipped or not",
        own_files_only: true,
        endings: &[".jsonl", ".ndjson", ".json"],
        gives: &[],
        way: Way::Rows(jsonl::read),
    },
    Reader {
        name: "npz",
        summary: "NumPy arrays: a matrix X with its labels, as in BODMAS or CADE, or SciPy's sparse matrix",
        own_files_only: true,
        endings: &[".npz"],
        gives: &[],
        way: Way::Rows(npz::read),
    },
    Reader {
        name: "parquet",
        summary: "A Parquet table",
        own_files_only: true,
        endings: &[".parquet", ".pq"],
        gives: &[],
        way: Way::Rows(parquet::read),
    },
    Reader {
        name: "ember",
        summary: "Raw JSONL records of EMBER 2018, MOTIF or EMBER2024",
        own_files_only: true,
        endings: &[".jsonl", ".ndjson", ".json"],
        gives: ember::GIVES,
        way: Way::Rows(ember::read),
    },
    Reader {
        name: "pe",
        summary: "PE files, zipped or not, labelled by their subfolders or by a label file",
        own_files_only: true,
        endings: &[],
        gives: pe::GIVES,
        way: Way::Sample(pe::describe),
    },
    Reader {
        name: "images",
        summary: "Byte plots as PNG files in one subfolder per family, as in Malimg",
        own_files_only: true,
        endings: &[".png"],
        gives: &[Features::BytePlot, Features::Files],
        way: Way::Sample(|bytes, targets| Described::apart(images::describe, bytes, targets)),
    },
    Reader {
        name: "big2015-bytes",
        summary: "The .bytes hex dumps of BIG 2015",
        own_files_only: true,
        endings: &[".bytes"],
        gives: &[Features::BytePlot, Features::Pe622, Features::Ember, Features::Files],
        way: Way::Sample(|bytes, targets| Described::apart(big2015_bytes::describe, bytes, targets)),
    },
    Reader {
        name: "big2015-asm",
        summary: "The .asm listings of BIG 2015, made by IDA",
        own_files_only: true,
        endings: &[".asm"],
        gives: &[Features::Opcodes, Features::Files],
        way: Way::Sample(|bytes, targets| Described::apart(big2015_asm::describe, bytes, targets)),
    },
    Reader {
        name: "opcode-files",
        summary: "Text files of mnemonics in one subfolder per family, as in Malicia",
        own_files_only: true,
        endings: &[".txt"],
        gives: &[Features::Opcodes],
        way: Way::Sample(|bytes, targets| Described::apart(opcode_files::describe, bytes, targets)),
    },
];

/// The reader called `name`.
pub(crate) fn named(name: &str) -> Result<&'static Reader> {
    let refusal = || Error::settings(not_one_of("format", name, READERS.iter().map(|it| it.name))).under("format");
    READERS.iter().find(|reader| reader.name == name).ok_or_else(refusal)
}

impl Reader {
    /// Whether it passes on the columns of a table, rather than extracting features.
    pub(crate) fn is_table(&self) -> bool {
        self.gives.is_empty()
    }

    /// Whether each of its files is one sample.
    pub(crate) fn is_per_file(&self) -> bool {
        matches!(self.way, Way::Sample(_))
    }

    /// Whether it reads `file`. PE files go by any name or none.
    fn takes(&self, file: &Found) -> bool {
        file.named || self.endings.is_empty() || self.ends(file)
    }

    fn ends(&self, file: &Found) -> bool {
        let name = file.name();
        self.endings.iter().any(|ending| name.ends_with(ending))
    }

    /// What it makes of a sample: the main view, then those that are wished for.
    fn targets(&self, &Request { settings, wishes, .. }: &Request) -> Result<Vec<Target>> {
        let features = settings.features.unwrap_or(self.gives[0]);
        if !self.gives.contains(&features) {
            let gives = self.gives.iter().map(|it| format!("`{}`", it.name())).collect::<Vec<_>>().join(" or ");
            let message = format!("the format `{}` gives {gives}, not `{}`", self.name, features.name());
            return Err(Error::settings(message).under("features"));
        }
        let others = self.gives.iter().copied().filter(|&other| other != features);
        let offered: Vec<Target> = [features].into_iter().chain(others).map(|it| Target::new(it, settings)).collect();
        let schemas: Vec<_> = offered.iter().map(|target| target.schema()).collect();
        let wished: BTreeSet<usize> = wishes.iter().filter_map(|wish| wish.among(&schemas).ok()).chain([0]).collect();
        Ok(wished.into_iter().map(|place| offered[place]).collect())
    }
}

/// The reader for `root`: the one that the settings name, or the one that most of its first files call for.
pub(crate) fn detect(root: &Path, request: &Request) -> Result<&'static Reader> {
    if let Some(name) = &request.settings.format {
        return named(name);
    }
    let mut votes = vec![0; READERS.len()];
    for file in walk(root).flatten().filter(|file| !request.is_label_file(file)).take(200) {
        let has_ending = READERS.iter().any(|reader| !reader.is_per_file() && reader.ends(&file));
        let is_workbook = [".xlsx", ".ods"].iter().any(|ending| file.name().ends_with(ending));
        if !has_ending && !is_workbook && unpack::is_packed(&file.path) {
            votes[READERS.iter().position(|reader| reader.name == "pe").expect("it is listed")] += 1;
            continue;
        }
        let mut start = Vec::new();
        // A file that cannot be read is reported by the reader that gets it.
        _ = unpack::text(&file.path).map(|text| text.take(1 << 16).read_to_end(&mut start));
        if start.starts_with(b"MZ") && start.contains(&0) {
            return named("pe");
        }
        // A text file that is named as a dataset is a table, whatever its name.
        if file.named && !has_ending && !request.lenient {
            return named(if start.starts_with(b"{") { ember::or_jsonl(&start) } else { "csv" });
        }
        let suits = |reader: &Reader| match reader.name {
            "jsonl" | "ember" => reader.name == ember::or_jsonl(&start),
            _ => reader.is_table() || request.settings.features.is_none_or(|it| reader.gives.contains(&it)),
        };
        if let Some(place) = READERS.iter().position(|reader| reader.ends(&file) && suits(reader)) {
            votes[place] += 1;
        }
    }
    // BIG 2015 has as many listings as dumps; the earlier reader wins a tie.
    let best = READERS.iter().zip(votes).rev().max_by_key(|&(_, votes)| votes).filter(|&(_, votes)| votes > 0);
    best.map_or_else(|| named("pe"), |(reader, _)| Ok(reader))
}
