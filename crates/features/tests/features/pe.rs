//! Records of well-formed PE files.

use kinless_features::{
    Record, VectorKind, extract,
    synthetic::{COFF_HEADER, DATA, PeBuilder},
};
use serde_json::json;

use crate::{DIRECTORIES, SECTION_TABLE, program, section_start, set, texts};

#[test]
fn headers_imports_and_exports_are_read_in_both_widths() {
    for (file, machine, flag, magic) in [
        (program().build(), "AMD64", "LARGE_ADDRESS_AWARE", "PE32_PLUS"),
        (program().x86().build(), "I386", "CHARA_32BIT_MACHINE", "PE32"),
    ] {
        let sample = extract(&file);
        assert_eq!(sample.flags, []);
        let record = serde_json::to_value(&sample.record).unwrap();
        let coff =
            json!({"timestamp": 1_700_000_000, "machine": machine, "characteristics": ["EXECUTABLE_IMAGE", flag]});
        let optional = json!({
            "subsystem": "WINDOWS_CUI", "dll_characteristics": ["DYNAMIC_BASE", "NX_COMPAT"], "magic": magic,
            "major_image_version": 2, "minor_image_version": 3, "major_linker_version": 14, "minor_linker_version": 0,
            "major_operating_system_version": 6, "minor_operating_system_version": 1,
            "major_subsystem_version": 5, "minor_subsystem_version": 4,
            "sizeof_code": 512, "sizeof_headers": sample.record.general.size - 5 * 512, "sizeof_heap_commit": 8192,
        });
        assert_eq!(record["header"], json!({"coff": coff, "optional": optional}));
        let imports = json!({"KERNEL32.dll": ["ExitProcess", "Sleep"], "ws2_32.dll": ["ordinal23", "ordinal100"]});
        assert_eq!(record["imports"], imports);
        // In address order; a forwarder by its target; the unnamed export dropped.
        assert_eq!(record["exports"], json!(["Run", "kernel32.Sleep", "Exit"]));
        // Two names, ordinal 23 (but not 100) of ws2_32.dll, and one delay import by name.
        let general = json!({
            "size": file.len(), "vsize": 0x6000, "has_debug": 0, "exports": 3, "imports": 4, "has_relocations": 0,
            "has_resources": 0, "has_signature": 0, "has_tls": 0, "symbols": 0,
        });
        assert_eq!(record["general"], general);
    }
}

/// The expected buckets and signs are those of scikit-learn's `FeatureHasher`.
#[test]
fn names_hash_as_in_scikit_learn() {
    let vector = extract(&program().build()).record.vector();
    let block = |name: &str| -> Vec<(usize, f32)> {
        let in_block = |(column, value): (&String, &f32)| {
            (*value != 0.0).then_some((column.strip_prefix(name)?.strip_prefix('_')?.parse().ok()?, *value))
        };
        VectorKind::Ember.columns().iter().zip(&vector).filter_map(in_block).collect()
    };
    assert_eq!(block("ember.machine"), [(6, -1.0)]);
    assert_eq!(block("ember.coff_flags"), [(3, 2.0)]);
    assert_eq!(block("ember.subsystem"), [(7, 1.0)]);
    assert_eq!(block("ember.dll_flags"), [(1, -1.0), (3, 1.0)]);
    assert_eq!(block("ember.magic"), [(4, 1.0)]);
    assert_eq!(block("ember.section_size"), [(32, -512.0), (38, 512.0), (41, -512.0), (42, -512.0), (43, -512.0)]);
    assert_eq!(block("ember.entry_name"), [(3, -1.0), (9, 1.0), (39, -2.0), (43, 1.0)]);
    assert_eq!(block("ember.entry_flags"), [(13, -1.0), (23, 1.0), (28, 1.0)]);
    assert_eq!(block("ember.library"), [(51, -1.0), (117, 1.0)]);
    assert_eq!(block("ember.import"), [(223, -1.0), (525, 1.0), (960, -1.0), (985, -1.0)]);
    assert_eq!(block("ember.export"), [(18, 1.0), (59, 1.0), (116, -1.0)]);
}

