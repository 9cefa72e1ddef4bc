//! What may change a run's results, and what may not.

use crate::workdir::{DATA, NET, TREES, Workdir, assert_says};

const DETECTORS: &str = "detectors = [{ kind = 'fusion', parts = ['knn', 'temperature-scaling'] }, 'mc-dropout']\n";
const SYNTHESIS: &str = "objective = { kind = 'synthesis', hidden = [8], samples = 8 }\n";

#[test]
fn test_and_unknown_rows_move_neither_weights_nor_thresholds() {
    let sweep = "[sweep]\nchoose = 'hidden-families'\nmethod.trees.min_leaf = [1, 9]\n";
    let workdir = Workdir::new(&[DATA, NET, DETECTORS, SYNTHESIS, TREES, sweep]);
    workdir.ok("run e.toml --out before");

    let roles = workdir.rows("before/splits.csv");
    let scored = |id: &str| roles.iter().any(|row| row["id"] == id && ["test", "unknown"].contains(&&*row["draw0"]));
    let change = |(number, line): (usize, &str)| match line.splitn(3, ',').collect::<Vec<_>>()[..] {
        [id, family, _] if scored(id) => format!("{id},{family}{}\n", format!(",{}", number * 1000).repeat(10)),
        _ => format!("{line}\n"),
    };
    workdir.write("data.csv", workdir.read("data.csv").lines().enumerate().map(change).collect::<String>());
    workdir.ok("run e.toml --out after --set \"split={ file = 'before/splits.csv' }\"");

    // A model file holds the scaler, the weights, the detector and the threshold.
    assert!(workdir.files("before/checkpoints") == workdir.files("after/checkpoints"));
    assert_eq!(workdir.files("after/checkpoints").len(), 3);
    let decided = |run| workdir.rows(run).into_iter().map(|row| [row["threshold"].clone(), row["chosen"].clone()]);
    assert!(decided("before/results.csv").eq(decided("after/results.csv")));
    let after = workdir.files("after/predictions");
    assert!(workdir.files("before/predictions").iter().all(|(name, before)| *before != after[name]));
}

#[test]
fn the_seed_alone_decides_and_the_resolved_experiment_repeats_the_run() {
    let both = "[[method]]\nname = 'both'\nkind = 'ensemble'\nmembers = [{ preset = 'forest', trees = 5 }, \
                { kind = 'neural', epochs = 1, min_steps = 2, network = { kind = 'cnn', hidden = 8 } }]\n";
    let workdir = Workdir::new(&[DATA, "repeats = 3\n", NET, DETECTORS, SYNTHESIS, TREES, both]);
    workdir.ok("run e.toml --out one --threads 1");
    workdir.ok("run e.toml --out many --threads 5");
    workdir.assert_same_runs("one", "many");

    assert_says(&workdir.read("one/resolved.toml"), &["weight_decay", "data_checksum", "libtorch", "device = \"cpu\""]);
    workdir.ok("run one/resolved.toml --out again");
    workdir.assert_same_runs("one", "again");
    assert_eq!(workdir.read("one/resolved.toml"), workdir.read("again/resolved.toml"));

    workdir.run("reseeded", &["seed=1", "split.repeats=1"]).unwrap();
    let file = |run| workdir.read(&format!("{run}/predictions/net-draw0+fusion.csv"));
    assert_ne!(file("one"), file("reseeded"));
}

#[test]
fn a_method_does_not_depend_on_its_neighbours() {
    let workdir = Workdir::new(&[DATA, TREES, NET, "detectors = ['energy', 'knn']\n"]);
    workdir.run("all", &[]).unwrap();
    workdir.write("e.toml", [DATA, NET, "detectors = ['knn']\n"].concat());
    workdir.run("alone", &[]).unwrap();
    assert_eq!(workdir.read("all/predictions/net-draw0+knn.csv"), workdir.read("alone/predictions/net-draw0+knn.csv"));
}

#[test]
fn a_folder_is_never_reused_for_another_run() {
    let workdir = Workdir::new(&[DATA, TREES]);
    workdir.ok("run e.toml");
    let (run, models) = (workdir.files("runs/e"), workdir.files("checkpoints/e"));
    assert_eq!(models.keys().collect::<Vec<_>>(), ["trees-draw0"]);
    assert_says(&workdir.ok("run e.toml").err, &["1 of 1 trials were finished already"]);

    assert_says(&workdir.exits(2, "run e.toml --set method.trees.trees=16").err, &["changed: methods)", "--fresh"]);
    workdir.write("data.csv", workdir.read("data.csv").replacen("0-0,ant,", "0-0,ant,1", 1));
    assert_says(&workdir.exits(2, "run e.toml --out runs/e").err, &["changed: data"]);
    assert!(workdir.files("runs/e") == run && workdir.files("checkpoints/e") == models);

    workdir.write("runs/e/notes.txt", "mine");
    workdir.ok("run e.toml --fresh --set method.trees.name=wood");
    assert_eq!(workdir.files("checkpoints/e").keys().collect::<Vec<_>>(), ["wood-draw0"]);
    assert!(workdir.files("runs/e").keys().all(|name| !name.contains("trees")));
    assert_eq!(workdir.read("runs/e/notes.txt"), "mine");

    assert_says(&workdir.exits(2, "run e.toml --out . --fresh").err, &["not a kinless run"]);
}

#[test]
fn every_change_that_matters_is_noticed() {
    let script = "detectors = ['max-softmax', { kind = 'command', program = ['sh', 'mine.sh'] }]\n";
    let workdir = Workdir::new(&[DATA, TREES, script]);
    workdir.write("mine.sh", "exit 1");
    workdir.run("out", &[]).unwrap();
    let refusal = |overrides| workdir.run("out", overrides).unwrap_err().to_string();
    assert_says(&refusal(&["seed=1"]), &["seed or splits"]);
    assert_says(&refusal(&["split.test=0.3"]), &["seed or splits"]);
    assert_says(&refusal(&["method.trees.threshold.accept=0.9"]), &["methods"]);
    assert_says(&refusal(&["data.ignore_columns=['x0']"]), &["data"]);
    // The tests are another program than `kinless`.
    assert_says(&workdir.exits(2, "run e.toml --out out").err, &["changed: build of kinless)"]);

    workdir.exits(1, "run e.toml");
    workdir.write("mine.sh", "exit 2");
    assert_says(&workdir.exits(1, "run e.toml").err, &["1 trials run again, since"]);
}

#[test]
fn models_go_to_checkpoints_even_where_runs_is_a_link() {
    let workdir = Workdir::new(&[DATA, TREES]);
    std::fs::create_dir_all(workdir.path("far/scratch")).unwrap();
    std::os::unix::fs::symlink("far/scratch", workdir.path("runs")).unwrap();
    workdir.ok("run e.toml");
    assert!(workdir.path("checkpoints/e/trees-draw0").is_file());
    assert!(workdir.path("runs/e").join(&workdir.rows("runs/e/results.csv")[0]["model"]).is_file());
}
