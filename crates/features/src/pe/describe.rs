//! The parts of a raw record that come from PE structure.

use object::{
    LittleEndian as LE,
    pe::{self, ImageSectionHeader, ImageSymbol},
    read::pe::ImageOptionalHeader,
};

use super::{Pe, entries, exports, imports, is_executable, names, stored_size, tail, text};
use crate::{
    Flag, Part, Record,
    record::{Coff, Directory, General, Header, Optional, Section, Sections},
};

impl<'a> Pe<'a> {
    /// Fills in all but the file size and the byte and string blocks. `entropies` are those of the sections.
    pub fn describe(self, entropies: &[f64], record: &mut Record<'a>, flags: &mut Vec<Flag>) {
        let counted_imports;
        (record.imports, counted_imports) = imports::read(&self, flags);
        record.exports = exports::read(&self, flags);
        record.section = self.section_table(entropies, flags);
        record.general = General {
            size: record.general.size,
            vsize: self.virtual_size(),
            has_debug: self.directory(pe::IMAGE_DIRECTORY_ENTRY_DEBUG).is_some().into(),
            exports: record.exports.len() as u64,
            imports: counted_imports,
            has_relocations: self.has(pe::IMAGE_DIRECTORY_ENTRY_BASERELOC, Part::Relocations, flags),
            has_resources: self.has(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE, Part::Resources, flags),
            has_signature: self.has(pe::IMAGE_DIRECTORY_ENTRY_SECURITY, Part::Signature, flags),
            has_tls: self.has(pe::IMAGE_DIRECTORY_ENTRY_TLS, Part::Tls, flags),
            symbols: self.symbols(flags),
        };
        record.datadirectories = (self.directories.iter().map(pe::ImageDataDirectory::address_range))
            .map(|(address, size)| Directory { size: size.into(), virtual_address: address.into() })
            .collect();
        let coff = Coff {
            timestamp: self.coff.time_date_stamp.get(LE).into(),
            machine: names::of_value(names::MACHINES, self.coff.machine.get(LE).0),
            characteristics: names::of_flags(names::COFF_FLAGS, self.coff.characteristics.get(LE).0.into()),
        };
        record.header = Header { coff, optional: self.optional };
    }

    fn section_table(&self, entropies: &[f64], flags: &mut Vec<Flag>) -> Sections<'a> {
        let name = |section: &'a ImageSectionHeader| text::escape(section.raw_name());
        let holder = self.sections.iter().find(|section| section.contains_rva(self.entry_point));
        // A library needs no entry point, and says so with a zero.
        if holder.is_none() && self.entry_point != 0 {
            flags.push(Flag::EntryOutsideSections);
        }
        if self.sections.iter().any(|section| self.stored_range(section).len() < stored_size(section) as usize) {
            flags.push(Flag::Broken(Part::SectionData));
        }
        let entry = holder.or_else(|| self.sections.iter().find(|section| is_executable(section)));
        let sections = self.sections.iter().zip(entropies).map(|(section, &entropy)| Section {
            name: name(section),
            size: section.size_of_raw_data.get(LE).into(),
            entropy,
            vsize: section.virtual_size.get(LE).into(),
            props: names::of_flags(names::SECTION_FLAGS, section.characteristics.get(LE).0),
        });
        Sections { entry: entry.map(name).unwrap_or_default(), sections: sections.collect() }
    }

    fn virtual_size(&self) -> u64 {
        let ends = self.sections.iter().map(ImageSectionHeader::pe_address_range);
        let end = ends.map(|(start, size)| u64::from(start) + u64::from(size)).fold(self.headers_end, u64::max);
        end.next_multiple_of(self.section_alignment.max(1).into())
    }

    /// 1 if the file holds the directory. One that is announced and absent is flagged.
    fn has(&self, index: usize, part: Part, flags: &mut Vec<Flag>) -> u8 {
        let Some((address, _)) = self.directory(index) else { return 0 };
        let present = match part {
            // Certificates are not loaded, so this one "address" is an offset in the file.
            Part::Signature => is_signed_data(tail(self.bytes, address.into())),
            _ => !self.addresses.at(address).is_empty(),
        };
        flags.extend((!present).then_some(Flag::Broken(part)));
        present.into()
    }

    fn symbols(&self, flags: &mut Vec<Flag>) -> u64 {
        let (offset, claimed) =
            (self.coff.pointer_to_symbol_table.get(LE), self.coff.number_of_symbols.get(LE) as usize);
        if offset == 0 {
            return 0;
        }
        let table: &[ImageSymbol] = entries(tail(self.bytes, offset.into()), claimed);
        flags.extend((table.len() < claimed).then_some(Flag::Broken(Part::Symbols)));
        let (mut index, mut count) = (0, 0);
        while let Some(symbol) = table.get(index) {
            index += 1 + usize::from(symbol.number_of_aux_symbols);
            count += 1;
        }
        count
    }
}

pub(super) fn optional_header(header: &impl ImageOptionalHeader) -> Optional<'static> {
    Optional {
        subsystem: names::of_value(names::SUBSYSTEMS, header.subsystem().0),
        dll_characteristics: names::of_flags(names::DLL_FLAGS, header.dll_characteristics().0.into()),
        magic: names::of_value(names::MAGICS, header.magic()),
        major_image_version: header.major_image_version().into(),
        minor_image_version: header.minor_image_version().into(),
        major_linker_version: header.major_linker_version().into(),
        minor_linker_version: header.minor_linker_version().into(),
        major_operating_system_version: header.major_operating_system_version().into(),
        minor_operating_system_version: header.minor_operating_system_version().into(),
        major_subsystem_version: header.major_subsystem_version().into(),
        minor_subsystem_version: header.minor_subsystem_version().into(),
        sizeof_code: header.size_of_code().into(),
        sizeof_headers: header.size_of_headers().into(),
        sizeof_heap_commit: header.size_of_heap_commit(),
    }
}

/// Whether a `WIN_CERTIFICATE` lies wholly in the file and opens as a PKCS #7 `ContentInfo` of signed data.
fn is_signed_data(table: &[u8]) -> bool {
    /// The DER encoding of the object identifier 1.2.840.113549.1.7.2.
    const SIGNED_DATA: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
    const SEQUENCE: u8 = 0x30;
    let certificate = table.first_chunk().and_then(|&len| table.get(8..u32::from_le_bytes(len) as usize));
    let Some([SEQUENCE, len, rest @ ..]) = certificate else { return false };
    // A length of 0x80 + n is followed by n bytes that hold the real one.
    tail(rest, len.saturating_sub(0x80).into()).starts_with(SIGNED_DATA)
}
