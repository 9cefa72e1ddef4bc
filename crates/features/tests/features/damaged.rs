//! Odd, broken and hostile PE files.

use kinless_features::{
    Flag, Part, byte_plot, evidence, extract, fold622, opcodes,
    synthetic::{CODE, COFF_HEADER, DATA, PeBuilder},
};
use rand::{RngExt, seq::IndexedRandom};

use crate::{DIRECTORIES, OPTIONAL_HEADER, SECTION_TABLE, get, program, random, section_start, set, texts};

const FAR: u32 = 0x50_0000;
const IDATA: usize = 2;
const EDATA: usize = 4;

fn edited(edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut file = program().build();
    edit(&mut file);
    file
}

#[test]
fn a_broken_directory_costs_only_itself() {
    let sound = program().build();
    let sound = extract(&sound).record;
    let parts = [
        Part::Exports,
        Part::Imports,
        Part::Resources,
        Part::Signature,
        Part::Relocations,
        Part::Tls,
        Part::DelayImports,
    ];
    for (index, part) in [0, 1, 2, 4, 5, 9, 13].into_iter().zip(parts) {
        let file = edited(|file| set(file, DIRECTORIES + 8 * index, FAR));
        let sample = extract(&file);
        assert_eq!(sample.flags, [Flag::Broken(part)]);
        let record = sample.record;
        assert_eq!((&record.header, &record.section), (&sound.header, &sound.section));
        assert_eq!(record.imports == sound.imports, part != Part::Imports);
        assert_eq!(record.exports == sound.exports, part != Part::Exports);
    }
}

#[test]
fn a_broken_import_descriptor_costs_only_its_library() {
    let file = edited(|file| {
        let (_, descriptors) = section_start(file, IDATA);
        set(file, descriptors + 12, FAR);
    });
    let sample = extract(&file);
    assert_eq!(sample.flags, [Flag::Broken(Part::Imports)]);
    let [(library, functions)] = &sample.record.imports.0[..] else { panic!("one library is left") };
    assert_eq!((&**library, functions.len()), ("ws2_32.dll", 2));
}

#[test]
fn the_tricks_of_packers_do_not_hide_imports() {
    let file = edited(|file| {
        let (_, descriptors) = section_start(file, IDATA);
        // No lookup table; a library name in the headers; a section offset that the loader rounds down.
        set(file, descriptors, 0);
        file[0x10..0x1d].copy_from_slice(b"KERNEL32.dll\0");
        set(file, descriptors + 12, 0x10);
        set(file, SECTION_TABLE + 40 * IDATA + 20, descriptors as u32 + 0x1ff);
    });
    assert_eq!(extract(&file).record.imports, extract(&program().build()).record.imports);
}

#[test]
fn an_ordinal_that_the_reference_drops_is_dropped_and_flagged() {
    let file = PeBuilder::new(b"\xc3").import("a.dll", &["#32768", "#32767"]).build();
    let sample = extract(&file);
    assert_eq!(texts(&sample.record.imports.0[0].1), ["ordinal32767"]);
    assert_eq!(sample.flags, [Flag::Broken(Part::Imports)]);
}

#[test]
fn the_first_executable_section_stands_in_for_a_stray_entry_point() {
    let mut file = PeBuilder::new(b"a").section("code", b"b", CODE).section("more", b"c", CODE).build();
    set(&mut file, SECTION_TABLE + 36, DATA);
    assert_eq!(&*extract(&file).record.section.entry, ".text");
    for (entry_point, flags) in [(FAR, &[Flag::EntryOutsideSections][..]), (0, &[])] {
        set(&mut file, OPTIONAL_HEADER + 16, entry_point);
        let sample = extract(&file);
        assert_eq!((&*sample.record.section.entry, &sample.flags[..]), ("code", flags));
    }
}

#[test]
fn a_disarmed_sample_keeps_its_features_and_opcodes() {
    for sound in [program().build(), program().x86().build()] {
        let mut file = sound.clone();
        file[COFF_HEADER..][..2].fill(0);
        file[OPTIONAL_HEADER + 68..][..2].fill(0);
        let (sample, expected) = (extract(&file), extract(&sound).record);
        assert_eq!(sample.flags, [Flag::Disarmed]);
        let record = sample.record;
        assert_eq!([&*record.header.coff.machine, &*record.header.optional.subsystem], ["UNKNOWN"; 2]);
        assert_eq!(
            (record.general, record.section, record.imports),
            (expected.general, expected.section, expected.imports)
        );
        assert_eq!(opcodes(&file, 99).unwrap(), opcodes(&sound, 99).unwrap());
    }
}

#[test]
fn a_sample_without_its_header_keeps_its_size_bytes_and_strings() {
    let file = program().build();
    let body = &file[section_start(&file, 0).1..];
    let sample = extract(body);
    assert_eq!(sample.flags, [Flag::NotPe]);
    let record = sample.record;
    assert_eq!([record.general.size, record.histogram.0.iter().sum::<u32>().into()], [5 * 512; 2]);
    assert_eq!([record.strings.paths, record.strings.urls, record.strings.registry], [1; 3]);
    assert_eq!(record.section.sections, []);
}

