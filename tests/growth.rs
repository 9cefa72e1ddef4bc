//! A run takes in more methods, detectors, draws and other tools' predictions, and keeps its finished trials.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use kinless::core::{AnyDetector, Build, Component, Detector, Known, Outputs, Registry, Result, Scorer};
use kinless::{Experiment, Import, RunOptions, Stage};

use crate::workdir::{DATA, NET, TREES, Workdir, assert_says};

/// Runs `e.toml` into `out`, and returns the titles of the trials that this took.
fn trained(workdir: &Workdir, registry: &Registry) -> Vec<String> {
    let started = Arc::new(Mutex::new(Vec::new()));
    let seen = started.clone();
    let options = RunOptions {
        out: Some(workdir.path("out")),
        on_progress: Some(Arc::new(move |progress| {
            seen.lock().unwrap().extend((progress.stage == Stage::Started).then(|| progress.trial.to_owned()));
        })),
        ..RunOptions::default()
    };
    let table = workdir.read("e.toml").parse().unwrap();
    let experiment = Experiment::from_table(table, workdir.path("e.toml"), &["device=cpu".into()], registry).unwrap();
    assert_eq!(kinless::run(&experiment, &options).unwrap().run.failures, [""; 0]);
    started.lock().unwrap().clone()
}

#[test]
fn a_run_that_grew_equals_one_that_was_planned_so() {
    let (workdir, registry) = (Workdir::new(&[DATA, TREES]), kinless::registry());
    let grow = |parts: &[&str]| {
        workdir.write("e.toml", parts.concat());
        trained(&workdir, &registry)
    };
    assert_eq!(grow(&[DATA, TREES]), ["trees on draw0"]);
    assert_eq!(grow(&[DATA, NET, "detectors = ['knn']\n", TREES]), ["net on draw0"]);
    let detectors = "detectors = ['knn', { kind = 'knn', k = 1 }]\n";
    assert_eq!(grow(&[DATA, NET, detectors, TREES]), ["net on draw0"]);
    assert_eq!(grow(&[DATA, "repeats = 2\n", NET, detectors, TREES]), ["net on draw1", "trees on draw1"]);
    workdir.run("planned", &[]).unwrap();
    workdir.assert_same_runs("planned", "out");

    // It never shrinks, unless the user deletes the trials' records.
    let before = workdir.files("out");
    for (less, part) in [("split.repeats=1", "seed or splits"), ("method.net.detectors=['knn']", "methods")] {
        assert_says(&workdir.run("out", &[less]).unwrap_err().to_string(), &[part, "would be lost"]);
    }
    assert!(workdir.files("out") == before);
    (0..2).for_each(|draw| std::fs::remove_file(workdir.path(&format!("out/trials/net-draw{draw}.json"))).unwrap());
    assert_eq!(grow(&[DATA, "repeats = 2\n", TREES]), [""; 0]);
    assert!(workdir.files("out").keys().all(|name| !name.contains("net")));
}

#[test]
fn a_further_detector_needs_no_further_training() {
    let experiment = |net: &str, trees: &str| {
        format!("{DATA}validation = 0.3\n{NET}detectors = ['energy'{net}]\n{TREES}detectors = ['margin'{trees}]\n")
    };
    let workdir = Workdir::new(&[&experiment("", "")]);
    let first = workdir.run("out", &[]).unwrap();
    workdir.write("e.toml", experiment(", 'knn', 'react', 'odin'", ", 'leaf-proximity'"));
    let grown = workdir.run("out", &[]).unwrap();
    for (first, grown) in first.trials.iter().zip(&grown.trials) {
        assert_eq!((first.cost.train_s, &first.diagnostics), (grown.cost.train_s, &grown.diagnostics));
    }
    workdir.run("planned", &[]).unwrap();
    workdir.assert_same_runs("planned", "out");
}

#[test]
fn a_trial_keeps_its_files_when_a_namesake_joins_ahead_of_it() {
    let workdir = Workdir::new(&[DATA, TREES]);
    workdir.run("out", &[]).unwrap();
    workdir.write("e.toml", [DATA, &TREES.replace("'trees'", "'TREES'"), TREES].concat());
    assert_eq!(trained(&workdir, &kinless::registry()), ["TREES on draw0"]);
    assert_eq!(workdir.files("out/checkpoints").len(), 2);
}

#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Mine {}

impl Component for Mine {
    const NAME: &str = "mine";
    const SUMMARY: &str = "A detector whose code lies outside the program";
}

