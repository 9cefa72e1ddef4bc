//! The import directory, and that of delay imports, which are counted but not listed.

use std::collections::BTreeMap;

use object::{
    LittleEndian as LE,
    pe::{self, ImageDelayloadDescriptor, ImageImportDescriptor},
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
/// The reference drops an import with a higher ordinal.
const MAX_ORDINAL: u16 = 0x7fff;

/// A library, and the functions that one descriptor takes from it.
type Descriptor<'a> = (Name<'a>, Vec<Function<'a>>);

/// The import directory as it stands, in which a library may come twice.
pub(super) fn descriptors<'a>(pe: &Pe<'a>, flags: &mut Vec<Flag>) -> Vec<Descriptor<'a>> {
    let mut descriptors = Vec::new();
    if let Some((address, _)) = pe.directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) {
        let mut walk = Walk::new(pe, Part::Imports);
        let outcome = walk.libraries(address, &mut descriptors);
        walk.finish(outcome, flags);
    }
    descriptors
}

/// The imports as EMBER lists them, and its count of imports.
pub(super) fn read<'a>(pe: &Pe<'a>, flags: &mut Vec<Flag>) -> (Imports<'a>, u64) {
    let (mut imports, mut positions, mut count) = (Imports::default(), BTreeMap::new(), 0);
    // Windows ignores the size, but the reference reads no imports without one.
    let mut broken = matches!(pe.directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT), Some((_, 0)));
    for (library, functions) in if broken { Vec::new() } else { descriptors(pe, flags) } {
        let counted_ordinals = ordinals::counted(&library);
        let position = *positions.entry(library).or_insert_with_key(|library: &Name| {
            imports.0.push((library.clone(), Vec::with_capacity(functions.len())));
            imports.0.len() - 1
        });
        for function in functions {
            let (name, counted) = match function {
                Function::Named(name) => (name, true),
                Function::Ordinal(ordinal @ ..=MAX_ORDINAL) => {
                    (format!("ordinal{ordinal}").into(), counted_ordinals.iter().any(|range| range.contains(&ordinal)))
                }
                Function::Ordinal(_) => {
                    broken = true;
                    continue;
                }
            };
            imports.0[position].1.push(name);
            count += u64::from(counted);
        }
    }
    flags.extend(broken.then_some(Flag::Broken(Part::Imports)));

    if let Some((address, _)) = pe.directory(pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT) {
        let mut walk = Walk::new(pe, Part::DelayImports);
        let outcome = walk.count_delayed(address, &mut count);
        walk.finish(outcome, flags);
    }
    (imports, count)
}

pub(super) enum Function<'a> {
    Named(Name<'a>),
    Ordinal(u16),
}

/// Reads one directory. A bad entry is skipped; an `Err` means that the rest cannot be read.
struct Walk<'a, 'pe> {
    pe: &'pe Pe<'a>,
    part: Part,
    budget: Budget,
    skipped: bool,
}

impl<'a, 'pe> Walk<'a, 'pe> {
    fn new(pe: &'pe Pe<'a>, part: Part) -> Self {
        Self { pe, part, budget: Budget::new(part, pe.bytes), skipped: false }
    }

    fn finish(self, outcome: Result<(), Flag>, flags: &mut Vec<Flag>) {
        flags.extend(outcome.err().into_iter().chain(self.skipped.then_some(Flag::Broken(self.part))));
    }

    fn libraries(&mut self, address: u32, descriptors: &mut Vec<Descriptor<'a>>) -> Result<(), Flag> {
        let addresses = &self.pe.addresses;
        for descriptor in entries::<ImageImportDescriptor>(addresses.at(address), usize::MAX) {
            // The loader stops at the first descriptor without a name, whatever its other fields hold.
            let library = match descriptor.name.get(LE) {
                0 => return Ok(()),
                address => self.budget.name(addresses.at(address), MAX_LIBRARY_NAME)?,
            };
            let Some(library) = library else {
                self.skipped = true;
                continue;
            };
            // Some linkers and most packers leave out the lookup table: the address table starts as a copy of it.
            let tables = [descriptor.original_first_thunk, descriptor.first_thunk].map(|table| table.get(LE));
            let mut tables = tables.into_iter().filter(|&table| table != 0).map(|table| addresses.at(table));
            let (table, mut functions) = (tables.find(|table| !table.is_empty()).unwrap_or_default(), Vec::new());
            let outcome = self.functions(table, |function| functions.push(function));
            descriptors.push((library, functions));
            outcome?;
        }
        Err(Flag::Broken(self.part))
    }

    fn count_delayed(&mut self, address: u32, count: &mut u64) -> Result<(), Flag> {
        for descriptor in entries::<ImageDelayloadDescriptor>(self.pe.addresses.at(address), usize::MAX) {
            if descriptor.dll_name_rva.get(LE) == 0 {
                return Ok(());
            }
            self.budget.spend(size_of_val(descriptor))?;
            let table = self.pe.addresses.at(descriptor.import_name_table_rva.get(LE));
            // Old linkers leave the attributes 0 and write absolute addresses: sound, but not counted.
            if !table.is_empty() || descriptor.attributes.get(LE) != 0 {
                self.functions(table, |function| *count += u64::from(matches!(function, Function::Named(_))))?;
            }
        }
        Err(Flag::Broken(self.part))
    }

    fn functions(&mut self, table: &[u8], visit: impl FnMut(Function<'a>)) -> Result<(), Flag> {
        if self.pe.is_64 {
            self.thunks::<pe::ImageThunkData64>(table, visit)
        } else {
            self.thunks::<pe::ImageThunkData32>(table, visit)
        }
    }

    fn thunks<Thunk: ImageThunkData>(&mut self, table: &[u8], mut visit: impl FnMut(Function<'a>)) -> Result<(), Flag> {
        for thunk in entries::<Thunk>(table, usize::MAX) {
            if thunk.raw() == 0 {
                return Ok(());
            }
            let function = if thunk.is_ordinal() {
                self.budget.spend(size_of::<Thunk>())?;
                Some(Function::Ordinal(thunk.ordinal()))
            } else {
                let after_hint = tail(self.pe.addresses.at(thunk.address()), 2);
                self.budget.name(after_hint, MAX_FUNCTION_NAME)?.map(Function::Named)
            };
            match function {
                Some(function) => visit(function),
                None => self.skipped = true,
            }
        }
        self.skipped = true;
        Ok(())
    }
}
