//! What the evidence reads of a PE file beyond its raw record. A part that is broken gives what can be read of it.

use object::{
    LittleEndian as LE,
    pe::{self, ImageDebugDirectory, ImageDosHeader, ImageResourceDirectoryEntry},
    read::pe::{ResourceDirectory, ResourceNameOrId, RichHeaderInfo},
};

use super::{Pe, entries, tail, text};

/// A linker puts the Rich header within the first few hundred bytes.
const MAX_STUB: u32 = 4096;
const MAX_DEBUG_ENTRIES: usize = 16;
/// Windows' `MAX_PATH`.
const MAX_PATH: usize = 260;
/// Of types, and of names within a type.
const MAX_RESOURCES: usize = 64;
const MAX_RESOURCE_NAME: usize = 32;
/// A signature with its chain and timestamps takes about 10 kB.
const MAX_CERTIFICATES: usize = 1 << 16;

impl<'a> Pe<'a> {
    /// The file up to the end of its last section, or all of it if no section has any bytes.
    pub fn image(&self) -> &'a [u8] {
        let stored = self.sections.iter().map(|section| self.stored_range(section)).filter(|range| !range.is_empty());
        stored.map(|range| range.end).max().map_or(self.bytes, |end| &self.bytes[..end])
    }

    /// The certificate table, whose "address" is an offset in the file.
    pub fn certificates(&self) -> &'a [u8] {
        let (offset, size) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_SECURITY).unwrap_or_default();
        entries(tail(self.bytes, offset.into()), MAX_CERTIFICATES.min(size as usize))
    }

    /// The id of each tool in the Rich header, which Microsoft's linker leaves before the PE headers.
    pub fn rich_ids(&self) -> impl Iterator<Item = u32> {
        let end = ImageDosHeader::parse(self.bytes).map_or(0, |header| header.nt_headers_offset().min(MAX_STUB));
        let header = RichHeaderInfo::parse(self.bytes, end.into());
        header.into_iter().flat_map(|header| header.unmasked_entries()).map(|entry| entry.comp_id)
    }

    /// The last two parts of the path of the debugging symbols. The parts before them tell of the build machine.
    pub fn pdb_path(&self) -> Option<String> {
        let (address, size) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_DEBUG)?;
        let count = MAX_DEBUG_ENTRIES.min(size as usize / size_of::<ImageDebugDirectory>());
        entries::<ImageDebugDirectory>(self.addresses.at(address), count).iter().find_map(|entry| {
            // A CodeView record has a GUID and an age before the path.
            let path = tail(self.bytes, entry.pointer_to_raw_data.get(LE).into()).strip_prefix(b"RSDS")?.get(20..)?;
            let path = &path[..memchr::memchr(0, entries(path, MAX_PATH))?];
            let start = memchr::memrchr2_iter(b'\\', b'/', path).nth(1).map_or(0, |separator| separator + 1);
            Some(text::escape(&path[start..]).0.into_owned())
        })
    }

    /// Each resource as `TYPE/NAME`, either of which may be a number.
    pub fn resources(&self) -> Vec<String> {
        let Some((address, _)) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE) else { return Vec::new() };
        let directory = ResourceDirectory::new(self.addresses.at(address));
        let name = |entry: &ImageResourceDirectoryEntry| match entry.name_or_id() {
            ResourceNameOrId::Id(id) => Some(id.to_string()),
            ResourceNameOrId::Name(name) => {
                let units = name.data(directory).ok()?.iter().take(MAX_RESOURCE_NAME).map(|unit| unit.get(LE));
                Some(String::from_utf16_lossy(&units.collect::<Vec<_>>()))
            }
        };
        let of_type = |entry: &ImageResourceDirectoryEntry| {
            let (kind, table) = (name(entry)?, entry.data(directory).ok()?.table()?);
            Some(table.entries.iter().take(MAX_RESOURCES).filter_map(name).map(move |name| format!("{kind}/{name}")))
        };
        let types = directory.root().map_or(&[][..], |root| root.entries);
        types.iter().take(MAX_RESOURCES).filter_map(of_type).flatten().collect()
    }
}
