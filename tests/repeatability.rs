//! What may change a run's results, and what may not.

use crate::desk::{DATA, Desk, NET, TREES, assert_says};

const DETECTORS: &str = "detectors = [{ kind = 'fusion', parts = ['knn', 'temperature-scaling'] }, 'mc-dropout']\n";
const SYNTHESIS: &str = "objective = { kind = 'synthesis', hidden = [8], samples = 8 }\n";

#[test]
fn test_and_unknown_rows_move_neither_weights_nor_thresholds() {
    let sweep = "[sweep]\nchoose = 'hidden-families'\nmethod.trees.min_leaf = [1, 9]\n";
    let desk = Desk::new(&[DATA, NET, DETECTORS, SYNTHESIS, TREES, sweep]);
    desk.ok("run e.toml --out before");

    let roles = desk.rows("before/splits.csv");
    let scored = |id: &str| roles.iter().any(|row| row["id"] == id && ["test", "unknown"].contains(&&*row["draw0"]));
    let change = |(number, line): (usize, &str)| match line.splitn(3, ',').collect::<Vec<_>>()[..] {
        [id, family, _] if scored(id) => format!("{id},{family}{}\n", format!(",{}", number * 1000).repeat(10)),
        _ => format!("{line}\n"),
    };
    desk.write("data.csv", desk.read("data.csv").lines().enumerate().map(change).collect::<String>());
    desk.ok("run e.toml --out after --set \"split={ file = 'before/splits.csv' }\"");

    // A model file holds the scaler, the weights, the detector and the threshold.
    assert!(desk.files("before/checkpoints") == desk.files("after/checkpoints"));
    assert_eq!(desk.files("after/checkpoints").len(), 3);
    let decided = |run| desk.rows(run).into_iter().map(|row| [row["threshold"].clone(), row["chosen"].clone()]);
    assert!(decided("before/results.csv").eq(decided("after/results.csv")));
    let after = desk.files("after/predictions");
    assert!(desk.files("before/predictions").iter().all(|(name, before)| *before != after[name]));
}

#[test]
fn the_seed_alone_decides_and_the_resolved_experiment_repeats_the_run() {
    let both = "[[method]]\nname = 'both'\nkind = 'ensemble'\nmembers = [{ preset = 'forest', trees = 5 }, \
                { kind = 'neural', epochs = 1, min_steps = 2, network = { kind = 'cnn', hidden = 8 } }]\n";
    let desk = Desk::new(&[DATA, "repeats = 3\n", NET, DETECTORS, SYNTHESIS, TREES, both]);
    desk.ok("run e.toml --out one --threads 1");
    desk.ok("run e.toml --out many --threads 5");
    desk.assert_same_runs("one", "many");

    assert_says(&desk.read("one/resolved.toml"), &["weight_decay", "data_checksum", "libtorch", "device = \"cpu\""]);
    desk.ok("run one/resolved.toml --out again");
    desk.assert_same_runs("one", "again");
    assert_eq!(desk.read("one/resolved.toml"), desk.read("again/resolved.toml"));

    desk.run("reseeded", &["seed=1", "split.repeats=1"]).unwrap();
    let file = |run| desk.read(&format!("{run}/predictions/net-draw0+fusion.csv"));
    assert_ne!(file("one"), file("reseeded"));
}

#[test]
fn a_method_does_not_depend_on_its_neighbours() {
    let desk = Desk::new(&[DATA, TREES, NET, "detectors = ['energy', 'knn']\n"]);
    desk.run("all", &[]).unwrap();
    desk.write("e.toml", [DATA, NET, "detectors = ['knn']\n"].concat());
    desk.run("alone", &[]).unwrap();
    assert_eq!(desk.read("all/predictions/net-draw0+knn.csv"), desk.read("alone/predictions/net-draw0+knn.csv"));
}

#[test]
fn a_folder_is_never_reused_for_another_run() {
    let desk = Desk::new(&[DATA, TREES]);
    desk.ok("run e.toml");
    let (run, models) = (desk.files("runs/e"), desk.files("checkpoints/e"));
    assert_eq!(models.keys().collect::<Vec<_>>(), ["trees-draw0"]);
    assert_says(&desk.ok("run e.toml").err, &["1 of 1 trials were finished already"]);

    assert_says(&desk.exits(2, "run e.toml --set method.trees.trees=16").err, &["changed: methods)", "--fresh"]);
    desk.write("data.csv", desk.read("data.csv").replacen("0-0,ant,", "0-0,ant,1", 1));
    assert_says(&desk.exits(2, "run e.toml --out runs/e").err, &["changed: data"]);
    assert!(desk.files("runs/e") == run && desk.files("checkpoints/e") == models);

    desk.write("runs/e/notes.txt", "mine");
    desk.ok("run e.toml --fresh --set method.trees.name=wood");
    assert_eq!(desk.files("checkpoints/e").keys().collect::<Vec<_>>(), ["wood-draw0"]);
    assert!(desk.files("runs/e").keys().all(|name| !name.contains("trees")));
    assert_eq!(desk.read("runs/e/notes.txt"), "mine");

    assert_says(&desk.exits(2, "run e.toml --out . --fresh").err, &["not a kinless run"]);
}

#[test]
fn every_change_that_matters_is_noticed() {
    let script = "detectors = ['max-softmax', { kind = 'command', program = ['sh', 'mine.sh'] }]\n";
    let desk = Desk::new(&[DATA, TREES, script]);
    desk.write("mine.sh", "exit 1");
    desk.run("out", &[]).unwrap();
    let refusal = |overrides| desk.run("out", overrides).unwrap_err().to_string();
    assert_says(&refusal(&["seed=1"]), &["seed or splits"]);
    assert_says(&refusal(&["split.test=0.3"]), &["seed or splits"]);
    assert_says(&refusal(&["method.trees.threshold.accept=0.9"]), &["methods"]);
    assert_says(&refusal(&["data.ignore_columns=['x0']"]), &["data"]);
    // The tests are another program than `kinless`.
    assert_says(&desk.exits(2, "run e.toml --out out").err, &["changed: build of kinless)"]);

    desk.exits(1, "run e.toml");
    desk.write("mine.sh", "exit 2");
    assert_says(&desk.exits(1, "run e.toml").err, &["1 trials run again, since"]);
}

#[test]
fn models_go_to_checkpoints_even_where_runs_is_a_link() {
    let desk = Desk::new(&[DATA, TREES]);
    std::fs::create_dir_all(desk.path("far/scratch")).unwrap();
    std::os::unix::fs::symlink("far/scratch", desk.path("runs")).unwrap();
    desk.ok("run e.toml");
    assert!(desk.path("checkpoints/e/trees-draw0").is_file());
    assert!(desk.path("runs/e").join(&desk.rows("runs/e/results.csv")[0]["model"]).is_file());
}
