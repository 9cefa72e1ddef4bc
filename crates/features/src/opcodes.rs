//! Opcode sequences: a linear sweep of the executable sections.

use std::sync::LazyLock;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic};
use object::{LittleEndian as LE, pe};

use crate::{
    Error, Result,
    pe::{Pe, is_executable},
};

pub(crate) static MNEMONICS: LazyLock<Vec<String>> =
    LazyLock::new(|| Mnemonic::values().map(|mnemonic| format!("{mnemonic:?}").to_lowercase()).collect());

/// The first `max` mnemonics of a PE file's executable sections, in table order and lower case.
///
/// Bytes that decode to no instruction are skipped. However the sections overlap, no more bytes are swept
/// than the file has. A file without executable sections gives an empty sequence.
pub fn opcodes(bytes: &[u8], max: usize) -> Result<Vec<&'static str>> {
    let valid = sweep(bytes)?.filter(|instruction| !instruction.is_invalid());
    Ok(valid.map(|instruction| MNEMONICS[instruction.mnemonic() as usize].as_str()).take(max).collect())
}

/// Every instruction, invalid ones too, each at its address in the loaded image.
pub(crate) fn sweep(bytes: &[u8]) -> Result<impl Iterator<Item = Instruction>> {
    let pe = Pe::parse(bytes, &mut Vec::new()).ok_or(Error::NotPe)?;
    let bitness = match pe.coff.machine.get(LE) {
        pe::IMAGE_FILE_MACHINE_AMD64 => 64,
        // A disarmed sample has no machine, but its optional header still tells the width.
        pe::IMAGE_FILE_MACHINE_UNKNOWN if pe.is_64 => 64,
        pe::IMAGE_FILE_MACHINE_UNKNOWN | pe::IMAGE_FILE_MACHINE_I386 => 32,
        other => return Err(Error::NotX86(other.0)),
    };
    let mut budget = bytes.len();
    Ok(pe.sections.iter().filter(|section| is_executable(section)).flat_map(move |section| {
        let stored = &bytes[pe.stored_range(section)];
        let swept = &stored[..stored.len().min(budget)];
        budget -= swept.len();
        Decoder::with_ip(bitness, swept, section.virtual_address.get(LE).into(), DecoderOptions::NONE)
    }))
}
