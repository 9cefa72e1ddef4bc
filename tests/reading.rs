//! Samples and labels as people keep them, from the command line to a verdict.

use std::fmt::Write;
use std::io::{Cursor, Write as _};

use kinless::core::Seed;
use rand::RngExt;

use crate::samples::{self, FAMILIES};
use crate::workdir::{DATA, TREES, Workdir, assert_says, below, rows};

/// 200 rows in the order of their families, with two columns of noise, and `cell` under `name`.
fn noise_and(name: &str, cell: impl Fn(usize, usize, f64) -> String) -> String {
    let (mut rng, mut table) = (Seed(0).rng(), format!("family,a,b,{name}\n"));
    for row in 0..200 {
        let [a, b, noise]: [f64; 3] = rng.random();
        writeln!(table, "{},{a:.3},{b:.3},{}", FAMILIES[row / 40], cell(row, row / 40, noise)).unwrap();
    }
    table
}

fn accuracy(workdir: &Workdir, out: &str, overrides: &[&str]) -> f64 {
    workdir.run(out, &[&["split.unknown=0"], overrides].concat()).unwrap();
    workdir.rows(&format!("{out}/results.csv"))[0]["c_acc"].parse().unwrap()
}

#[test]
fn a_copy_of_the_label_is_not_learnt_and_inspect_says_why() {
    let workdir = Workdir::new(&[DATA, TREES]);
    workdir.write("data.csv", noise_and("Label,n", |row, family, _| format!("{family},{row}")));
    assert!(accuracy(&workdir, "noise", &[]) < 50.0);
    assert!(accuracy(&workdir, "kept", &["data.keep_columns=['Label']"]) > 95.0);
    assert_says(
        &workdir.ok("inspect data.csv").out,
        &["features: a, b\n", "set aside: family (it is the label)", "`Label` is set aside", "`n` is set aside"],
    );
}

#[test]
fn times_twenty_minutes_apart_tell_families_apart() {
    let workdir = Workdir::new(&[DATA, TREES]);
    let time = |_, family: usize, noise: f64| (1_700_000_000 + 1200 * family + (300.0 * noise) as usize).to_string();
    workdir.write("data.csv", noise_and("compiled", time));
    assert!(accuracy(&workdir, "out", &[]) > 95.0);
}

#[test]
fn every_command_reads_a_locked_zip_as_it_reads_the_files() {
    let workdir = Workdir::new(&["[data]\npath = 'set.zip'\npassword = 'virus'\n[split]\nunknown = ['eel']\n", TREES]);
    samples::programs(&workdir.path("set"), 30);
    let mut files = below(&workdir.path("set"));
    files.sort();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for file in &files {
        let options = zip::write::FileOptions::<()>::default().with_aes_encryption(zip::AesMode::Aes128, "virus");
        zip.start_file(file.strip_prefix(workdir.path("")).unwrap().display(), options).unwrap();
        zip.write_all(&std::fs::read(file).unwrap()).unwrap();
    }
    workdir.write("set.zip", zip.finish().unwrap().into_inner());

    assert_eq!(workdir.ok("inspect e.toml").out, workdir.ok("inspect set").out);
    assert_says(&workdir.exits(1, "extract set.zip --out t.csv").err, &["another password"]);
    workdir.ok("extract set.zip --out t.csv --password virus");
    assert_eq!((workdir.rows("t.csv").len(), &*workdir.rows("t.csv")[0]["path"]), (150, "set.zip/set/ant/0.exe"));

    workdir.run("out", &[]).unwrap();
    let model = format!("out/{}", workdir.rows("out/results.csv")[0]["model"]);
    let verdicts = |inputs: &str| -> Vec<_> {
        let found = rows(&workdir.ok(&format!("predict {model} {inputs} --format csv")).out);
        found.iter().map(|row| ["id", "predicted", "novelty", "verdict"].map(|column| row[column].clone())).collect()
    };
    assert_eq!(verdicts("set.zip --password virus"), verdicts("set"));

    workdir.ok("train e.toml --out model");
    assert!(!std::fs::read(workdir.path("model")).unwrap().windows(5).any(|it| it == b"virus"));
    let ticket = workdir.ok("explain model set.zip --password virus").out;
    assert_says(&ticket, &["set.zip/set/ant/0.exe", &workdir.rows("t.csv")[0]["id"]]);
}
