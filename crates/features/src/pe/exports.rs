//! The export directory.

use object::{LittleEndian as LE, U16, U32, pe, read::pe::ExportTable};

use super::{
    Pe, entries,
    text::{Budget, MAX_ENTRIES, MAX_FUNCTION_NAME},
};
use crate::{Flag, Part, record::Name};

const BROKEN: Flag = Flag::Broken(Part::Exports);

/// The exports in address-table order: a forwarder as its target, any other entry under its first name.
pub(super) fn read<'a>(pe: &Pe<'a>, flags: &mut Vec<Flag>) -> Vec<Name<'a>> {
    let mut exports = Vec::new();
    let Some((start, size)) = pe.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT) else { return exports };
    let Ok(directory) = ExportTable::parse_directory(pe.addresses.at(start)) else {
        flags.push(BROKEN);
        return exports;
    };
    let addresses: &[U32<LE>] = table(pe, directory.address_of_functions, directory.number_of_functions, flags);
    let names: &[U32<LE>] = table(pe, directory.address_of_names, directory.number_of_names, flags);
    let indices: &[U16<LE>] = table(pe, directory.address_of_name_ordinals, directory.number_of_names, flags);

    let mut first_names = vec![None; addresses.len()];
    let mut broken = false;
    for (name, index) in names.iter().zip(indices).rev() {
        match first_names.get_mut(usize::from(index.get(LE))) {
            Some(first) => *first = Some(name.get(LE)),
            None => broken = true,
        }
    }

    let mut budget = Budget::new(Part::Exports, pe.bytes);
    for (address, name) in addresses.iter().map(|address| address.get(LE)).zip(first_names) {
        // An address inside the directory is not code but the name of a function in another library.
        let forwards = address.checked_sub(start).is_some_and(|offset| offset < size);
        let Some(text) = (if forwards { Some(address) } else { name.filter(|_| address != 0) }) else { continue };
        match budget.name(pe.addresses.at(text), MAX_FUNCTION_NAME) {
            Ok(Some(name)) => exports.push(name),
            Ok(None) => broken = true,
            Err(capped) => {
                flags.push(capped);
                break;
            }
        }
    }
    flags.extend(broken.then_some(BROKEN));
    exports
}

/// As much of one of the directory's three tables as the file holds and the limit allows.
fn table<'a, T: object::Pod>(pe: &Pe<'a>, address: U32<LE>, claimed: U32<LE>, flags: &mut Vec<Flag>) -> &'a [T] {
    let claimed = claimed.get(LE) as usize;
    let stored = match address.get(LE) {
        0 => &[],
        address => entries(pe.addresses.at(address), claimed),
    };
    flags.extend((stored.len() < claimed).then_some(BROKEN));
    flags.extend((stored.len() > MAX_ENTRIES).then_some(Flag::Capped(Part::Exports)));
    &stored[..stored.len().min(MAX_ENTRIES)]
}
