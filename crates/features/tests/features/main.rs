//! Tests of the public interface.

mod bytes;
mod damaged;
mod digests;
mod evidence;
mod golden;
mod graph;
mod image;
mod json;
mod layout;
mod opcodes;
mod pe;

use kinless_features::synthetic::{COFF_HEADER, DATA, PeBuilder};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Offsets in a 64-bit synthetic file.
const OPTIONAL_HEADER: usize = COFF_HEADER + 20;
const DIRECTORIES: usize = OPTIONAL_HEADER + 112;
const SECTION_TABLE: usize = DIRECTORIES + 16 * 8;

/// A program with five sections: `.text`, `.data`, `.idata`, `.didat` and `.edata`.
fn program() -> PeBuilder {
    PeBuilder::new(b"\x55\x48\x89\xe5\x31\xc0\x5d\xc3")
        .section(".data", b"C:\\Windows\0HKEY_USERS\0https://example.org\0", DATA)
        .import("KERNEL32.dll", &["ExitProcess", "Sleep"])
        .import("ws2_32.dll", &["#23", "#100"])
        .delay_import("user32.dll", &["MessageBoxA", "#7"])
        .export(Some("Run"), None)
        .export(Some("Nap"), Some("kernel32.Sleep"))
        .export(None, None)
        .export(Some("Exit"), None)
}

fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

fn get(file: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(*file[offset..].first_chunk().unwrap())
}

fn set(file: &mut [u8], offset: usize, value: u32) {
    file[offset..][..4].copy_from_slice(&value.to_le_bytes());
}

/// The address of a section of a 64-bit synthetic file, and its offset.
fn section_start(file: &[u8], index: usize) -> (u32, usize) {
    (get(file, SECTION_TABLE + 40 * index + 12), get(file, SECTION_TABLE + 40 * index + 20) as usize)
}

fn texts<'a>(names: &'a [kinless_features::record::Name]) -> Vec<&'a str> {
    names.iter().map(|name| &**name).collect()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
