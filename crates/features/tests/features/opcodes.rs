//! Opcode sequences.

use kinless_features::{
    Error, opcodes,
    synthetic::{CODE, COFF_HEADER, DATA, PeBuilder},
};

use crate::{SECTION_TABLE, program, section_start, set};

#[test]
fn the_machine_decides_how_bytes_decode() {
    assert_eq!(opcodes(&program().build(), 99).unwrap(), ["push", "mov", "xor", "pop", "ret"]);
    // In 32-bit code, the prefix 0x48 is an instruction.
    assert_eq!(opcodes(&program().x86().build(), 99).unwrap(), ["push", "dec", "mov", "xor", "pop", "ret"]);
}

#[test]
fn executable_sections_are_swept_in_order_up_to_the_limit() {
    // The last byte of `.text` starts an instruction that never ends.
    let file = PeBuilder::new(b"\x90\xe8").section("data", b"\xf4", DATA).section("more", b"\xcc\xc3", CODE).build();
    assert_eq!(opcodes(&file, 99).unwrap(), ["nop", "int3", "ret"]);
    assert_eq!(opcodes(&file, 2).unwrap(), ["nop", "int3"]);
}

#[test]
fn overlapping_sections_cost_no_more_than_the_file() {
    let builder = PeBuilder::new(&[0x90; 10_000]);
    let mut file = (0..50).fold(builder, |builder, _| builder.section("copy", b"", CODE)).build();
    let (_, code) = section_start(&file, 0);
    for header in (1..=50).map(|index| SECTION_TABLE + 40 * index) {
        set(&mut file, header + 16, 10_000);
        set(&mut file, header + 20, code as u32);
    }
    assert_eq!(opcodes(&file, usize::MAX).unwrap().len(), file.len());
}

#[test]
fn other_processors_and_other_files_are_errors() {
    let mut arm = program().build();
    arm[COFF_HEADER + 1] = 0xaa;
    assert!(matches!(opcodes(&arm, 1), Err(Error::NotX86(0xaa64))));
    assert!(matches!(opcodes(b"\x90\x90", 1), Err(Error::NotPe)));
}
