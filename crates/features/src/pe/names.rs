//! The names under which header constants are hashed. They are LIEF's, and part of the feature definition.

use crate::record::Name;

type Table = &'static [(u32, &'static str)];

/// The name of a value, or `???` if it has none.
pub(crate) fn of_value(table: Table, value: u16) -> Name<'static> {
    table.iter().find(|(known, _)| *known == u32::from(value)).map_or("???", |(_, name)| name).into()
}

/// The names of all entries that share a bit with `flags`. So one section alignment brings in several names.
pub(super) fn of_flags(table: Table, flags: u32) -> Vec<Name<'static>> {
    table.iter().filter(|(mask, _)| mask & flags != 0).map(|&(_, name)| name.into()).collect()
}

#[rustfmt::skip]
pub(super) const MACHINES: Table = &[
    (0x0, "UNKNOWN"), (0x14c, "I386"), (0x166, "R4000"), (0x169, "WCEMIPSV2"), (0x1a2, "SH3"), (0x1a3, "SH3DSP"),
    (0x1a6, "SH4"), (0x1a8, "SH5"), (0x1c0, "ARM"), (0x1c2, "THUMB"), (0x1c4, "ARMNT"), (0x1d3, "AM33"),
    (0x1f0, "POWERPC"), (0x1f1, "POWERPCFP"), (0x200, "IA64"), (0x266, "MIPS16"), (0x366, "MIPSFPU"),
    (0x466, "MIPSFPU16"), (0xebc, "EBC"), (0x8664, "AMD64"), (0x9041, "M32R"), (0xaa64, "ARM64"), (0xffff, "INVALID"),
];

#[rustfmt::skip]
pub(super) const COFF_FLAGS: Table = &[
    (0x1, "RELOCS_STRIPPED"), (0x2, "EXECUTABLE_IMAGE"), (0x4, "LINE_NUMS_STRIPPED"), (0x8, "LOCAL_SYMS_STRIPPED"),
    (0x10, "AGGRESSIVE_WS_TRIM"), (0x20, "LARGE_ADDRESS_AWARE"), (0x80, "BYTES_REVERSED_LO"),
    (0x100, "CHARA_32BIT_MACHINE"), (0x200, "DEBUG_STRIPPED"), (0x400, "REMOVABLE_RUN_FROM_SWAP"),
    (0x800, "NET_RUN_FROM_SWAP"), (0x1000, "SYSTEM"), (0x2000, "DLL"), (0x4000, "UP_SYSTEM_ONLY"),
    (0x8000, "BYTES_REVERSED_HI"),
];

#[rustfmt::skip]
pub(super) const SUBSYSTEMS: Table = &[
    (0x0, "UNKNOWN"), (0x1, "NATIVE"), (0x2, "WINDOWS_GUI"), (0x3, "WINDOWS_CUI"), (0x5, "OS2_CUI"), (0x7, "POSIX_CUI"),
    (0x8, "NATIVE_WINDOWS"), (0x9, "WINDOWS_CE_GUI"), (0xa, "EFI_APPLICATION"), (0xb, "EFI_BOOT_SERVICE_DRIVER"),
    (0xc, "EFI_RUNTIME_DRIVER"), (0xd, "EFI_ROM"), (0xe, "XBOX"), (0x10, "WINDOWS_BOOT_APPLICATION"),
];

#[rustfmt::skip]
pub(super) const DLL_FLAGS: Table = &[
    (0x20, "HIGH_ENTROPY_VA"), (0x40, "DYNAMIC_BASE"), (0x80, "FORCE_INTEGRITY"), (0x100, "NX_COMPAT"),
    (0x200, "NO_ISOLATION"), (0x400, "NO_SEH"), (0x800, "NO_BIND"), (0x1000, "APPCONTAINER"), (0x2000, "WDM_DRIVER"),
    (0x4000, "GUARD_CF"), (0x8000, "TERMINAL_SERVER_AWARE"),
];

#[rustfmt::skip]
pub(crate) const MAGICS: Table = &[
    (0x10b, "PE32"), (0x20b, "PE32_PLUS"),
];

#[rustfmt::skip]
pub(super) const SECTION_FLAGS: Table = &[
    (0x8, "TYPE_NO_PAD"), (0x20, "CNT_CODE"), (0x40, "CNT_INITIALIZED_DATA"), (0x80, "CNT_UNINITIALIZED_DATA"),
    (0x100, "LNK_OTHER"), (0x200, "LNK_INFO"), (0x800, "LNK_REMOVE"), (0x1000, "LNK_COMDAT"), (0x8000, "GPREL"),
    (0x1_0000, "MEM_PURGEABLE"), (0x2_0000, "MEM_16BIT"), (0x4_0000, "MEM_LOCKED"), (0x8_0000, "MEM_PRELOAD"),
    (0x100_0000, "LNK_NRELOC_OVFL"), (0x200_0000, "MEM_DISCARDABLE"), (0x400_0000, "MEM_NOT_CACHED"),
    (0x800_0000, "MEM_NOT_PAGED"), (0x1000_0000, "MEM_SHARED"), (0x2000_0000, "MEM_EXECUTE"), (0x4000_0000, "MEM_READ"),
    (0x8000_0000, "MEM_WRITE"), (0x10_0000, "ALIGN_1BYTES"), (0x20_0000, "ALIGN_2BYTES"), (0x30_0000, "ALIGN_4BYTES"),
    (0x40_0000, "ALIGN_8BYTES"), (0x50_0000, "ALIGN_16BYTES"), (0x60_0000, "ALIGN_32BYTES"),
    (0x70_0000, "ALIGN_64BYTES"), (0x80_0000, "ALIGN_128BYTES"), (0x90_0000, "ALIGN_256BYTES"),
    (0xa0_0000, "ALIGN_512BYTES"), (0xb0_0000, "ALIGN_1024BYTES"), (0xc0_0000, "ALIGN_2048BYTES"),
    (0xd0_0000, "ALIGN_4096BYTES"), (0xe0_0000, "ALIGN_8192BYTES"),
];
