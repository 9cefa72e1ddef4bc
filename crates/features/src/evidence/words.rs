//! The words in some bytes: runs of five or more letters, digits and underscores, in ASCII or UTF-16.
//!
//! Each block of 64 bytes becomes two bit masks, in which a few shifts find where runs start.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x64};

use super::LONGEST;

const SHORTEST: u32 = 5;
/// Code and compressed data are full of shorter runs, so one of those must end as text does.
const SURE: usize = 8;
const BLOCK: usize = 64;

/// Visits each word, cut to its first [`LONGEST`] characters.
pub(super) fn each(bytes: &[u8], mut visit: impl FnMut(&str)) {
    dispatch!(Level::new(), simd => each_with(simd, bytes, &mut visit));
}

#[inline(always)]
fn each_with<S: Simd>(simd: S, bytes: &[u8], visit: &mut dyn FnMut(&str)) {
    let (mut before, mut here) = (Masks::default(), Masks::at(simd, bytes, 0));
    let mut wide_before = 0;
    for offset in (0..bytes.len()).step_by(BLOCK) {
        let after = Masks::at(simd, bytes, offset + BLOCK);
        let letters = u128::from(here.letters) | u128::from(after.letters) << BLOCK;
        let zeros = u128::from(here.zeros) | u128::from(after.zeros) << BLOCK;
        let follows_one = letters << 1 | u128::from(before.letters >> (BLOCK - 1));
        let follows_two = follows_one & (letters << 2 | u128::from(before.letters >> (BLOCK - 2)));
        // The last letter of an ASCII string, with its NUL, is not the first of a UTF-16 string.
        let wide = letters & zeros >> 1 & !follows_two;
        let follows_wide = wide << 2 | u128::from(wide_before >> (BLOCK - 2));
        for (step, units, follows) in [(1, letters, follows_one), (2, wide, follows_wide)] {
            let mut starts = (0..SHORTEST).fold(!follows, |all, ahead| all & units >> (step * ahead)) as u64;
            while starts != 0 {
                read(&bytes[offset + starts.trailing_zeros() as usize..], step as usize, visit);
                starts &= starts - 1;
            }
        }
        (before, here, wide_before) = (here, after, wide as u64);
    }
}

/// One bit for each byte of a block.
#[derive(Clone, Copy, Default)]
struct Masks {
    /// Letters, digits and underscores.
    letters: u64,
    zeros: u64,
}

impl Masks {
    #[inline(always)]
    fn at<S: Simd>(simd: S, bytes: &[u8], offset: usize) -> Self {
        let rest = bytes.get(offset..).unwrap_or_default();
        let block = match rest.first_chunk::<BLOCK>() {
            Some(whole) => u8x64::from_slice(simd, whole),
            None => {
                let mut padded = [b' '; BLOCK];
                padded[..rest.len()].copy_from_slice(rest);
                u8x64::from_slice(simd, &padded)
            }
        };
        let letters = ((block | 0x20) - b'a').simd_lt(26) | (block - b'0').simd_lt(10) | block.simd_eq(b'_');
        Self { letters: letters.to_bitmask(), zeros: block.simd_eq(0).to_bitmask() }
    }
}

/// Visits the run that `bytes` start with, at `step` bytes a character, if it looks like a word.
#[inline(always)]
fn read(bytes: &[u8], step: usize, visit: &mut dyn FnMut(&str)) {
    let (mut word, mut len) = ([0; LONGEST], 0);
    // A word keeps to small letters, capitals or digits for a while, and chance does not.
    let (mut changes, mut follows, mut met) = (0, ANY, 0);
    for (unit, place) in bytes.chunks_exact(step).zip(&mut word) {
        let Character { class, may_follow } = CHARACTERS[usize::from(unit[0])];
        if class == 0 || unit.get(1).is_some_and(|&high| high != 0) {
            break;
        }
        changes += usize::from(class & follows == 0);
        (*place, follows) = (unit[0], may_follow);
        met |= class;
        len += 1;
    }
    let ends_as_text =
        bytes.get(len * step).is_none_or(|&next| matches!(next, 0 | b'\t' | b'\n' | b'\r' | b' '..=b'~'));
    if met & VOWEL != 0 && 4 * changes <= len && (len >= SURE || step == 2 || ends_as_text) {
        visit(str::from_utf8(&word[..len]).expect("letters and digits are ASCII"));
    }
}

const SMALL: u8 = 1;
const CAPITAL: u8 = 2;
const DIGIT: u8 = 4;
const ANY: u8 = SMALL | CAPITAL | DIGIT;
const VOWEL: u8 = 8;

#[derive(Clone, Copy)]
struct Character {
    /// 0 for a byte that no word has.
    class: u8,
    /// The classes that can come next without counting as a change.
    may_follow: u8,
}

/// By byte. A table spares the branches, which text would mispredict.
static CHARACTERS: [Character; 256] = {
    let (mut all, mut byte) = ([Character { class: 0, may_follow: 0 }; 256], 0_u8);
    while byte.is_ascii() {
        let (class, may_follow) = match byte {
            b'a'..=b'z' => (SMALL, SMALL),
            b'A'..=b'Z' => (CAPITAL, CAPITAL | SMALL),
            b'0'..=b'9' => (DIGIT, DIGIT),
            b'_' => (ANY, ANY),
            _ => (0, 0),
        };
        let is_vowel = matches!(byte.to_ascii_lowercase(), b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
        all[byte as usize] = Character { class: if is_vowel { class | VOWEL } else { class }, may_follow };
        byte += 1;
    }
    all
};
