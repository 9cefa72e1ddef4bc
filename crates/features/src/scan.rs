//! The one pass over a file's bytes: SHA-256, both histograms, the strings and the entropy of each section.
//!
//! Each byte is counted once, in a table that also says whether it lies in a string. Everything else is a
//! difference of that table between two offsets, so overlapping sections cost no more than disjoint ones.
//! The loops are branch-free over arrays of a fixed size, which lets the compiler use vector instructions.

use std::{array, ops::Range, sync::LazyLock};

use fearless_simd::{Level, dispatch};
use sha2::{Digest, Sha256};

use crate::{
    entropy,
    record::{Counts, Strings},
};

/// The step of the byte-entropy windows. A window is two blocks.
const BLOCK: usize = 1024;
const WINDOW: usize = 2 * BLOCK;
/// How far a string or a marker can reach out of a block: the length of `https://`.
const MARGIN: usize = 8;
const SHA_BLOCK: usize = 64;
const SHORTEST_STRING: usize = 5;
const PRINTABLE: Range<usize> = 0x20..0x80;
/// Added to the bin of a byte that lies in a string.
const IN_STRING: usize = 256;
/// Neighbouring bytes go to different tables, so that equal ones do not wait for each other's increment.
const TABLES: usize = 4;

/// A block with its margins, which are zero outside the file.
type Padded = [u8; MARGIN + BLOCK + MARGIN];

/// What the bytes alone say about a file.
#[derive(Debug, PartialEq)]
pub(crate) struct Scan {
    pub histogram: Counts<256>,
    pub byteentropy: Counts<256>,
    pub strings: Strings,
    /// The entropy of each of the ranges that were asked for.
    pub entropies: Vec<f64>,
}

/// Reads `bytes` (under 4 GiB) once and feeds them to `hasher`. Each of `ranges` must lie within them.
pub(crate) fn scan(bytes: &[u8], ranges: &[Range<usize>], hasher: &mut Sha256) -> Scan {
    dispatch!(Level::new(), _simd => scan_portable(bytes, ranges, hasher))
}

