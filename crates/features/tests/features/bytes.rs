//! The byte and string blocks, against hand calculations and a plain reading of their definition.

use kinless_features::{Flag, extract};
use rand::{RngExt, seq::IndexedRandom};
use sha2::{Digest, Sha256};

use crate::{hex, random};

#[test]
fn the_hash_is_that_of_the_standard() {
    assert_eq!(hex(&extract(b"abc").sha256), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

#[test]
fn no_bytes_give_zeros_and_no_nan() {
    let sample = extract(b"");
    assert_eq!(sample.flags, [Flag::NotPe]);
    let vector = sample.record.vector();
    assert_eq!(vector[..627], [0.0; 627]);
    assert!(vector.iter().all(|value| value.is_finite()));
}

#[test]
fn strings_have_five_or_more_printable_bytes() {
    let strings = extract(b"abcd\0aabb\x7f\x7f  \x80xyz\x1fuv").record.strings;
    assert_eq!((strings.numstrings, strings.printables, strings.avlength, strings.entropy), (1, 8, 8.0, 2.0));
    assert_eq!([0, 65, 66, 95].map(|character| strings.printabledist.0[character]), [2; 4]);
}

#[test]
fn a_window_on_a_boundary_goes_to_the_upper_row_but_not_past_the_last() {
    for (nibbles, row) in [(1, 0), (2, 4), (4, 8), (8, 12), (16, 15)] {
        let window: Vec<u8> = (0..2048_usize).map(|at| (at % nibbles * 16) as u8).collect();
        let counts = extract(&window).record.byteentropy.0;
        assert_eq!(counts[16 * row..][..nibbles], vec![2048 / nibbles as u32; nibbles], "{nibbles} nibbles");
        assert_eq!(counts.iter().sum::<u32>(), 2048);
    }
}

#[test]
fn one_pass_equals_the_definition_at_every_block_boundary() {
    const PIECES: [&[u8]; 12] = [
        b"MZ",
        b"C:\\",
        b"c:\\",
        b"d:\\",
        b"HTTP://",
        b"httpS://",
        b"ftp://",
        b"HKEY_",
        b"hkey_",
        b"\0",
        b"\0\0\0\0",
        b"\xff",
    ];
    let mut random = random(0);
    for len in (0..6).flat_map(|blocks| 1024 * blocks..1024 * blocks + 24).map(|len: usize| len.saturating_sub(12)) {
        let mut bytes = Vec::new();
        while bytes.len() < len {
            bytes.extend(*PIECES.choose(&mut random).unwrap());
            bytes.extend((0..random.random_range(0..=bytes.len() / 500)).map(|_| random.random::<u8>()));
        }
        bytes.truncate(len);
        let sample = extract(&bytes);
        let record = sample.record;
        assert_eq!(sample.sha256, <[u8; 32]>::from(Sha256::digest(&bytes)));
        assert_eq!(record.histogram.0, histogram(&bytes));
        assert_eq!(record.byteentropy.0, byte_entropy(&bytes), "{len} bytes");

        let runs: Vec<_> = bytes.split(|byte| !(0x20..0x80).contains(byte)).filter(|run| run.len() >= 5).collect();
        assert_eq!(record.strings.numstrings, runs.len() as u64);
        assert_eq!(record.strings.printabledist.0, histogram(&runs.concat())[0x20..0x80]);
        let lower = bytes.to_ascii_lowercase();
        let count = |bytes: &[u8], marker: &[u8]| bytes.windows(marker.len()).filter(|&at| at == marker).count() as u64;
        assert_eq!(record.strings.paths, count(&lower, b"c:\\"));
        assert_eq!(record.strings.urls, count(&lower, b"http://") + count(&lower, b"https://"));
        assert_eq!(record.strings.registry, count(&bytes, b"HKEY_"));
        assert_eq!(record.strings.mz, count(&bytes, b"MZ"));
    }
}

#[test]
fn counts_do_not_wrap_in_a_file_full_of_markers_or_strings() {
    assert_eq!(extract(&b"MZ".repeat(70_000)).record.strings.mz, 70_000);
    assert_eq!(extract(&b"abcde\0".repeat(70_000)).record.strings.numstrings, 70_000);
    assert_eq!(extract(&b"abcd".repeat(70_000)).record.strings.entropy, 2.0);
}

fn histogram(bytes: &[u8]) -> [u32; 256] {
    let mut counts = [0; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    counts
}

fn byte_entropy(bytes: &[u8]) -> [u32; 256] {
    let windows = if bytes.len() < 2048 { vec![bytes] } else { bytes.windows(2048).step_by(1024).collect() };
    let mut counts = [0; 256];
    for window in windows {
        let nibbles: Vec<u32> = histogram(window).chunks(16).map(|bytes| bytes.iter().sum()).collect();
        let shares = nibbles.iter().filter(|&&count| count > 0).map(|&count| f64::from(count) / 2048.0);
        let row = (shares.map(|share| -4.0 * share * share.log2()).sum::<f64>() as usize).min(15);
        counts[16 * row..].iter_mut().zip(nibbles).for_each(|(bin, count)| *bin += count);
    }
    counts
}
