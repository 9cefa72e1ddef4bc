//! The raw records of EMBER 2018, MOTIF and EMBER2024, one JSON object a line.

use std::path::Path;

use kinless_core::{Error, Inputs, Result, TokenSet, TokenSets, Values, View, ViewSchema, packed::Floats};
use kinless_features::{JsonFormat, JsonRecord, Metadata, parse_json_evidence, parse_json_record};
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
pub const GIVES: &[Features] = &[Features::Pe622, Features::Ember, Features::Evidence, Features::RecordEvidence];

/// The name of the reader for a JSONL file that starts so.
pub fn or_jsonl(start: &[u8]) -> &'static str {
    if memchr::memmem::find(start, b"\"byteentropy\"").is_some() { "ember" } else { "jsonl" }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let wanted = super::named("ember")?.targets(request)?;
    let mut text = Text::open(path)?;
    text.read_lines(2)?;
    // The first record says which dataset this is. Records that cannot be read are reported with their lines below.
    let first = text.head.lines().find_map(|(_, line)| parse_json_record(line).ok());
    let format = first.map_or(JsonFormat::Ember2018, |first| first.format);
    held(format, wanted[0]).ok_or_else(|| {
        Error::settings("EMBER2024 records do not hold the 2,381 values of EMBER v2; use `pe622`").under("features")
    })?;
    let targets: Vec<Target> = wanted.into_iter().filter_map(|wanted| held(format, wanted)).collect();
    let schemas: Vec<ViewSchema> = targets.iter().map(|target| target.schema()).collect();
    let recipe: Vec<String> = targets.iter().map(|target| target.recipe()).collect();
    // Only a dataset is read again and again. `extract` and `predict` would fill the cache for nothing.
    let root = request.options.cache.as_ref().filter(|_| !request.lenient);
    let cache = root.map(|root| cache::of_recipe(root, &format!("ember/{}", recipe.join("+"))));
    let parse = |chunk: &Chunk| Parsed::of(chunk, format, &targets);
    let sink = &mut |parsed: Parsed| sink(parsed.rows(path, &schemas));
    match cache {
        Some(cache) => cache::chunks(&cache, text, parse, |parsed| parsed.faults.is_empty(), sink),
        None => ordered(CHUNKS_AHEAD, |push| text.chunks(whole_lines, push), |chunk| Ok(parse(&chunk)), sink),
    }
}

/// What such records hold in place of `wanted`, if anything.
fn held(format: JsonFormat, wanted: Target) -> Option<Target> {
    match wanted {
        Target::Vector(kind) => format.vector_kind(kind).map(Target::Vector),
        _ => Some(Target::Evidence(format.evidence_kind())),
    }
}

/// What some lines give.
#[derive(Default, Serialize, Deserialize)]
struct Parsed {
    /// Each row's id, family and date.
    labels: Vec<[Option<String>; 3]>,
    /// By view. That of the evidence has none.
    values: Vec<Floats>,
    /// Each row's evidence, which is empty unless it is a view.
    sets: Vec<TokenSet>,
    /// Records that describe no PE file.
    others: usize,
    /// The rows that cannot be used, and why.
    faults: Vec<(usize, String)>,
}

impl Parsed {
    /// `first` is the format of the file's first record, which holds all of `targets`.
    fn of(chunk: &Chunk, first: JsonFormat, targets: &[Target]) -> Self {
        let mut parsed = Self { values: targets.iter().map(|_| Floats::default()).collect(), ..Self::default() };
        let with_evidence = targets.iter().any(|target| matches!(target, Target::Evidence(_)));
        for (number, line) in chunk.lines() {
            let read =
                if with_evidence { parse_json_evidence(line) } else { parse_json_record(line).map(|it| (it, vec![])) };
            let read = read.map_err(|why| why.to_string()).and_then(|read| {
                let same = (read.0.format == JsonFormat::Ember2024) == (first == JsonFormat::Ember2024);
                same.then_some(read).ok_or_else(|| "EMBER2024 records cannot be mixed with older ones".into())
            });
            let (vector, tokens, labels) = match read {
                Ok((record, _)) if !is_pe(&record.metadata) => {
                    parsed.others += 1;
                    continue;
                }
                Ok((JsonRecord { format, vector, metadata }, tokens)) => {
                    (Some(vector), tokens, labels(format, metadata))
                }
                Err(why) => {
                    parsed.faults.push((parsed.labels.len(), format!("line {number}: {why}")));
                    Default::default()
                }
            };
            for (Floats(values), target) in parsed.values.iter_mut().zip(targets) {
                if let Target::Vector(kind) = target {
                    values
                        .extend(vector.clone().map_or_else(|| vec![0.0; kind.len()], |vector| kind.from_ember(vector)));
                }
            }
            parsed.sets.push(TokenSet::new(tokens));
            parsed.labels.push(labels);
        }
        parsed
    }

    fn rows(self, path: &Path, schemas: &[ViewSchema]) -> Rows {
        let sample = |[id, family, first_seen]: [Option<String>; 3]| Sample {
            id: id.unwrap_or_default(),
            family,
            first_seen,
            ..Sample::default()
        };
        let view = |(Floats(values), schema): (Floats, &ViewSchema)| match &schema.features {
            Some(features) => matrix(values, features).into(),
            None => {
                View { version: schema.version.clone(), values: Values::Tokens(TokenSets { rows: self.sets.clone() }) }
            }
        };
        let views = self.values.into_iter().zip(schemas).map(view).collect();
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
