//! Folds, closed-set runs and drift, from the experiment to the files of the run.

use std::collections::BTreeSet;

use kinless::core::Verdict;

use crate::samples::{FAMILIES, ROWS};
use crate::workdir::{TREES, Workdir, assert_says};

const CLOSED: &str = "[data]\npath = 'data.csv'\n[split]\nunknown = 0\nvalidation = 0\n";

#[test]
fn closed_set_folds_test_each_row_once_and_reject_nothing() {
    let workdir = Workdir::new(&[CLOSED, "folds = 3\n", TREES, "detectors = ['temperature-scaling']\n"]);
    let run = workdir.run("out", &[]).unwrap();
    assert!(run.draws.iter().all(|draw| draw.rows == [200, 0, 100, 0, 0]));
    let predictions = || run.trials.iter().map(|trial| &trial.detections[0].predictions);
    assert_eq!(predictions().flat_map(|it| it.ids.iter()).collect::<BTreeSet<_>>().len(), FAMILIES.len() * ROWS);
    assert!(predictions().flat_map(|it| &it.verdicts).all(|&verdict| verdict == Verdict::Known));
    let last = workdir.rows("out/results.csv").pop().unwrap();
    assert_eq!(["draw", "detector", "threshold", "f1_drop"].map(|it| &*last[it]), ["fold2", "max-softmax", "", ""]);

    workdir.write("far.csv", format!("x0,x1,x2,x3,x4,x5,x6,x7,x8,x9\n{}", ["99"; 10].join(",")));
    assert_says(&workdir.ok("predict out/checkpoints/trees-fold0 far.csv --format csv").out, &[",known,"]);
    // A split file is read too late for detectors to be dropped.
    let frozen = format!("split.file={:?}", workdir.path("out/splits.csv"));
    let refusal = workdir.run("frozen", &[&frozen]).unwrap_err().to_string();
    assert_says(&refusal, &["temperature-scaling is fitted on validation rows"]);
}

#[test]
fn a_random_split_shows_its_twins() {
    let workdir = Workdir::new(&[CLOSED, TREES]);
    let table = workdir.read("data.csv");
    workdir.write("data.csv", table.lines().skip(1).fold(table.clone(), |table, line| table + "copy" + line + "\n"));
    assert_eq!(workdir.run("together", &[]).unwrap().trials[0].twins, Some(0.0));
    // A test row's copy is among the other rows, four fifths of which train.
    let twins = workdir.run("random", &["split.copies=random"]).unwrap().trials[0].twins.unwrap();
    assert!((65.0..95.0).contains(&twins), "{twins}");
}

#[test]
fn drift_shows_in_its_year_and_the_future_never_reaches_the_model() {
    let workdir = Workdir::new(&["[data]\npath = 'data.csv'\n[split]\ndrift = 'year'\ncutoff = 2020\n", TREES]);
    let table = workdir.read("data.csv");
    // `eel` is new in 2021. In 2022 `ant` and `bee` may have swapped their looks.
    let write = |swapped: bool| {
        let dated = table.lines().skip(1).enumerate().map(|(row, line)| {
            let year =
                if row % ROWS >= 50 { 2022 } else { 2020 + usize::from(row % ROWS >= 40 || line.contains("eel")) };
            let (old, new) = if line.contains("ant") { ("ant", "bee") } else { ("bee", "ant") };
            format!("\n{year},{}", if swapped && year == 2022 { line.replace(old, new) } else { line.into() })
        });
        workdir.write("data.csv", format!("first_seen,{}{}", table.lines().next().unwrap(), dated.collect::<String>()));
    };
    write(true);
    workdir.run("out", &[]).unwrap();
    let windows = workdir.rows("out/drift.csv");
    let windows: Vec<_> =
        windows.iter().map(|row| ["window", "known", "unknown", "macro_f1"].map(|it| &*row[it])).collect();
    assert_eq!(windows, [["before", "32", "0", "100"], ["2021", "40", "50", "100"], ["2022", "40", "10", "50"]]);
    let results = workdir.rows("out/results.csv").remove(0);
    assert_eq!(["f1_before", "f1_after", "f1_drop", "f1_area"].map(|it| &*results[it]), ["100", "75", "25", "75"]);
    assert_says(&workdir.read("out/report.html"), &["How does it age?"]);

    write(false);
    workdir.run("steady", &[]).unwrap();
    assert_eq!(workdir.rows("steady/results.csv")[0]["f1_drop"], "0");
    assert!(workdir.files("steady/checkpoints") == workdir.files("out/checkpoints"));
    workdir.ok("run steady/resolved.toml --out again");
    assert_eq!(workdir.read("again/drift.csv"), workdir.read("steady/drift.csv"));
}
