//! From an address in the loaded image to the bytes of the file, as the Windows loader maps them.

use object::{LittleEndian as LE, pe::ImageSectionHeader, read::pe::ImageOptionalHeader};

use super::tail;

const PAGE: u32 = 0x1000;
const SECTOR: u32 = 0x200;

/// Finds the bytes at an address in logarithmic time.
pub(super) struct AddressMap<'a> {
    /// The start address and the stored bytes of the headers and of each section, by address.
    regions: Vec<(u32, &'a [u8])>,
}

impl<'a> AddressMap<'a> {
    pub fn new(bytes: &'a [u8], sections: &[ImageSectionHeader], optional: &impl ImageOptionalHeader) -> Self {
        // An image with sections aligned to less than a page is mapped flat: addresses are offsets.
        let flat = optional.section_alignment() < PAGE;
        let stored = |offset: u32, size: u32| {
            let rest = tail(bytes, offset.into());
            &rest[..rest.len().min(size as usize)]
        };
        // The headers are mapped too, and packers keep tables there.
        let mut regions = vec![(0, if flat { bytes } else { stored(0, optional.size_of_headers()) })];
        for section in sections {
            let (offset, size) = (section.pointer_to_raw_data.get(LE), section.size_of_raw_data.get(LE));
            // The loader rounds the offset down to a sector, which packers use to mislead parsers.
            let slack = if flat { 0 } else { offset % SECTOR };
            if size > 0 {
                regions.push((section.virtual_address.get(LE), stored(offset - slack, size.saturating_add(slack))));
            }
        }
        regions.sort_by_key(|&(address, _)| address);
        Self { regions }
    }

    /// The stored bytes from `address` to the end of its section: none if the file holds nothing for it.
    pub fn at(&self, address: u32) -> &'a [u8] {
        let (start, bytes) = self.regions[self.regions.partition_point(|&(start, _)| start <= address) - 1];
        tail(bytes, (address - start).into())
    }
}
