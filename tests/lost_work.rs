//! A command deletes or replaces only what it wrote.

use std::fs;

use crate::workdir::{DATA, TREES, Workdir, assert_says, exits};

/// A workdir with a finished run in `runs/e`.
fn after_a_run() -> Workdir {
    let workdir = Workdir::new(&[DATA, TREES]);
    workdir.ok("run e.toml");
    workdir
}

/// The model that the run in `folder` says is its own.
fn model_of(workdir: &Workdir, folder: &str) -> Vec<u8> {
    fs::read(workdir.path(folder).join(&workdir.rows(&format!("{folder}/results.csv"))[0]["model"])).unwrap()
}

#[test]
fn a_moved_run_keeps_its_models() {
    let workdir = after_a_run();
    let model = model_of(&workdir, "runs/e");
    fs::rename(workdir.path("runs/e"), workdir.path("runs/v1")).unwrap();
    for again in ["run e.toml --set seed=1", "run e.toml --set seed=1 --fresh"] {
        assert_says(&workdir.exits(2, again).err, &["checkpoints/e holds the models of another run", "--out runs/e"]);
    }
    workdir.ok("run e.toml --set seed=1 --out runs/e");
    assert!(model_of(&workdir, "runs/v1") == model && model_of(&workdir, "runs/e") != model);
}

#[test]
fn a_copied_run_leaves_the_originals_models_alone_and_notices_when_they_are_replaced() {
    let workdir = after_a_run();
    for copy in ["runs/try", "runs/backup"] {
        exits(0, workdir.tool("cp").args(["-r", "runs/e", copy]));
    }
    let (models, model) = (workdir.files("checkpoints"), model_of(&workdir, "runs/e"));
    workdir.ok("run e.toml --out runs/try --set split.repeats=2");
    workdir.ok("run e.toml --out runs/try --fresh --set seed=1");
    assert!(workdir.files("checkpoints") == models && model_of(&workdir, "runs/try") != model);

    workdir.ok("run e.toml --fresh --set seed=1");
    workdir.ok("run e.toml --out runs/backup");
    assert!(model_of(&workdir, "runs/backup") == model && model_of(&workdir, "runs/e") != model);
}

#[test]
fn no_path_in_run_json_is_followed_and_a_truncated_one_is_repaired() {
    let workdir = Workdir::new(&[DATA, TREES]);
    fs::create_dir(workdir.path("x")).unwrap();
    ["x/thesis.tex", "x/trees-draw0"].into_iter().for_each(|name| workdir.write(name, "mine"));
    workdir.run("runs/e", &[]).unwrap();
    let (index, mine) = (workdir.read("runs/e/run.json"), workdir.files("x"));
    let models = index.replace(r#""models":"checkpoints""#, r#""models":"../../x""#);
    let trials = index.replace(r#"["trees-draw0","#, r#"["../../../x/thesis.tex","#);
    for changed in [models, trials] {
        assert_ne!(changed, index);
        workdir.write("runs/e/run.json", changed);
        // As in a folder of format 1, where run.json is all there is to go by.
        fs::remove_file(workdir.path("runs/e/.kinless.ledger")).unwrap();
        workdir.command("run e.toml --out runs/e --fresh").output().unwrap();
        assert!(workdir.files("x") == mine);
    }

    workdir.ok("run e.toml --out out");
    workdir.write("out/run.json", &index[..40]);
    assert_says(&kinless::read_run(workdir.path("out")).unwrap_err().to_string(), &["damaged", "again repairs it"]);
    assert_says(&workdir.ok("run e.toml --out out").err, &["1 of 1 trials were finished already"]);
    workdir.write("out/run.json", &index[..40]);
    workdir.ok("run e.toml --out out --fresh");
}

#[test]
fn fresh_deletes_the_old_report_and_none_of_the_users_files() {
    let workdir = after_a_run();
    workdir.ok("report runs/e");
    let mine = ["runs/e/predictions/incoming.csv", "runs/e/splits-2024.csv", "runs/e/trials/a.json", "checkpoints/e/b"];
    mine.into_iter().for_each(|name| workdir.write(name, "mine"));
    workdir.ok("run e.toml --fresh --set method.trees.name=wood");
    mine.into_iter().for_each(|name| assert_eq!(workdir.read(name), "mine"));
    assert!(!workdir.path("runs/e/report").exists());
    assert!(workdir.files(".").keys().all(|name| !name.contains("trees")));

    // A file of the run's that was changed is the user's, and the refusal comes before anything is deleted.
    workdir.write("runs/e/results.csv", workdir.read("runs/e/results.csv") + "my notes\n");
    let before = workdir.files(".");
    assert_says(&workdir.exits(2, "run e.toml --fresh").err, &["results.csv was changed after kinless wrote it"]);
    assert!(workdir.files(".") == before);
}

#[test]
fn a_split_file_is_never_rewritten() {
    let workdir = Workdir::new(&[DATA, "repeats = 2\n", TREES]);
    workdir.run("out", &[]).unwrap();
    let splits = workdir.read("out/splits.csv");
    let again = "run e.toml --out out --fresh --set \"split={ file = 'out/splits.csv' }\"";
    assert_says(&workdir.exits(2, &format!("{again} --set \"split.draws=['draw1']\"")).err, &["is the split file"]);
    workdir.ok(again);
    assert_eq!((workdir.read("out/splits.csv"), workdir.rows("out/results.csv").len()), (splits, 2));
}

#[test]
fn a_folder_of_other_files_is_refused_however_it_is_spelt() {
    let workdir = Workdir::new(&[DATA, TREES]);
    workdir.write("results.csv", "mine");
    let before = workdir.files(".");
    for out in [".", "new/..", "new/deeper/../..", "data.csv"] {
        assert_says(&workdir.run(out, &[]).unwrap_err().to_string(), &["not a kinless run"]);
    }
    assert!(workdir.files(".") == before && !workdir.path("new").exists());
}

#[test]
fn a_run_of_format_1_is_replaced_by_fresh_alone_and_a_newer_one_is_named() {
    let workdir = crate::stored::format_1();
    workdir.write("table.toml", [DATA, TREES].concat());
    workdir.write("runs/table/predictions/incoming.csv", "mine");
    assert_says(&workdir.exits(2, "run table.toml").err, &["a different run", "--fresh"]);
    workdir.ok("run table.toml --fresh");
    assert_eq!(Vec::from_iter(workdir.files("checkpoints/table").into_keys()), ["trees-draw0"]);
    let predictions = workdir.files("runs/table/predictions").into_keys();
    assert_eq!(Vec::from_iter(predictions), ["incoming.csv", "trees-draw0+max-softmax.csv"]);

    workdir.write("runs/table/run.json", r#"{"format": 99}"#);
    assert_says(&kinless::read_run(workdir.path("runs/table")).unwrap_err().to_string(), &["a newer kinless", "99"]);
}
