//! Names in a PE file, which may hold any bytes and be shared by any number of entries.

use std::fmt::Write;

use crate::{Flag, Part, record::Name};

/// The longest function name. Compilers cut decorated C++ names at this length.
pub(super) const MAX_FUNCTION_NAME: usize = 4096;
/// The most entries in an import or export table. Ordinals have 16 bits.
pub(super) const MAX_ENTRIES: usize = 1 << 16;

/// Bytes as text, with each one from 0x80 up spelt `\xNN`.
pub(super) fn escape(bytes: &[u8]) -> Name<'_> {
    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| text.is_ascii()) {
        return text.into();
    }
    let mut text = String::new();
    for &byte in bytes {
        if byte.is_ascii() {
            text.push(byte.into());
        } else {
            write!(text, "\\x{byte:02x}").expect("a String accepts any write");
        }
    }
    text.into()
}

/// How much more one table may read.
///
/// In an honest table each entry has bytes of its own, so together they are smaller than the file.
/// Entries that point at the same bytes could cost the square of that, and run out of budget instead.
pub(super) struct Budget {
    part: Part,
    bytes: usize,
    entries: usize,
}

impl Budget {
    pub fn new(part: Part, file: &[u8]) -> Self {
        Self { part, bytes: file.len(), entries: MAX_ENTRIES }
    }

    /// Pays for one entry that took `bytes` to read.
    pub fn spend(&mut self, bytes: usize) -> Result<(), Flag> {
        let left = self.bytes.checked_sub(bytes).zip(self.entries.checked_sub(1));
        (self.bytes, self.entries) = left.ok_or(Flag::Capped(self.part))?;
        Ok(())
    }

    /// Pays for and reads the name that `bytes` start with: `None` unless it has 1 to `longest` bytes and a NUL.
    pub fn name<'a>(&mut self, bytes: &'a [u8], longest: usize) -> Result<Option<Name<'a>>, Flag> {
        let searched = &bytes[..bytes.len().min(longest + 1)];
        let len = memchr::memchr(0, searched);
        self.spend(len.unwrap_or(searched.len()) + 1)?;
        Ok(len.filter(|&len| len > 0).map(|len| escape(&bytes[..len])))
    }
}
