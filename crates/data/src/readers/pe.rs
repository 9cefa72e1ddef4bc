//! PE files.

use std::io::Read;

use kinless_features::{byte_plot, extract, opcodes};

use super::each_file::{Described, Input, sha256};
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

pub fn describe(bytes: &[u8], target: Target) -> Result<Described, String> {
    if let Some(kind) = other_kind(bytes) {
        return Err(format!("is not a PE file: it is {kind}"));
    }
    let input = match target {
        Target::Vector(kind) => {
            let found = extract(bytes);
            return Ok(Described {
                id: Some(hex::encode(found.sha256)),
                input: Input::Values(kind.from_ember(found.record.vector())),
                flags: found.flags.iter().map(ToString::to_string).collect(),
            });
        }
        Target::BytePlot(side) => Input::pixels(byte_plot(bytes, side)),
        Target::Opcodes(most) => Input::opcodes(opcodes(bytes, most).map_err(|why| why.to_string())?.into_iter())?,
        Target::Files => Input::file(bytes),
    };
    let flags = (!bytes.starts_with(b"MZ")).then(|| kinless_features::Flag::NotPe.to_string());
    // All methods share one split, so such a file stays. Those that read code get an empty sequence or graph.
    let lacks_code = target == Target::Files && opcodes(bytes, 1).unwrap_or_default().is_empty();
    let flags = flags.into_iter().chain(lacks_code.then(|| "no x86 code".into())).collect();
    Ok(Described { id: Some(sha256(bytes)), input, flags })
}

/// What `bytes` plainly are instead. Unknown binary data may be a sample whose header was removed, so it passes.
fn other_kind(bytes: &[u8]) -> Option<&'static str> {
    let is_text = |byte: &u8| *byte >= b' ' || byte.is_ascii_whitespace();
    let known = OTHER_KINDS.iter().find(|(start, _)| bytes.starts_with(start)).map(|&(_, kind)| kind);
    known.or_else(|| bytes.iter().take(4096).all(is_text).then_some("text"))
}

/// Whether `file` starts as a PE file does.
pub fn starts_as_one(mut file: impl Read) -> bool {
    let mut start = [0; 2];
    file.read_exact(&mut start).is_ok() && start == *b"MZ"
}