#[test]
fn a_huge_section_count_is_bounded_by_the_file_and_by_the_limit() {
    let mut file = edited(|file| file[COFF_HEADER + 2..][..2].fill(0xff));
    let sample = extract(&file);
    assert_eq!(sample.record.section.sections.len(), (file.len() - SECTION_TABLE) / 40);
    assert!(sample.flags.contains(&Flag::Broken(Part::SectionTable)));

    file.resize(3 << 20, 0);
    let sample = extract(&file);
    assert_eq!(sample.record.section.sections.len(), 1000);
    assert!(sample.flags.contains(&Flag::Capped(Part::SectionTable)));
}

#[test]
fn huge_sizes_and_a_huge_symbol_count_are_bounded_by_the_file() {
    let file = edited(|file| {
        [8, 12, 16].into_iter().for_each(|field| set(file, SECTION_TABLE + 40 + field, u32::MAX));
        file.extend([0; 36]);
        let symbols = file.len() as u32 - 36;
        set(file, COFF_HEADER + 8, symbols);
        set(file, COFF_HEADER + 12, u32::MAX);
    });
    let sample = extract(&file);
    assert_eq!(sample.flags, [Flag::Broken(Part::SectionData), Flag::Broken(Part::Symbols)]);
    assert_eq!((sample.record.general.symbols, sample.record.general.vsize), (2, 1 << 33));
}

#[test]
fn a_huge_export_count_is_bounded_by_the_file() {
    let file = edited(|file| {
        let (_, directory) = section_start(file, EDATA);
        set(file, directory + 20, u32::MAX);
        set(file, directory + 24, u32::MAX);
    });
    let sample = extract(&file);
    assert_eq!(sample.flags, [Flag::Broken(Part::Exports)]);
    assert_eq!(texts(&sample.record.exports)[..3], ["Run", "kernel32.Sleep", "Exit"]);
    assert!(sample.record.exports.len() < 512 / 4);
}

#[test]
fn exports_that_share_one_long_name_are_capped() {
    let builder = PeBuilder::new(b"").export(None, Some(&"x".repeat(4000)));
    let mut file = (0..2000).fold(builder, |builder, _| builder.export(None, None)).build();
    let (address, directory) = section_start(&file, 1);
    let table = directory + (get(&file, directory + 28) - address) as usize;
    let forwarder = get(&file, table);
    (0..2000).for_each(|index| set(&mut file, table + 4 * index, forwarder));
    let sample = extract(&file);
    assert!(sample.flags.contains(&Flag::Capped(Part::Exports)));
    assert_eq!(sample.record.exports.len(), file.len() / 4001);
}

#[test]
fn libraries_that_share_one_long_list_of_functions_are_capped() {
    let builder = PeBuilder::new(b"").import("a.dll", &["#1"; 1000]);
    let mut file = (0..1000).fold(builder, |builder, _| builder.import("b.dll", &[])).build();
    let (_, descriptors) = section_start(&file, 1);
    let thunks = get(&file, descriptors);
    (0..1000).for_each(|index| set(&mut file, descriptors + 20 * index, thunks));
    let sample = extract(&file);
    assert!(sample.flags.contains(&Flag::Capped(Part::Imports)));
    let functions: usize = sample.record.imports.0.iter().map(|(_, functions)| functions.len()).sum();
    assert!((1000..=file.len() / 8).contains(&functions), "{functions} functions");
}

#[test]
fn a_file_cut_anywhere_is_flagged() {
    let file = program().build();
    let stored_end = section_start(&file, EDATA).1 + get(&file, SECTION_TABLE + 40 * EDATA + 8) as usize;
    for len in 0..stored_end {
        assert_ne!(extract(&file[..len]).flags, [], "cut to {len} bytes");
    }
}

#[test]
fn any_damage_still_gives_finite_values() {
    let mut random = random(1);
    let files = [program().build(), program().x86().build()];
    for _ in 0..5000 {
        let mut file = files.choose(&mut random).unwrap().clone();
        for _ in 0..random.random_range(1..40) {
            let values = [0, 1, 0x7fff_ffff, u32::MAX, random.random_range(0..0x6000), random.random()];
            let offset = 2 * random.random_range(0..file.len() / 2 - 2);
            set(&mut file, offset, *values.choose(&mut random).unwrap());
        }
        assert!(fold622(&extract(&file).record.vector()).iter().all(|value| value.is_finite()));
        assert!(evidence(&file, &extract(&file).record).iter().all(|token| token.len() <= 73));
        assert!(opcodes(&file, usize::MAX).unwrap_or_default().len() <= file.len());
        assert_eq!(byte_plot(&file, 4).len(), 16);
    }
}
