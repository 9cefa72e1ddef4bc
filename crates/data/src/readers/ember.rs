//! The raw records of EMBER 2018, MOTIF and EMBER2024, one JSON object a line.

use std::path::Path;
use std::sync::Arc;

use kinless_core::{Error, FeatureSet, Inputs, Result, packed::Floats};
use kinless_features::{JsonFormat, JsonRecord, Metadata, VectorKind, parse_json_record};
use serde::{Deserialize, Serialize};

use super::Request;
use crate::ordered::{CHUNKS_AHEAD, Sink, ordered};
use crate::rows::{BENIGN, Rows, Sample, leave_out, matrix};
use crate::target::Target;
use crate::text::dates::from_unix;
use crate::text::is_missing;
use crate::text::lines::{Chunk, Text, whole_lines};
use crate::{Features, cache};

/// The views of a record, the default first.
pub const GIVES: &[Features] = &[Features::Pe622, Features::Ember];

/// The name of the reader for a JSONL file that starts so.
pub fn or_jsonl(start: &[u8]) -> &'static str {
    if memchr::memmem::find(start, b"\"byteentropy\"").is_some() { "ember" } else { "jsonl" }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let vector = |target| if let Target::Vector(kind) = target { kind } else { unreachable!("records give vectors") };
    let wanted: Vec<VectorKind> = super::named("ember")?.targets(request)?.into_iter().map(vector).collect();
    let mut text = Text::open(path)?;
    text.read_lines(2)?;
    // The first record says which dataset this is. Records that cannot be read are reported with their lines below.
    let first = text.head.lines().find_map(|(_, line)| parse_json_record(line).ok());
    let held = |wanted| Some((wanted, first.as_ref().map_or(Some(wanted), |it| it.format.vector_kind(wanted))?));
    held(wanted[0]).ok_or_else(|| {
        Error::settings("EMBER2024 records do not hold the 2,381 values of EMBER v2; use `pe622`").under("features")
    })?;
    let kinds: Vec<(VectorKind, VectorKind)> = wanted.into_iter().filter_map(held).collect();
    let features: Vec<_> = kinds.iter().map(|&(_, kind)| Target::Vector(kind).features()).collect();
    let recipe: Vec<String> = kinds.iter().map(|&(_, kind)| Target::Vector(kind).recipe()).collect();
    // Only a dataset is read again and again. `extract` and `predict` would fill the cache for nothing.
    let root = request.options.cache.as_ref().filter(|_| !request.lenient);
    let cache = root.map(|root| cache::of_recipe(root, &format!("ember/{}", recipe.join("+"))));
    let parse = |chunk: &Chunk| Parsed::of(chunk, &kinds);
    let sink = &mut |parsed: Parsed| sink(parsed.rows(path, &features));
    match cache {
        Some(cache) => cache::chunks(&cache, text, parse, |parsed| parsed.faults.is_empty(), sink),
        None => ordered(CHUNKS_AHEAD, |push| text.chunks(whole_lines, push), |chunk| Ok(parse(&chunk)), sink),
    }
}

/// What some lines give.
#[derive(Default, Serialize, Deserialize)]
struct Parsed {
    /// Each row's id, family and date.
    labels: Vec<[Option<String>; 3]>,
    /// By view.
    values: Vec<Floats>,
    /// Records that describe no PE file.
    others: usize,
    /// The rows that cannot be used, and why.
    faults: Vec<(usize, String)>,
}

impl Parsed {
    /// Each of `kinds` is the vector that is wanted, and the one that these records hold in its place.
    fn of(chunk: &Chunk, kinds: &[(VectorKind, VectorKind)]) -> Self {
        let mut parsed = Self { values: kinds.iter().map(|_| Floats::default()).collect(), ..Self::default() };
        for (number, line) in chunk.lines() {
            let record = parse_json_record(line).map_err(|why| why.to_string()).and_then(|record| {
                let same = record.format.vector_kind(kinds[0].0) == Some(kinds[0].1);
                same.then_some(record).ok_or_else(|| "EMBER2024 records cannot be mixed with older ones".into())
            });
            match record {
                Ok(record) if !is_pe(&record.metadata) => parsed.others += 1,
                Ok(JsonRecord { format, vector, metadata }) => {
                    for (values, (_, kind)) in parsed.values.iter_mut().zip(kinds) {
                        values.0.extend(kind.from_ember(vector.clone()));
                    }
                    parsed.labels.push(labels(format, metadata));
                }
                Err(why) => {
                    parsed.faults.push((parsed.labels.len(), format!("line {number}: {why}")));
                    for (Floats(values), (_, kind)) in parsed.values.iter_mut().zip(kinds) {
                        values.resize(values.len() + kind.len(), 0.0);
                    }
                    parsed.labels.push(Default::default());
                }
            }
        }
        parsed
    }

    fn rows(self, path: &Path, features: &[Arc<FeatureSet>]) -> Rows {
        let sample = |[id, family, first_seen]: [Option<String>; 3]| Sample {
            id: id.unwrap_or_default(),
            family,
            first_seen,
            ..Sample::default()
        };
        let views = self.values.into_iter().zip(features).map(|(values, it)| matrix(values.0, it).into()).collect();
        let mut rows = Rows::new(self.labels.into_iter().map(sample).collect(), Inputs::new(views));
        for (row, why) in self.faults {
            rows.samples[row].fault = Some(Box::new(Error::file(path, why)));
        }
        leave_out(&mut rows.intake, "not a PE file", self.others);
        rows
    }
}

fn is_pe(metadata: &Metadata) -> bool {
    metadata.file_type.as_deref().is_none_or(|kind| ["Win32", "Win64", "Dot_Net"].contains(&kind))
}

fn labels(format: JsonFormat, metadata: Metadata) -> [Option<String>; 3] {
    let family = match (format, metadata.label) {
        (JsonFormat::Motif, _) => metadata.reported_family,
        (_, Some(0)) => Some(BENIGN.into()),
        (_, Some(-1)) => None,
        _ => metadata.avclass.or(metadata.family),
    };
    let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !is_missing(text));
    // A record that has passed through pandas counts in milliseconds.
    let day = |time: i64| from_unix(time).or_else(|| from_unix(time / 1000));
    let submitted = metadata.first_submission_date.and_then(day).map(|day| day.to_string());
    [given(metadata.sha256), given(family), given(metadata.appeared).or(submitted)]
}