/// Inlined, with all that it calls, so that each caller compiles it for its own instruction set.
#[inline(always)]
fn scan_portable(bytes: &[u8], ranges: &[Range<usize>], hasher: &mut Sha256) -> Scan {
    let mut cuts: Vec<usize> = ranges.iter().flat_map(|range| [range.start, range.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let mut counts_at_cuts = Vec::with_capacity(cuts.len());

    let mut tally = Tally([[0; 2 * IN_STRING]; TABLES]);
    let mut strings = Strings::default();
    let mut byteentropy = Counts::default();
    // The counts of high nibbles before the last block, and before this one.
    let mut nibbles = [[0; 16]; 2];
    let mut edge: Padded;
    for (index, block) in bytes.chunks(BLOCK).enumerate() {
        let start = index * BLOCK;
        while let Some(&cut) = cuts.get(counts_at_cuts.len()).filter(|&&cut| cut < start + block.len()) {
            let mut counts = tally.bytes();
            bytes[start..cut].iter().for_each(|&byte| counts[usize::from(byte)] += 1);
            counts_at_cuts.push(counts);
        }
        let padded = match start.checked_sub(MARGIN).and_then(|from| bytes[from..].first_chunk()) {
            Some(inside) => inside,
            None => {
                edge = pad(bytes, start);
                &edge
            }
        };
        count_markers(padded, &mut strings);
        let bins = classify(padded, &mut strings);
        // SHA-256 is a chain of dependent instructions that leaves most of the processor idle. In small
        // alternating steps, the counting runs in that slack.
        let (steps, rest) = block.as_chunks::<SHA_BLOCK>();
        for (step, bins) in steps.iter().zip(bins.as_chunks::<SHA_BLOCK>().0) {
            hasher.update(step);
            tally.add(bins);
        }
        hasher.update(rest);
        tally.add(&bins[block.len() - rest.len()..block.len()]);

        let now = tally.nibbles();
        if index > 0 && block.len() == BLOCK {
            add_window(&mut byteentropy, array::from_fn(|nibble| now[nibble] - nibbles[0][nibble]));
        }
        nibbles = [nibbles[1], now];
    }
    if bytes.len() < WINDOW {
        add_window(&mut byteentropy, nibbles[1]);
    }

    let histogram = tally.bytes();
    counts_at_cuts.resize(cuts.len(), histogram);
    let before = |offset| &counts_at_cuts[cuts.partition_point(|&cut| cut < offset)];
    let entropy_of = |range: &Range<usize>| {
        entropy::of_counts(
            before(range.end).iter().zip(before(range.start)).map(|(end, start)| end - start),
            range.len(),
        )
    };
    describe_characters(&tally, &mut strings);
    Scan { histogram: Counts(histogram), byteentropy, strings, entropies: ranges.iter().map(entropy_of).collect() }
}

/// The block at `start`, for a place where it or its margins reach outside the file.
fn pad(bytes: &[u8], start: usize) -> Padded {
    let mut padded = [0; _];
    let from = start.saturating_sub(MARGIN);
    let inside = &bytes[from..bytes.len().min(start + BLOCK + MARGIN)];
    padded[from + MARGIN - start..][..inside.len()].copy_from_slice(inside);
    padded
}

/// The bin of each byte of a block. Also counts the strings that start in it.
#[inline(always)]
fn classify(padded: &Padded, strings: &mut Strings) -> [u16; BLOCK] {
    let printable = |at: usize| padded[at].cast_signed() >= PRINTABLE.start as i8;
    // Whether the shortest string fits at each offset of `padded`.
    let mut fits = [false; MARGIN + BLOCK];
    for (at, fits) in fits.iter_mut().enumerate() {
        *fits = (0..SHORTEST_STRING).fold(true, |all, ahead| all & printable(at + ahead));
    }
    let mut bins = [0; BLOCK];
    let mut starts = 0_u8;
    for (offset, bin) in bins.iter_mut().enumerate() {
        let at = MARGIN + offset;
        let in_string = (0..SHORTEST_STRING).fold(false, |any, back| any | fits[at - back]);
        *bin = u16::from(padded[at]) | (u16::from(in_string) * IN_STRING as u16);
        // Strings start at least six bytes apart, so a block has fewer than 256.
        starts += u8::from(fits[at] & !fits[at - 1]);
    }
    strings.numstrings += u64::from(starts);
    bins
}

/// Counts the markers of a block, each at a pair of bytes that is rare in other data.
#[inline(always)]
fn count_markers(padded: &Padded, strings: &mut Strings) {
    const RUN: usize = 128;
    for run in (MARGIN..MARGIN + BLOCK).step_by(RUN) {
        let (mut mz, mut candidates) = (0_u8, 0_u8);
        for (&first, &second) in padded[run..][..RUN].iter().zip(&padded[run + 1..][..RUN]) {
            mz += u8::from((first == b'M') & (second == b'Z'));
            candidates |=
                u8::from((first == b':') & ((second == b'\\') | (second == b'/')) | (first == b'H') & (second == b'K'));
        }
        strings.mz += u64::from(mz);
        if candidates == 0 {
            continue;
        }
        for at in memchr::memchr2_iter(b':', b'H', &padded[run..][..RUN]) {
            let (before, after) = padded.split_at(run + at);
            let follows = |word: &[u8]| before[before.len() - word.len()..].eq_ignore_ascii_case(word);
            strings.paths += u64::from(after.starts_with(b":\\") && follows(b"c"));
            strings.urls += u64::from(after.starts_with(b"://") && (follows(b"http") || follows(b"https")));
            strings.registry += u64::from(after.starts_with(b"HKEY_"));
        }
    }
}

/// Adds a window's counts of high nibbles to the row for their entropy: a quarter of a bit per row.
#[inline(always)]
fn add_window(histogram: &mut Counts<256>, nibbles: [u32; 16]) {
    static TERMS: LazyLock<[f32; WINDOW + 1]> =
        LazyLock::new(|| array::from_fn(|count| entropy::term(count as u32, WINDOW as u32)));
    let table = &*TERMS;
    let (mut terms, mut len) = ([0.0; 16], 0);
    for count in nibbles {
        terms[len] = table[count as usize];
        len += usize::from(count > 0);
    }
    let row = ((4.0 * entropy::numpy_sum(&terms[..len])) as usize).min(15);
    histogram.0[16 * row..].iter_mut().zip(nibbles).for_each(|(bin, count)| *bin += count);
}

fn describe_characters(tally: &Tally, strings: &mut Strings) {
    let counts: [u32; 96] = array::from_fn(|character| tally.bin(IN_STRING + PRINTABLE.start + character));
    let total = counts.iter().sum();
    let terms: Vec<f32> = counts.iter().filter(|&&count| count > 0).map(|&count| entropy::term(count, total)).collect();
    // NumPy divides in double precision once the total no longer fits in 16 bits.
    strings.entropy = match u16::try_from(total) {
        Ok(_) => entropy::numpy_sum(&terms).into(),
        Err(_) => entropy::of_counts(counts.into_iter(), total as usize),
    };
    strings.avlength = f64::from(total) / strings.numstrings.max(1) as f64;
    strings.printables = total.into();
    strings.printabledist = Counts(counts);
}

/// How often each bin has occurred so far.
struct Tally([[u32; 2 * IN_STRING]; TABLES]);

impl Tally {
    #[inline(always)]
    fn add(&mut self, bins: &[u16]) {
        let (groups, rest) = bins.as_chunks::<TABLES>();
        for group in groups {
            self.add_group(group);
        }
        self.add_group(rest);
    }

    #[inline(always)]
    fn add_group(&mut self, bins: &[u16]) {
        for (table, &bin) in self.0.iter_mut().zip(bins) {
            table[usize::from(bin) % table.len()] += 1;
        }
    }

    #[inline(always)]
    fn bin(&self, bin: usize) -> u32 {
        self.0.iter().map(|table| table[bin]).sum()
    }

    #[inline(always)]
    fn bytes(&self) -> [u32; 256] {
        let mut counts = [0; 256];
        for (byte, count) in counts.iter_mut().enumerate() {
            *count = self.bin(byte);
        }
        for byte in PRINTABLE {
            counts[byte] += self.bin(IN_STRING + byte);
        }
        counts
    }

    #[inline(always)]
    fn nibbles(&self) -> [u32; 16] {
        let mut nibbles = [0; 16];
        for (nibble, counts) in nibbles.iter_mut().zip(self.bytes().as_chunks::<16>().0) {
            *nibble = counts.iter().sum();
        }
        nibbles
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_code_agrees_with_the_code_chosen_for_this_processor() {
        let (bytes, ranges) = (include_bytes!("scan.rs"), [0..10, 5..3000]);
        assert_eq!(scan_portable(bytes, &ranges, &mut Sha256::new()), scan(bytes, &ranges, &mut Sha256::new()));
    }
}
