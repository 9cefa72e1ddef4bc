//! The tokens of files and records.

use std::collections::BTreeSet;

use kinless_features::{
    evidence, extract, parse_json_evidence, record_evidence,
    synthetic::{DATA, PeBuilder},
};
use rand::{Rng, seq::SliceRandom};

use crate::{DIRECTORIES, program, random, section_start, set};

fn tokens(bytes: &[u8]) -> BTreeSet<String> {
    evidence(bytes, &extract(bytes).record).into_iter().collect()
}

fn of_sort(bytes: &[u8], sort: &str) -> Vec<String> {
    tokens(bytes).iter().filter_map(|token| Some(token.strip_prefix(sort)?.strip_prefix(' ')?.into())).collect()
}

fn words(bytes: &[u8]) -> Vec<String> {
    tokens(bytes).into_iter().filter(|token| !token.contains(' ')).collect()
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// So many different words.
fn vocabulary(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("word_{number}")).collect()
}

#[test]
fn a_program_gives_its_names_once_and_its_words() {
    let file = program().build();
    assert_eq!(of_sort(&file, "import"), ["ExitProcess", "Sleep", "ws2_32.dll#100", "ws2_32.dll#23"]);
    assert_eq!(of_sort(&file, "library"), ["kernel32.dll", "ws2_32.dll"]);
    assert_eq!(of_sort(&file, "export"), ["Exit", "Run", "kernel32.Sleep"]);
    assert_eq!(of_sort(&file, "section")[..2], [".data", ".data of 42 bytes"]);
    let expected = "HKEY_USERS KERNEL32 MessageBoxA Windows didat edata example idata kernel32 synthetic user32";
    assert_eq!(words(&file).join(" "), expected);
}

#[test]
fn words_are_found_at_every_offset_and_at_the_end() {
    let long = "long".repeat(40);
    let text =
        [b"four\0first_word\0", &wide("Second four third")[..], b"\0\0", long.as_bytes(), b"\xff", &wide("final")]
            .concat();
    for offset in 0..130 {
        let bytes = [&vec![0xff; offset], &text[..]].concat();
        assert_eq!(words(&bytes), ["Second", "final", "first_word", &long[..64], "third"], "{offset}");
    }
}

#[test]
fn random_bytes_give_few_words() {
    let mut bytes = vec![0; 1 << 20];
    random(0).fill_bytes(&mut bytes);
    // They hold about 700 runs of five letters or digits.
    assert!(words(&bytes).len() < 50, "{}", words(&bytes).len());
}

#[test]
fn appended_text_gives_no_words_but_a_signature_does() {
    let plain = program().build();
    let mut file = [&plain, &b"\0Signer\0appended\0"[..]].concat();
    assert_eq!(tokens(&file), tokens(&plain));
    set(&mut file, DIRECTORIES + 8 * 4, plain.len() as u32);
    set(&mut file, DIRECTORIES + 8 * 4 + 4, 8);
    assert_eq!(Vec::from_iter(tokens(&file).difference(&tokens(&plain))), ["Signer"]);
}

#[test]
fn a_large_file_keeps_the_same_few_tokens_in_any_order() {
    let mut all = vocabulary(20_000);
    let kept = words(all.join(" ").as_bytes());
    assert_eq!(kept.len(), 2048);
    all.shuffle(&mut random(1));
    assert_eq!(words(all.join(" ").as_bytes()), kept);

    let names: Vec<&str> = all.iter().take(3000).map(String::as_str).collect();
    let file =
        names.iter().fold(PeBuilder::new(b"\xc3").import("a.dll", &names), |it, name| it.export(Some(name), None));
    let file = file.build();
    assert_eq!((of_sort(&file, "import").len(), of_sort(&file, "export").len()), (1024, 256));
}

#[test]
fn a_resource_directory_that_points_at_itself_is_read_once() {
    // A table of 1,000 entries, each of which is the table again.
    let entries = (0..1000_u32).flat_map(|id| [id, 1 << 31]);
    let table: Vec<u8> = [0, 0, 0, 1000 << 16].into_iter().chain(entries).flat_map(u32::to_le_bytes).collect();
    let mut file = PeBuilder::new(b"\xc3").section(".rsrc", &table, DATA).build();
    let (address, _) = section_start(&file, 1);
    set(&mut file, DIRECTORIES + 8 * 2, address);
    assert_eq!(of_sort(&file, "resource").len(), 64);
}

#[test]
fn a_record_gives_the_names_of_its_file() {
    let file = program().build();
    let record = extract(&file).record;
    let (_, of_line) = parse_json_evidence(&serde_json::to_vec(&record).unwrap()).unwrap();
    assert_eq!(of_line, record_evidence(&record));
    assert!(of_line.len() == 19 && of_line.iter().all(|token| tokens(&file).contains(token)), "{of_line:?}");
}
