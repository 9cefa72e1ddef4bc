//! What can go wrong. Callers add the file and the line.

/// Why a sample or a record gave no features.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A line is not JSON, or lacks a field of a raw record.
    #[error("not an EMBER, MOTIF or EMBER2024 raw record: {0}")]
    Record(String),
    /// Opcodes were asked of bytes that have no PE headers.
    #[error("not a PE file, so it has no code to disassemble")]
    NotPe,
    /// Opcodes were asked of a PE file for another processor.
    #[error("opcodes need x86 or x86-64 code, but the machine type is {0:#06x}")]
    NotX86(u16),
    /// A line of a hex dump, counted from 1, is something else.
    #[error("line {0} is not an address followed by hex bytes")]
    Dump(usize),
    /// A saved byte plot cannot be decoded.
    #[error("cannot be read as a PNG image: {0}")]
    Png(#[from] image::ImageError),
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        // The parser sees one line at a time, so its line number would contradict the caller's.
        Self::Record(error.to_string().replace(" at line 1 column ", " at column "))
    }
}

/// The result of a function of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;
