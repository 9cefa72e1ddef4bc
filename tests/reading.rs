//! Samples and labels as people keep them, from the command line to a verdict.

use std::fmt::Write;
use std::io::{Cursor, Write as _};

use kinless::core::Seed;
use rand::RngExt;

use crate::desk::{DATA, Desk, TREES, assert_says, below, rows};
use crate::samples::{self, FAMILIES};

/// 200 rows in the order of their families, with two columns of noise, and `cell` under `name`.
fn noise_and(name: &str, cell: impl Fn(usize, usize, f64) -> String) -> String {
    let (mut rng, mut table) = (Seed(0).rng(), format!("family,a,b,{name}\n"));
    for row in 0..200 {
        let [a, b, noise]: [f64; 3] = rng.random();
        writeln!(table, "{},{a:.3},{b:.3},{}", FAMILIES[row / 40], cell(row, row / 40, noise)).unwrap();
    }
    table
}

fn accuracy(desk: &Desk, out: &str, overrides: &[&str]) -> f64 {
    desk.run(out, &[&["split.unknown=0"], overrides].concat()).unwrap();
    desk.rows(&format!("{out}/results.csv"))[0]["c_acc"].parse().unwrap()
}

#[test]
fn a_copy_of_the_label_is_not_learnt_and_inspect_says_why() {
    let desk = Desk::new(&[DATA, TREES]);
    desk.write("data.csv", noise_and("Label,n", |row, family, _| format!("{family},{row}")));
    assert!(accuracy(&desk, "noise", &[]) < 50.0);
    assert!(accuracy(&desk, "kept", &["data.keep_columns=['Label']"]) > 95.0);
    assert_says(
        &desk.ok("inspect data.csv").out,
        &["features: a, b\n", "set aside: family (it is the label)", "`Label` is set aside", "`n` is set aside"],
    );
}

#[test]
fn times_twenty_minutes_apart_tell_families_apart() {
    let desk = Desk::new(&[DATA, TREES]);
    let time = |_, family: usize, noise: f64| (1_700_000_000 + 1200 * family + (300.0 * noise) as usize).to_string();
    desk.write("data.csv", noise_and("compiled", time));
    assert!(accuracy(&desk, "out", &[]) > 95.0);
}

#[test]
fn every_command_reads_a_locked_zip_as_it_reads_the_files() {
    let desk = Desk::new(&["[data]\npath = 'set.zip'\npassword = 'virus'\n[split]\nunknown = ['eel']\n", TREES]);
    samples::programs(&desk.path("set"), 30);
    let mut files = below(&desk.path("set"));
    files.sort();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for file in &files {
        let options = zip::write::FileOptions::<()>::default().with_aes_encryption(zip::AesMode::Aes128, "virus");
        zip.start_file(file.strip_prefix(desk.path("")).unwrap().display(), options).unwrap();
        zip.write_all(&std::fs::read(file).unwrap()).unwrap();
    }
    desk.write("set.zip", zip.finish().unwrap().into_inner());

    assert_eq!(desk.ok("inspect e.toml").out, desk.ok("inspect set").out);
    assert_says(&desk.exits(1, "extract set.zip --out t.csv").err, &["another password"]);
    desk.ok("extract set.zip --out t.csv --password virus");
    assert_eq!((desk.rows("t.csv").len(), &*desk.rows("t.csv")[0]["path"]), (150, "set.zip/set/ant/0.exe"));

    desk.run("out", &[]).unwrap();
    let model = format!("out/{}", desk.rows("out/results.csv")[0]["model"]);
    let verdicts = |inputs: &str| -> Vec<_> {
        let found = rows(&desk.ok(&format!("predict {model} {inputs} --format csv")).out);
        found.iter().map(|row| ["id", "predicted", "novelty", "verdict"].map(|column| row[column].clone())).collect()
    };
    assert_eq!(verdicts("set.zip --password virus"), verdicts("set"));

    desk.ok("train e.toml --out model");
    assert!(!std::fs::read(desk.path("model")).unwrap().windows(5).any(|it| it == b"virus"));
    let ticket = desk.ok("explain model set.zip --password virus").out;
    assert_says(&ticket, &["set.zip/set/ant/0.exe", &desk.rows("t.csv")[0]["id"]]);
}
