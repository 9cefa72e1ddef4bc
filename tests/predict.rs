//! `kinless predict`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::samples::{self, FAMILIES, ROWS};
use crate::workdir::{DATA, NET, Row, TREES, Workdir, assert_says, exits, rows};

/// Each of the run's predictions stands among `findings`, to the last bit.
#[track_caller]
fn assert_repeats(run: &[Row], findings: &[Row]) {
    let said = |row: &Row| {
        (row["id"].clone(), row["predicted"].clone(), row["verdict"].clone(), row["novelty"].parse::<f64>().unwrap())
    };
    let findings: Vec<_> = findings.iter().map(said).collect();
    run.iter().for_each(|row| assert!(findings.contains(&said(row)), "{row:?}"));
    assert_eq!(run.iter().map(|row| &row["verdict"]).collect::<BTreeSet<_>>().len(), 2);
}

fn json_rows(lines: &str) -> Vec<Row> {
    let cell = |(key, value): (String, Value)| (key, value.as_str().map_or(value.to_string(), String::from));
    let row = |line| serde_json::from_str::<serde_json::Map<_, _>>(line).unwrap().into_iter().map(cell).collect();
    lines.lines().map(row).collect()
}

#[test]
fn a_table_gets_the_verdicts_of_the_run_in_every_format() {
    let method =
        "detectors = [{ kind = 'knn', k = 1, space = 'inputs' }]\nthreshold = { per_family = true, accept = 0.8 }\n";
    let workdir = Workdir::new(&[DATA, NET, method]);
    workdir.run("out", &[]).unwrap();
    let run = workdir.rows("out/predictions/net-draw0+knn.csv");
    let predict = |rest| workdir.ok(&format!("predict out/checkpoints/net-draw0 {rest}"));

    let csv = rows(&predict("data.csv --format csv").out);
    assert_eq!(csv.len(), FAMILIES.len() * ROWS);
    assert_repeats(&run, &csv);
    assert!(csv[0]["nearest"].matches("(ant)").count() == 3 && csv[0]["differs_in"].is_empty(), "{:?}", csv[0]);
    // The unknown family is the one that raises x8 and x9.
    assert_says(&csv[4 * ROWS]["differs_in"], &["x8"]);

    // Columns are matched by name.
    let reversed = |line: &str| line.rsplit(',').collect::<Vec<_>>().join(",") + "\n";
    workdir.write("reversed.csv", workdir.read("data.csv").lines().map(reversed).collect::<String>());
    assert_repeats(&run, &json_rows(&predict("reversed.csv --format jsonl").out));

    let table = predict("data.csv").out;
    let shown = table.lines().skip(1).map(|line| line.split_whitespace().take(3).collect::<Vec<_>>());
    assert!(shown.eq(csv.iter().map(|row| [&row["id"], &row["verdict"], &row["predicted"]])), "{table}");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(exits(0, workdir.command("predict out/checkpoints/net-draw0 data.csv").stdout(writer)).err, "");
}

#[test]
fn programs_get_the_verdicts_of_the_run_and_new_families_are_grouped() {
    let data = "[data]\npath = 'programs'\n[split]\nunknown = ['dog', 'eel']\n";
    let workdir = Workdir::new(&[data, NET, "detectors = [{ kind = 'knn', k = 1, space = 'inputs' }]\n"]);
    samples::programs(&workdir.path("programs"), 30);
    workdir.run("out", &[]).unwrap();
    let run = workdir.rows("out/predictions/net-draw0+knn.csv");

    let found = rows(&workdir.ok("predict out/checkpoints/net-draw0 programs --format csv --group").out);
    assert_repeats(&run, &found);
    let candidates = |family| {
        let members = found.iter().filter(|row| row["path"].starts_with(&format!("programs/{family}/")));
        members.map(|row| row["candidate"].as_str()).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()
    };
    assert_eq!(FAMILIES.map(candidates), [[""], [""], [""], ["new-1"], ["new-2"]]);
    assert_says(&found.last().unwrap()["differs_in"], &["byte histogram"]);

    // Extracted features stand in for the files, and one bad input costs only itself.
    workdir.ok("extract programs --out features.parquet");
    let said = workdir
        .exits(1, "predict out/checkpoints/net-draw0 features.parquet gone.exe programs/ant/0.exe --format jsonl");
    assert_says(&said.err, &["gone.exe", "1 failed"]);
    assert_eq!(said.out.lines().count(), 152);
    let mut found = json_rows(&said.out);
    assert_eq!(found.remove(150)["verdict"], "failed");
    assert_repeats(&run, &found);
}

#[test]
fn a_model_of_opcodes_reads_programs_as_its_run_did() {
    let data = "[data]\npath = 'programs'\nfeatures = 'opcodes'\nmax_opcodes = 50\n[split]\nunknown = ['eel']\n";
    let workdir = Workdir::new(&[data, TREES]);
    samples::programs(&workdir.path("programs"), 20);
    workdir.run("out", &[]).unwrap();
    let found = rows(&workdir.ok("predict out/checkpoints/trees-draw0 programs --format csv").out);
    assert_repeats(&workdir.rows("out/predictions/trees-draw0+max-softmax.csv"), &found);
}

#[test]
fn a_model_reads_a_table_as_its_run_did() {
    let workdir = Workdir::new(&[&DATA.replace("[split]", "id_column = 'sample'\nmissing = 'zero'\n[split]"), TREES]);
    let blank = |line: &str| format!("{},\n", line.rsplit_once(',').unwrap().0);
    let table = workdir.read("data.csv").replacen("id", "sample", 1);
    let lines = table.lines().enumerate().map(|(at, line)| if at % 2 == 1 { blank(line) } else { format!("{line}\n") });
    workdir.write("data.csv", lines.collect::<String>());
    workdir.run("out", &[]).unwrap();
    let found = rows(&workdir.ok("predict out/checkpoints/trees-draw0 data.csv --format csv").out);
    assert_repeats(&workdir.rows("out/predictions/trees-draw0+max-softmax.csv"), &found);
}

#[test]
fn with_no_unknown_family_a_model_knows_them_all() {
    let workdir = Workdir::new(&[DATA, TREES]);
    let table = workdir.ok("run e.toml --out out --set split.unknown=0").out;
    assert!(!table.contains("NaN"), "{table}");
    let results = &workdir.rows("out/results.csv")[0];
    assert_eq!([&results["c_acc"], &results["d_acc"], &results["auroc"]], ["100", "", ""]);
    assert_eq!(kinless::SavedModel::load(workdir.path("out").join(&results["model"])).unwrap().families(), FAMILIES);
}

#[test]
fn a_doubtful_decimal_mark_is_asked_for() {
    let workdir = Workdir::new(&[DATA, TREES]);
    workdir.run("out", &[]).unwrap();
    let table = |cell: &str| format!("x0;x1;x2;x3;x4;x5;x6;x7;x8;x9\n{cell};{cell};0;0;0;0;0;0;0;0\n");
    let predict = "predict out/checkpoints/trees-draw0 new.csv --format csv";
    workdir.write("new.csv", table("3.5"));
    let plain = workdir.ok(predict).out;
    workdir.write("new.csv", table("3,500"));
    assert_says(&workdir.exits(1, predict).err, &["--decimal"]);
    assert_eq!(workdir.ok(&format!("{predict} --decimal ,")).out, plain);
}
