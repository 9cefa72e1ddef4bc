//! The raw records of EMBER 2018, MOTIF and EMBER2024, one JSON object a line.

use std::path::Path;

use kinless_core::{Error, Intake, Result};
use kinless_features::{JsonFormat, JsonRecord, Metadata, parse_json_record};

use super::Request;
use crate::ordered::{CHUNKS_AHEAD, Sink, ordered};
use crate::rows::{BENIGN, Rows, Sample, leave_out, matrix};
use crate::source::{Chunk, Text, whole_lines};
use crate::target::Target;
use crate::text::is_missing;

/// The name of the reader for a JSONL file that starts so.
pub fn or_jsonl(start: &[u8]) -> &'static str {
    if memchr::memmem::find(start, b"\"byteentropy\"").is_some() { "ember" } else { "jsonl" }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let Target::Vector(wanted) = super::named("ember")?.target(request.settings)? else {
        unreachable!("records give only vectors")
    };
    let mut text = Text::open(path)?;
    text.read_lines(2)?;
    // The first record says which dataset this is. Records that cannot be read are reported with their lines below.
    let first = text.head.lines().find_map(|(_, line)| parse_json_record(line).ok());
    let kind = first.map_or(Some(wanted), |record| record.format.vector_kind(wanted)).ok_or_else(|| {
        Error::settings("EMBER2024 records do not hold the 2,381 values of EMBER v2; use `pe622`").under("features")
    })?;
    let features = Target::Vector(kind).features();
    let parse = |chunk: Chunk| {
        let (mut samples, mut values, mut intake) = (Vec::new(), Vec::new(), Intake::default());
        for (number, line) in chunk.lines() {
            let record = parse_json_record(line).map_err(|why| why.to_string()).and_then(|record| {
                let same = record.format.vector_kind(wanted) == Some(kind);
                same.then_some(record).ok_or_else(|| "EMBER2024 records cannot be mixed with older ones".into())
            });
            match record {
                Ok(record) if !is_pe(&record.metadata) => leave_out(&mut intake, "not a PE file", 1),
                Ok(JsonRecord { format, vector, metadata }) => {
                    values.extend(kind.from_ember(vector));
                    samples.push(sample(format, metadata));
                }
                Err(why) => {
                    values.resize(values.len() + kind.len(), 0.0);
                    let fault = Some(Box::new(Error::file(path, format!("line {number}: {why}"))));
                    samples.push(Sample { fault, ..Sample::default() });
                }
            }
        }
        Ok(Rows { samples, inputs: matrix(values, &features), intake })
    };
    ordered(CHUNKS_AHEAD, |push| text.chunks(whole_lines, push), parse, sink)
}

fn is_pe(metadata: &Metadata) -> bool {
    metadata.file_type.as_deref().is_none_or(|kind| ["Win32", "Win64", "Dot_Net"].contains(&kind))
}

fn sample(format: JsonFormat, metadata: Metadata) -> Sample {
    let family = match (format, metadata.label) {
        (JsonFormat::Motif, _) => metadata.reported_family,
        (_, Some(0)) => Some(BENIGN.into()),
        (_, Some(-1)) => None,
        _ => metadata.avclass.or(metadata.family),
    };
    let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !is_missing(text));
    let submitted = metadata.first_submission_date.and_then(crate::text::dates::from_unix).map(|day| day.to_string());
    Sample {
        id: given(metadata.sha256).unwrap_or_default(),
        family: given(family),
        first_seen: given(metadata.appeared).or(submitted),
        ..Sample::default()
    }
}
