//! Generated samples in families that are easy to tell apart.

use std::fmt::Write;
use std::path::Path;

use kinless::core::Seed;
use kinless_features::synthetic::{DATA, PeBuilder};
use rand::RngExt;

pub const FAMILIES: [&str; 5] = ["ant", "bee", "cat", "dog", "eel"];
/// Rows per family in [`table`].
pub const ROWS: usize = 60;

/// A CSV table of ten features, of which each family raises two. Ids are `FAMILY'S INDEX-ROW`.
pub fn table(families: &[&str]) -> String {
    let mut rng = Seed(0).rng();
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(["id", "family"].map(String::from).into_iter().chain((0..10).map(|n| format!("x{n}")))).unwrap();
    for (family, name) in families.iter().enumerate() {
        for row in 0..ROWS {
            let value =
                |column: usize| format!("{:.3}", rng.random_range(0.0..2.0) + 4.0 * f64::from(column / 2 == family));
            let values = (0..10).map(value);
            table.write_record([format!("{family}-{row}"), name.to_string()].into_iter().chain(values)).unwrap();
        }
    }
    String::from_utf8(table.into_inner().unwrap()).unwrap()
}

/// A CSV table of texts, in which each family has words of its own.
pub fn texts() -> String {
    let mut rng = Seed(0).rng();
    let mut table = "id,family,text\n".to_owned();
    for (family, row) in FAMILIES.iter().flat_map(|family| (0..ROWS).map(move |row| (family, row))) {
        let words: Vec<String> = (0..8).map(|_| format!("{family}{}", rng.random_range(0..9))).collect();
        writeln!(table, "{family}-{row},{family},{}", words.join(" ")).unwrap();
    }
    table
}

/// Writes harmless PE files as `FAMILY/NUMBER.exe`. Each family has its own instructions, data and import.
pub fn programs(folder: &Path, per_family: usize) {
    // nop, push, pop, inc, dec, xor, add, mov, cmp, test; then a short jump and a call, which every family has.
    let own: [&[u8]; 10] = [
        b"\x90",
        b"\x50",
        b"\x58",
        b"\xff\xc0",
        b"\xff\xc8",
        b"\x31\xc0",
        b"\x01\xd8",
        b"\x89\xd8",
        b"\x39\xd8",
        b"\x85\xc0",
    ];
    let shared: [&[u8]; 2] = [b"\x74\x00", b"\xe8\0\0\0\0"];
    let mut rng = Seed(0).rng();
    for (family, name) in FAMILIES.iter().enumerate() {
        std::fs::create_dir_all(folder.join(name)).unwrap();
        for number in 0..per_family {
            let mut instruction = |_| match rng.random_range(0..9) {
                0 => shared[rng.random_range(0..2)],
                pick => own[2 * family + pick % 2],
            };
            let code: Vec<u8> = (0..120).flat_map(&mut instruction).copied().chain([0xc3]).collect();
            let data: Vec<u8> = (0..600).map(|_| 50 * family as u8 + rng.random_range(0..40)).collect();
            let file = PeBuilder::new(&code).section(".data", &data, DATA).import(&format!("{name}.dll"), &["Open"]);
            std::fs::write(folder.join(name).join(format!("{number}.exe")), file.build()).unwrap();
        }
    }
}
