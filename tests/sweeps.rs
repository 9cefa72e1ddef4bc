//! `[sweep]` and `--dry-run`.

use crate::workdir::{DATA, NET, TREES, Workdir, assert_says};

fn column(workdir: &Workdir, run: &str, name: &str) -> Vec<String> {
    workdir.rows(&format!("{run}/results.csv")).into_iter().map(|row| row[name].clone()).collect()
}

#[test]
fn detectors_share_a_training_and_a_dry_run_lists_the_trials() {
    let sweep = "[sweep]\nmethod.net.rate = [0.01, 0.02]\n'method.net.detectors.knn.k' = [1, 5]\n";
    let workdir = Workdir::new(&[DATA, NET, "detectors = ['knn', 'energy']\n", TREES, sweep]);
    let listed = workdir.ok("run e.toml --dry-run").out;
    assert_says(&listed, &["net(rate=0.02)  knn(k=1), knn(k=5), energy", "\n3 trials"]);
    assert!(!workdir.path("runs").exists());

    let run = workdir.run("swept", &[]).unwrap();
    let trials: Vec<_> = run.trials.iter().map(|trial| (trial.method.as_str(), trial.detections.len())).collect();
    assert_eq!(trials, [("net(rate=0.01)", 3), ("net(rate=0.02)", 3), ("trees", 1)]);
    assert_eq!(workdir.files("swept/checkpoints").len(), 3);

    // A point of the grid is the method with those settings.
    workdir.run("plain", &["sweep={}", "method.net.rate=0.02", "method.net.detectors.knn.k=5"]).unwrap();
    let plain = workdir.read("plain/predictions/net-draw0+knn.csv");
    assert_eq!(workdir.read("swept/predictions/net_rate=0.02-draw0+knn_k=5.csv"), plain);
    assert_ne!(workdir.read("swept/predictions/net_rate=0.01-draw0+knn_k=5.csv"), plain);
}

#[test]
fn the_seed_data_and_split_are_swept_and_the_resolved_experiment_repeats_them() {
    let sweep = "[sweep]\nseed = [1, 2]\nsplit.unknown = [1, 2]\ndata.path = ['data.csv', 'short.csv']\n";
    let workdir = Workdir::new(&[DATA, TREES, sweep]);
    workdir.write("short.csv", workdir.read("data.csv").lines().take(280).collect::<Vec<_>>().join("\n"));
    let run = workdir.run("out", &[]).unwrap();
    let unknown: Vec<usize> = run.draws.iter().map(|draw| draw.unknown.len()).collect();
    assert_eq!(unknown, [1, 1, 2, 2, 1, 1, 2, 2]);
    assert_eq!(column(&workdir, "out", "method")[..2], ["trees(data.path=data.csv)", "trees(data.path=short.csv)"]);
    assert_eq!([workdir.rows("out/splits.csv").len(), workdir.rows("out/splits-1.csv").len()], [300, 279]);
    workdir.ok("run out/resolved.toml --out again");
    workdir.assert_same_runs("out", "again");
}

#[test]
fn two_protocols_are_never_pooled_into_one_mean() {
    let workdir = Workdir::new(&[DATA, TREES, "[sweep]\nseed = [1, 2]\nsplit.copies = ['random', 'together']\n"]);
    let table = workdir.ok("run e.toml --out out").out;
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|line| line.split_whitespace().take(3).collect()).collect();
    let row = |method| [method, "max-softmax", "2"];
    assert_eq!(rows, [row("trees(split.copies=random)"), row("trees(split.copies=together)")]);
    assert!(!workdir.read("out/report.html").contains("lack a draw"));
}

#[test]
fn a_preset_can_be_swept() {
    let method = "[[method]]\nname = 'any'\npreset = 'mlp'\nepochs = 1\nmin_steps = 1\n";
    let workdir = Workdir::new(&[DATA, method, "[sweep]\nmethod.any.preset = ['mlp', 'cnn']\n"]);
    let resolved: toml::Table = workdir.run("out", &[]).unwrap().experiment.parse().unwrap();
    assert_eq!([0, 1].map(|index| resolved["method"][index]["network"]["kind"].as_str().unwrap()), ["mlp", "cnn"]);
}

#[test]
fn validation_accuracy_chooses_the_variant_that_learns() {
    let sweep = "[sweep]\nchoose = 'validation'\nmethod.trees.min_leaf = [500, 1, 400]\n";
    let workdir = Workdir::new(&[DATA, "repeats = 2\n", TREES, sweep]);
    workdir.run("out", &[]).unwrap();
    let rows = workdir.rows("out/results.csv");
    for draw in rows.chunks(4) {
        assert_eq!([&draw[3]["method"], &draw[3]["chosen"]], ["trees(chosen)", "trees(min_leaf=1) with max-softmax"]);
        ["c_acc", "predictions", "model"].into_iter().for_each(|column| assert_eq!(draw[3][column], draw[1][column]));
    }
    workdir.ok("run out/resolved.toml --out again");
    workdir.assert_same_runs("out", "again");
}

#[test]
fn hidden_families_choose_the_detector_that_finds_them() {
    // With `k` beyond a family's size, the k-th neighbour of every row lies in another family.
    let knn = "detectors = [{ kind = 'knn', space = 'inputs' }]\n";
    let sweep = "[sweep]\nchoose = 'hidden-families'\nmethod.net.detectors.knn.k = [1000, 1]\n";
    let workdir = Workdir::new(&[DATA, NET, knn, sweep]);
    workdir.run("out", &[]).unwrap();
    assert_eq!(column(&workdir, "out", "chosen"), ["", "", "net with knn(k=1)"]);
}
