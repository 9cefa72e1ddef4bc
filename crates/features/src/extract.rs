//! From a file's bytes to its raw record.

use sha2::{Digest, Sha256};

use crate::{Flag, Part, Record, pe::Pe, scan::scan};

/// The largest sample, 1 GiB. Readers refuse a larger file before loading it.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// All that one reading of a file gives.
#[derive(Debug, Clone)]
pub struct Extracted<'a> {
    /// The SHA-256 of the file.
    pub sha256: [u8; 32],
    /// The raw features. [`Record::vector`] turns them into numbers.
    pub record: Record<'a>,
    /// What was missing, broken or capped, sorted and each once. Empty for a well-formed PE file.
    pub flags: Vec<Flag>,
}

/// Describes any bytes, in time and memory proportional to their length.
///
/// Bytes without PE headers get [`Flag::NotPe`], and keep their size and their byte and string blocks.
/// Bytes past [`MAX_FILE_BYTES`] count only towards the size and the SHA-256.
pub fn extract(bytes: &[u8]) -> Extracted<'_> {
    let (read, excess) = bytes.split_at(bytes.len().min(MAX_FILE_BYTES as usize));
    let mut flags = Vec::new();
    if !excess.is_empty() {
        flags.push(Flag::Capped(Part::File));
    }
    let pe = Pe::parse(read, &mut flags);
    let ranges: Vec<_> = pe.iter().flat_map(|pe| pe.sections.iter().map(|section| pe.stored_range(section))).collect();

    let mut hasher = Sha256::new();
    let scan = scan(read, &ranges, &mut hasher);
    hasher.update(excess);

    let mut record =
        Record { histogram: scan.histogram, byteentropy: scan.byteentropy, strings: scan.strings, ..Record::default() };
    record.general.size = bytes.len() as u64;
    match pe {
        Some(pe) => pe.describe(&scan.entropies, &mut record, &mut flags),
        None => flags.push(Flag::NotPe),
    }
    flags.sort_unstable();
    flags.dedup();
    Extracted { sha256: hasher.finalize().into(), record, flags }
}

/// Whether [`extract`] would not flag `bytes` with [`Flag::NotPe`]. It reads only their headers.
pub fn has_pe_headers(bytes: &[u8]) -> bool {
    Pe::parse(bytes, &mut Vec::new()).is_some()
}
