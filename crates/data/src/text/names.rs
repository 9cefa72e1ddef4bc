//! Names of files and families as text. Different names stay different, and one name has one spelling.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A name from a file system or an archive. A byte that is not UTF-8 is spelt `%E9`.
pub fn spell(name: &[u8]) -> String {
    let part = |chunk: std::str::Utf8Chunk| {
        chunk.invalid().iter().fold(chunk.valid().to_owned(), |text, byte| format!("{text}%{byte:02X}"))
    };
    name.utf8_chunks().map(part).collect()
}

/// `name` in Unicode's composed form (NFC). macOS stores an accent apart from its letter, and other systems do not.
pub fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() || is_nfc(name) { name.into() } else { name.nfc().collect::<String>().into() }
}