impl Detector for Mine {
    type Fitted = Self;

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(Self {})
    }
}

impl Scorer for Mine {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        Ok(outputs.logits.column(0).iter().map(|&logit| f64::from(logit)).collect())
    }
}

#[test]
fn a_changed_fingerprint_makes_only_its_own_trials_run_again() {
    let workdir = Workdir::new(&[DATA, TREES, &TREES.replace("'trees'", "'wood'"), "detectors = ['mine']\n"]);
    let with_code = |code: &'static str| {
        let registry = kinless::registry().with_maker::<dyn AnyDetector, Mine>(move |mine, registry| {
            registry.depends_on(code);
            mine.build(registry)
        });
        trained(&workdir, &registry)
    };
    assert_eq!(with_code("first").len(), 2);
    assert_eq!(with_code("first"), [""; 0]);
    assert_eq!(with_code("edited"), ["wood on draw0"]);
}

/// A tool whose score is the row's rank among those of its role, and 1,000 more for an unknown row.
fn scores(workdir: &Workdir, draws: &[&str]) -> String {
    let mut table = "id,draw,predicted,novelty\n".to_owned();
    let (data, splits) = (workdir.rows("data.csv"), workdir.rows("out/splits.csv"));
    for (draw, (role, offset)) in
        draws.iter().flat_map(|draw| [("validation", 0), ("test", 0), ("unknown", 1000)].map(|it| (draw, it)))
    {
        for (rank, row) in splits.iter().filter(|row| row[*draw] == role).enumerate() {
            let family = &data.iter().find(|it| it["id"] == row["id"]).unwrap()["family"];
            writeln!(table, "{},{draw},{},{}", row["id"], family.replace("eel", "ant"), rank + offset).unwrap();
        }
    }
    table
}

#[test]
fn another_tools_predictions_join_the_run_with_a_threshold_from_validation_rows() {
    let workdir = Workdir::new(&[DATA, "repeats = 2\nvalidation = 0.2\n", TREES]);
    workdir.run("out", &[]).unwrap();
    workdir.write("boost.csv", scores(&workdir, &["draw0", "draw1"]));
    assert_says(&workdir.ok("import out boost.csv --accept 0.5").out, &["boost", "imported"]);
    // Again under the same name, which replaces it.
    let import = |method: &str| {
        let import = Import { method: method.into(), file: workdir.path("boost.csv"), draw: None, accept: Some(0.75) };
        kinless::import(&workdir.path("out"), &import, &kinless::registry())
    };
    import("boost").unwrap();
    workdir.run("out", &["split.repeats=3"]).unwrap();
    let results = workdir.rows("out/results.csv");
    let methods: Vec<&str> = results.iter().map(|row| row["method"].as_str()).collect();
    assert_eq!(methods, ["trees", "boost", "trees", "boost", "trees"]);
    // Of 48 validation scores, 0 to 47, the 37th is the least that accepts 75% of new rows: (48 + 1) * 0.75, rounded up.
    let figures = ["threshold", "c_acc", "auroc", "train_s"].map(|column| results[1][column].as_str());
    assert_eq!(figures, ["36", "100", "100", ""]);
    assert_says(&workdir.read("out/report.html"), &["boost"]);

    let (sound, before) = (scores(&workdir, &["draw0"]), workdir.files("out"));
    assert_says(&import("trees").err().unwrap().to_string(), &["another name than `trees`"]);
    assert_says(&workdir.exits(1, "import out boost.csv --accept 0.99").err, &["takes 99 validation rows", "are 48"]);
    let (header, rows) = sound.split_once('\n').unwrap();
    for (file, words) in [
        (format!("{header}\n{}", rows.split_once('\n').unwrap().1), "1 of the 48 validation rows are missing"),
        (sound.replace(",bee,", ",1,"), "a known family's name, such as `ant`"),
        (sound.replace("draw0", "draw9"), "unknown draw `draw9`"),
        (sound.replace(",draw,", ",other,"), "needs a `draw` column"),
        (format!("{sound}{rows}"), "stands twice"),
    ] {
        workdir.write("boost.csv", file);
        assert_says(&import("boost").err().unwrap().to_string(), &[words]);
    }
    assert!(workdir.files("out") == before);
    workdir.write("boost.csv", sound.replace(",ant,1", ",ant,-1"));
    assert_says(&workdir.ok("import out boost.csv").err, &["warning: draw0: AUROC is", "Higher must mean more novel"]);
}
