//! What was missing, broken or capped in a sample that still gave features.

use std::fmt;

/// A reason to trust some of a sample's features less.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flag {
    /// The bytes have no PE headers. Only the size and the byte and string blocks are filled in.
    NotPe,
    /// The machine or the subsystem is zero, as in samples that were disarmed for research.
    Disarmed,
    /// The entry point lies in no section, so the first executable section stands in.
    EntryOutsideSections,
    /// A part is malformed or reaches outside the file. What could be read of it is kept.
    Broken(Part),
    /// A part is larger than its limit, and was read up to that limit.
    Capped(Part),
}

/// A part of a PE file that is read on its own, so that a fault in it costs nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// The file as a whole.
    File,
    /// The optional header and its data directories.
    OptionalHeader,
    /// The section headers.
    SectionTable,
    /// The bytes of the sections.
    SectionData,
    /// The import directory.
    Imports,
    /// The directory of delay imports.
    DelayImports,
    /// The export directory.
    Exports,
    /// The resource directory.
    Resources,
    /// The base relocations.
    Relocations,
    /// The thread-local storage directory.
    Tls,
    /// The Authenticode certificate table.
    Signature,
    /// The COFF symbol table.
    Symbols,
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotPe => f.write_str("not a PE file"),
            Self::Disarmed => f.write_str("machine or subsystem is zero (disarmed)"),
            Self::EntryOutsideSections => f.write_str("entry point lies in no section"),
            Self::Broken(part) => write!(f, "{part} broken or cut short"),
            Self::Capped(part) => write!(f, "{part} read only up to its size limit"),
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::File => "file",
            Self::OptionalHeader => "optional header",
            Self::SectionTable => "section table",
            Self::SectionData => "section data",
            Self::Imports => "import table",
            Self::DelayImports => "delay import table",
            Self::Exports => "export table",
            Self::Resources => "resource directory",
            Self::Relocations => "relocation table",
            Self::Tls => "TLS directory",
            Self::Signature => "signature",
            Self::Symbols => "symbol table",
        })
    }
}
