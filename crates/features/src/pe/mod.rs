//! PE structure, read with the `object` crate one part at a time, so that a broken part costs only itself.
//!
//! `object`'s whole-file and whole-table readers refuse files that Windows loads and EMBER describes (a short
//! optional header, names spread over several sections), so the parts are found here and decoded there.

mod address;
mod describe;
mod exports;
mod import_hash;
mod imports;
pub(crate) mod names;
mod ordinals;
mod text;
mod traces;

use std::ops::Range;

use object::{
    LittleEndian as LE, ReadRef,
    pe::{self, ImageDataDirectory, ImageFileHeader, ImageSectionHeader},
    read::pe::{ImageNtHeaders, ImageOptionalHeader},
};

use self::address::AddressMap;
use crate::{Flag, Part, record::Optional};

/// Real programs have a few dozen sections at most.
const MAX_SECTIONS: usize = 1000;
/// The headers hold this many, whatever `NumberOfRvaAndSizes` says: the reference ignores that field too.
const DATA_DIRECTORIES: usize = 16;

/// The headers of a PE file.
pub(crate) struct Pe<'a> {
    pub bytes: &'a [u8],
    pub coff: &'a ImageFileHeader,
    pub sections: &'a [ImageSectionHeader],
    pub is_64: bool,
    optional: Optional<'static>,
    entry_point: u32,
    section_alignment: u32,
    /// The offset at which the fixed part of the optional header ends.
    headers_end: u64,
    directories: &'a [ImageDataDirectory],
    addresses: AddressMap<'a>,
}

impl<'a> Pe<'a> {
    /// Reads the headers, or gives `None` if there are none.
    pub fn parse(bytes: &'a [u8], flags: &mut Vec<Flag>) -> Option<Self> {
        match object::read::pe::optional_header_magic(bytes).ok()? {
            pe::IMAGE_NT_OPTIONAL_HDR32_MAGIC => Self::parse_as::<pe::ImageNtHeaders32>(bytes, flags),
            // The reference reads an unknown magic as PE32+ too.
            _ => Self::parse_as::<pe::ImageNtHeaders64>(bytes, flags),
        }
    }

    fn parse_as<Nt: ImageNtHeaders>(bytes: &'a [u8], flags: &mut Vec<Flag>) -> Option<Self> {
        let start = u64::from(pe::ImageDosHeader::parse(bytes).ok()?.nt_headers_offset());
        let nt: &Nt = bytes.read_at(start).ok()?;
        let (coff, optional) = (nt.file_header(), nt.optional_header());
        let headers_end = start + size_of::<Nt>() as u64;

        let directories = entries(tail(bytes, headers_end), DATA_DIRECTORIES);
        if directories.len() < DATA_DIRECTORIES || !nt.is_valid_optional_magic() {
            flags.push(Flag::Broken(Part::OptionalHeader));
        }
        if coff.machine.get(LE).0 == 0 || optional.subsystem().0 == 0 {
            flags.push(Flag::Disarmed);
        }

        let optional_start = headers_end - size_of_val(optional) as u64;
        let table = tail(bytes, optional_start + u64::from(coff.size_of_optional_header.get(LE)));
        let claimed = usize::from(coff.number_of_sections.get(LE));
        let mut sections = entries(table, claimed);
        if sections.len() < claimed {
            flags.push(Flag::Broken(Part::SectionTable));
        }
        if sections.len() > MAX_SECTIONS {
            flags.push(Flag::Capped(Part::SectionTable));
            sections = &sections[..MAX_SECTIONS];
        }

        Some(Self {
            bytes,
            coff,
            sections,
            is_64: nt.is_type_64(),
            optional: describe::optional_header(optional),
            entry_point: optional.address_of_entry_point(),
            section_alignment: optional.section_alignment(),
            headers_end,
            directories,
            addresses: AddressMap::new(bytes, sections, optional),
        })
    }

    /// Where a section's bytes lie in the file, without the padding past its size in memory.
    pub fn stored_range(&self, section: &ImageSectionHeader) -> Range<usize> {
        let start = self.bytes.len().min(section.pointer_to_raw_data.get(LE) as usize);
        start..start + (stored_size(section) as usize).min(self.bytes.len() - start)
    }

    /// The address and size of a data directory, if it has an address.
    fn directory(&self, index: usize) -> Option<(u32, u32)> {
        self.directories.get(index).map(ImageDataDirectory::address_range).filter(|&(address, _)| address != 0)
    }
}

/// Whether a section is mapped as executable.
pub(crate) fn is_executable(section: &ImageSectionHeader) -> bool {
    section.characteristics.get(LE).0 & pe::IMAGE_SCN_MEM_EXECUTE.0 != 0
}

/// How many bytes of the file a section claims. The loader takes a virtual size of 0 for the raw size.
fn stored_size(section: &ImageSectionHeader) -> u32 {
    match (section.virtual_size.get(LE), section.size_of_raw_data.get(LE)) {
        (0, raw) => raw,
        (mapped, raw) => mapped.min(raw),
    }
}

/// The bytes from `offset` on: none if that is past the end.
fn tail(bytes: &[u8], offset: u64) -> &[u8] {
    &bytes[offset.min(bytes.len() as u64) as usize..]
}

/// The first `claimed` entries of a table, or as many as `bytes` hold.
fn entries<T: object::Pod>(bytes: &[u8], claimed: usize) -> &[T] {
    bytes.read_slice_at(0, claimed.min(bytes.len() / size_of::<T>())).unwrap_or_default()
}
