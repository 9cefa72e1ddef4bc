//! The import directory. Delay imports are no part of the features.

use std::collections::BTreeMap;

use object::{
    LittleEndian as LE,
    pe::{self, ImageImportDescriptor},
    read::pe::ImageThunkData,
};

use super::{
    Pe, entries, ordinals, tail,
    text::{Budget, MAX_FUNCTION_NAME},
};
use crate::{
    Flag, Part,
    record::{Imports, Name},
};

/// Windows' `MAX_PATH`.
const MAX_LIBRARY_NAME: usize = 260;
const BROKEN: Flag = Flag::Broken(Part::Imports);

/// The imports, and how many of them EMBER counts.
pub(super) fn read<'a>(pe: &Pe<'a>, flags: &mut Vec<Flag>) -> (Imports<'a>, u64) {
    let budget = Budget::new(Part::Imports, pe.bytes);
    let mut reader = Reader { pe, budget, imports: Imports::default(), counted: 0, broken: false };
    let outcome = match pe.directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) {
        None => Ok(()),
        // Windows ignores the size, but the reference reads no imports without one.
        Some((_, 0)) => Err(BROKEN),
        Some((address, _)) if pe.is_64 => reader.libraries::<pe::ImageThunkData64>(address),
        Some((address, _)) => reader.libraries::<pe::ImageThunkData32>(address),
    };
    flags.extend(outcome.err().into_iter().chain(reader.broken.then_some(BROKEN)));
    (reader.imports, reader.counted)
}

struct Reader<'a, 'pe> {
    pe: &'pe Pe<'a>,
    budget: Budget,
    imports: Imports<'a>,
    counted: u64,
    /// Whether an entry had to be skipped.
    broken: bool,
}

impl Reader<'_, '_> {
    fn libraries<Thunk: ImageThunkData>(&mut self, address: u32) -> Result<(), Flag> {
        let addresses = &self.pe.addresses;
        let mut positions = BTreeMap::new();
        for descriptor in entries::<ImageImportDescriptor>(addresses.at(address), usize::MAX) {
            // The loader stops at the first descriptor without a name, whatever its other fields hold.
            let name = match descriptor.name.get(LE) {
                0 => return Ok(()),
                address => self.budget.name(addresses.at(address), MAX_LIBRARY_NAME)?,
            };
            let Some(name) = name else {
                self.broken = true;
                continue;
            };
            let position = *positions.entry(name).or_insert_with_key(|name: &Name| {
                self.imports.0.push((name.clone(), Vec::new()));
                self.imports.0.len() - 1
            });
            // Some linkers and most packers leave out the lookup table: the address table starts as a copy of it.
            let tables = [descriptor.original_first_thunk, descriptor.first_thunk].map(|table| table.get(LE));
            let mut tables = tables.into_iter().filter(|&table| table != 0).map(|table| addresses.at(table));
            let table = tables.find(|table| !table.is_empty()).unwrap_or_default();
            self.functions::<Thunk>(position, entries(table, usize::MAX))?;
        }
        Err(BROKEN)
    }

    fn functions<Thunk: ImageThunkData>(&mut self, position: usize, thunks: &[Thunk]) -> Result<(), Flag> {
        let (library, functions) = &mut self.imports.0[position];
        let counted_ordinals = ordinals::counted(library);
        for thunk in thunks {
            if thunk.raw() == 0 {
                return Ok(());
            }
            if thunk.is_ordinal() {
                self.budget.spend(size_of::<Thunk>())?;
                functions.push(format!("ordinal{}", thunk.ordinal()).into());
                self.counted += u64::from(counted_ordinals.iter().any(|range| range.contains(&thunk.ordinal())));
                continue;
            }
            let after_hint = tail(self.pe.addresses.at(thunk.address()), 2);
            let Some(name) = self.budget.name(after_hint, MAX_FUNCTION_NAME)? else {
                self.broken = true;
                continue;
            };
            functions.push(name);
            self.counted += 1;
        }
        self.broken = true;
        Ok(())
    }
}
