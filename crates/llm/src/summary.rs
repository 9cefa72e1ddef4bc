//! The text that stands for a sample: the start of its own, or a PE file's imports and strings.

use std::collections::HashSet;

use kinless_core::{Error, Inputs, Result, Values};
use kinless_encode::Sample;
use kinless_features::extract;

/// The shortest and the longest part of a string that is shown.
const STRING: std::ops::RangeInclusive<usize> = 6..=100;
/// A string needs so many lower-case letters in a row. Machine code and packed data seldom have them.
const WORD: usize = 4;

/// At most `most` characters on the sample at `row`.
pub(crate) fn summary(inputs: &Inputs, row: usize, most: usize) -> Result<String> {
    match inputs.values() {
        Values::Text(texts) => Ok(texts[row].chars().take(most).collect()),
        Values::Files(files) => Ok(describe(&Sample::File(&files[row].0).bytes(usize::MAX)?, most)),
        other => Err(Error::failed(format!("a language model reads text or whole files, not {}", other.kind()))),
    }
}

/// Imports get up to half of the room, and distinct strings the rest, each in file order.
fn describe(bytes: &[u8], most: usize) -> String {
    let imports = extract(bytes).record.imports.0;
    let libraries = imports.iter().map(|(library, functions)| {
        format!(" {}({})", &**library, functions.iter().map(|name| &**name).collect::<Vec<_>>().join(" "))
    });
    let mut text: String = format!("Imports:{}", libraries.collect::<String>()).chars().take(most / 2).collect();
    text += "\nStrings:";

    let names = imports.iter().flat_map(|(library, functions)| functions.iter().chain([library]));
    let mut shown: HashSet<String> = names.map(|name| name.to_string()).collect();
    let mut length = text.chars().count();
    let mut rest = bytes;
    while length < most
        && let Some(string) = next_string(&mut rest)
    {
        if shown.insert(string.clone()) {
            length += string.len() + 1;
            text += &format!("\n{string}");
        }
    }
    text.chars().take(most).collect()
}

/// Moves `bytes` past their first word-like run of printable ASCII, in single bytes or in UTF-16.
fn next_string(bytes: &mut &[u8]) -> Option<String> {
    let printable = |byte: u8| (b' '..=b'~').contains(&byte);
    while !bytes.is_empty() {
        let narrow = bytes.iter().take_while(|&&byte| printable(byte)).count();
        let wide = bytes.as_chunks().0.iter().take_while(|&&[low, high]| printable(low) && high == 0).count();
        let (length, stride) = if wide > narrow { (wide, 2) } else { (narrow, 1) };
        let run = bytes.split_off(..(length * stride).max(1))?;
        if length >= *STRING.start() {
            let string: Vec<u8> = run.iter().copied().step_by(stride).take(*STRING.end()).collect();
            if string.windows(WORD).any(|letters| letters.iter().all(u8::is_ascii_lowercase)) {
                return String::from_utf8(string).ok();
            }
        }
    }
    None
}
