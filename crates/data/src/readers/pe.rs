//! PE files.

use kinless_core::{TokenSet, packed::Floats};
use kinless_features::{
    Digests, EvidenceKind, Flag, byte_plot, evidence, extract, has_pe_headers, opcodes, record_evidence,
};

use super::each_file::{Described, Input, sha256};
use crate::Features;
use crate::target::Target;

/// How files start that often lie among samples.
const OTHER_KINDS: [(&[u8], &str); 9] = [
    (b"PK\x03\x04", "a zip archive"),
    (b"7z\xbc\xaf", "a 7z archive"),
    (b"Rar!", "a RAR archive"),
    (b"\x1f\x8b\x08", "gzipped"),
    (b"\x7fELF", "an ELF file"),
    (b"%PDF", "a PDF file"),
    (b"\x89PNG", "an image"),
    (b"PAR1", "a Parquet table"),
    (b"\xd0\xcf\x11\xe0", "an Office document or an installer package"),
];

/// The views of a PE file, the default first.
pub const GIVES: &[Features] = &[
    Features::Pe622,
    Features::Ember,
    Features::BytePlot,
    Features::Opcodes,
    Features::Files,
    Features::Evidence,
    Features::RecordEvidence,
    Features::Digests,
];

pub fn describe(bytes: &[u8], targets: &[Target]) -> Result<Described, String> {
    if let Some(kind) = other_kind(bytes) {
        return Err(format!("is not a PE file: it is {kind}"));
    }
    let found =
        targets.iter().any(|target| matches!(target, Target::Vector(_) | Target::Evidence(_))).then(|| extract(bytes));
    let (id, mut flags) = match &found {
        Some(found) => (hex::encode(found.sha256), found.flags.iter().map(ToString::to_string).collect()),
        None => (sha256(bytes), Vec::from_iter((!has_pe_headers(bytes)).then(|| Flag::NotPe.to_string()))),
    };
    let input = |(place, &target): (usize, &Target)| {
        Ok(match (target, &found) {
            (Target::Vector(kind), Some(found)) => Input::Values(Floats(kind.from_ember(found.record.vector()))),
            (Target::Evidence(EvidenceKind::File), Some(found)) => {
                Input::Tokens(TokenSet::new(evidence(bytes, &found.record)))
            }
            (Target::Evidence(_), Some(found)) => Input::Tokens(TokenSet::new(record_evidence(&found.record))),
            (Target::Vector(_) | Target::Evidence(_), None) => unreachable!("these ask for the record"),
            (Target::Digests, _) => Input::Tokens(TokenSet::new(Digests::of(bytes).tokens())),
            (Target::BytePlot(side), _) => Input::pixels(byte_plot(bytes, side)),
            (Target::Opcodes(most), _) if place == 0 => {
                Input::opcodes(opcodes(bytes, most).map_err(|why| why.to_string())?.into_iter())?
            }
            (Target::Opcodes(most), _) => Input::Opcodes(opcodes(bytes, most).unwrap_or_default().join(" ")),
            (Target::Files, _) => Input::file(bytes),
        })
    };
    let inputs = targets.iter().enumerate().map(input).collect::<Result<_, String>>()?;
    // All methods share one split, so such a file stays. Those that read code get an empty sequence or graph.
    let reads_code = targets.iter().any(|target| matches!(target, Target::Opcodes(_) | Target::Files));
    flags.extend((reads_code && opcodes(bytes, 1).unwrap_or_default().is_empty()).then(|| "no x86 code".into()));
    Ok(Described { id: Some(id), inputs, flags })
}

/// What `bytes` plainly are instead. Unknown binary data may be a sample whose header was removed, so it passes.
fn other_kind(bytes: &[u8]) -> Option<&'static str> {
    let is_text = |byte: &u8| *byte >= b' ' || byte.is_ascii_whitespace();
    let known = OTHER_KINDS.iter().find(|(start, _)| bytes.starts_with(start)).map(|&(_, kind)| kind);
    known.or_else(|| bytes.iter().take(4096).all(is_text).then_some("text"))
}