#[test]
fn a_library_that_appears_twice_has_its_functions_merged() {
    let once = PeBuilder::new(b"").import("a.dll", &["f", "g"]).import("b.dll", &["h"]).build();
    let twice = PeBuilder::new(b"").import("a.dll", &["f"]).import("b.dll", &["h"]).import("a.dll", &["g"]).build();
    let other_case =
        PeBuilder::new(b"").import("a.dll", &["f"]).import("b.dll", &["h"]).import("A.DLL", &["g"]).build();
    assert_eq!(extract(&twice).record.imports, extract(&once).record.imports);
    let hashed = |file| extract(file).record.vector()[943..2223].to_vec();
    assert_eq!(hashed(&other_case), hashed(&once));
}

#[test]
fn section_entropy_covers_the_stored_bytes_without_their_padding() {
    let every_byte: Vec<u8> = (0..=255).cycle().take(5 * 256).collect();
    let mut file = PeBuilder::new(b"aabbccdd").section("all", &every_byte, DATA).section("none", b"", DATA).build();
    let entropies = |file: &[u8]| extract(file).record.section.sections.iter().map(|s| s.entropy).collect::<Vec<_>>();
    assert_eq!(entropies(&file), [2.0, 8.0, 0.0]);

    // The first section now lies inside the second, and is 16 distinct bytes long.
    let (_, second) = section_start(&file, 1);
    set(&mut file, SECTION_TABLE + 8, 16);
    set(&mut file, SECTION_TABLE + 20, second as u32 + 1001);
    assert_eq!(entropies(&file), [4.0, 8.0, 0.0]);
    // A virtual size of 0 stands for the raw size.
    set(&mut file, SECTION_TABLE + 8, 0);
    set(&mut file, SECTION_TABLE + 16, 32);
    assert_eq!(entropies(&file), [5.0, 8.0, 0.0]);
}

#[test]
fn section_names_end_at_a_nul_and_escape_high_bytes() {
    let file = PeBuilder::new(b"").section("é\0junk", b"", DATA).section("12345678", b"", 0x0030_0000).build();
    let sections = extract(&file).record.section.sections;
    assert_eq!([&*sections[1].name, &*sections[2].name], ["\\xc3\\xa9", "12345678"]);
    assert_eq!(texts(&sections[1].props), ["CNT_INITIALIZED_DATA", "MEM_READ", "MEM_WRITE"]);
    // Alignment 3 shares a bit with all of 1 to 14 but 4, 8 and 12.
    assert_eq!(sections[2].props.len(), 11);
}

#[test]
fn directories_that_lie_in_the_file_are_noticed() {
    let mut file = program().build();
    for index in [2, 5, 6, 9] {
        set(&mut file, DIRECTORIES + 8 * index, 0x2000);
    }
    let certificate = file.len() as u32;
    set(&mut file, DIRECTORIES + 8 * 4, certificate);
    file.extend(b"\x17\0\0\0\0\x02\x02\0\x30\x82\0\x0b\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02");
    let sample = extract(&file);
    let Record { general, datadirectories, .. } = sample.record;
    assert_eq!(
        [general.has_debug, general.has_relocations, general.has_resources, general.has_signature, general.has_tls],
        [1; 5]
    );
    assert_eq!(datadirectories[4].virtual_address, u64::from(certificate));
    assert_eq!(sample.flags, []);
}

#[test]
fn auxiliary_records_are_not_symbols() {
    let mut file = program().build();
    let table = file.len() as u32;
    set(&mut file, COFF_HEADER + 8, table);
    set(&mut file, COFF_HEADER + 12, 4);
    for auxiliary in [2, 9, 9, 0] {
        file.extend([0; 17].into_iter().chain([auxiliary]));
    }
    assert_eq!(extract(&file).record.general.symbols, 2);
}
