//! A command deletes or replaces only what it wrote.

use std::fs;

use crate::desk::{DATA, Desk, TREES, assert_says, exits};

/// A desk with a finished run in `runs/e`.
fn after_a_run() -> Desk {
    let desk = Desk::new(&[DATA, TREES]);
    desk.ok("run e.toml");
    desk
}

/// The model that the run in `folder` says is its own.
fn model_of(desk: &Desk, folder: &str) -> Vec<u8> {
    fs::read(desk.path(folder).join(&desk.rows(&format!("{folder}/results.csv"))[0]["model"])).unwrap()
}

#[test]
fn a_moved_run_keeps_its_models() {
    let desk = after_a_run();
    let model = model_of(&desk, "runs/e");
    fs::rename(desk.path("runs/e"), desk.path("runs/v1")).unwrap();
    for again in ["run e.toml --set seed=1", "run e.toml --set seed=1 --fresh"] {
        assert_says(&desk.exits(2, again).err, &["checkpoints/e holds the models of another run", "--out runs/e"]);
    }
    desk.ok("run e.toml --set seed=1 --out runs/e");
    assert!(model_of(&desk, "runs/v1") == model && model_of(&desk, "runs/e") != model);
}

#[test]
fn a_copied_run_leaves_the_originals_models_alone_and_notices_when_they_are_replaced() {
    let desk = after_a_run();
    for copy in ["runs/try", "runs/backup"] {
        exits(0, desk.tool("cp").args(["-r", "runs/e", copy]));
    }
    let (models, model) = (desk.files("checkpoints"), model_of(&desk, "runs/e"));
    desk.ok("run e.toml --out runs/try --set split.repeats=2");
    desk.ok("run e.toml --out runs/try --fresh --set seed=1");
    assert!(desk.files("checkpoints") == models && model_of(&desk, "runs/try") != model);

    desk.ok("run e.toml --fresh --set seed=1");
    desk.ok("run e.toml --out runs/backup");
    assert!(model_of(&desk, "runs/backup") == model && model_of(&desk, "runs/e") != model);
}

#[test]
fn no_path_in_run_json_is_followed_and_a_truncated_one_is_repaired() {
    let desk = Desk::new(&[DATA, TREES]);
    fs::create_dir(desk.path("x")).unwrap();
    ["x/thesis.tex", "x/trees-draw0"].into_iter().for_each(|name| desk.write(name, "mine"));
    desk.run("runs/e", &[]).unwrap();
    let (index, mine) = (desk.read("runs/e/run.json"), desk.files("x"));
    let models = index.replace(r#""models":"checkpoints""#, r#""models":"../../x""#);
    let trials = index.replace(r#"["trees-draw0","#, r#"["../../../x/thesis.tex","#);
    for changed in [models, trials] {
        assert_ne!(changed, index);
        desk.write("runs/e/run.json", changed);
        // As in a folder of format 1, where run.json is all there is to go by.
        fs::remove_file(desk.path("runs/e/.kinless.ledger")).unwrap();
        desk.command("run e.toml --out runs/e --fresh").output().unwrap();
        assert!(desk.files("x") == mine);
    }

    desk.ok("run e.toml --out out");
    desk.write("out/run.json", &index[..40]);
    assert_says(&kinless::read_run(desk.path("out")).unwrap_err().to_string(), &["damaged", "again repairs it"]);
    assert_says(&desk.ok("run e.toml --out out").err, &["1 of 1 trials were finished already"]);
    desk.write("out/run.json", &index[..40]);
    desk.ok("run e.toml --out out --fresh");
}

#[test]
fn fresh_deletes_the_old_report_and_none_of_the_users_files() {
    let desk = after_a_run();
    desk.ok("report runs/e");
    let mine = ["runs/e/predictions/incoming.csv", "runs/e/splits-2024.csv", "runs/e/trials/a.json", "checkpoints/e/b"];
    mine.into_iter().for_each(|name| desk.write(name, "mine"));
    desk.ok("run e.toml --fresh --set method.trees.name=wood");
    mine.into_iter().for_each(|name| assert_eq!(desk.read(name), "mine"));
    assert!(!desk.path("runs/e/report").exists());
    assert!(desk.files(".").keys().all(|name| !name.contains("trees")));

    // A file of the run's that was changed is the user's, and the refusal comes before anything is deleted.
    desk.write("runs/e/results.csv", desk.read("runs/e/results.csv") + "my notes\n");
    let before = desk.files(".");
    assert_says(&desk.exits(2, "run e.toml --fresh").err, &["results.csv was changed after kinless wrote it"]);
    assert!(desk.files(".") == before);
}

#[test]
fn a_split_file_is_never_rewritten() {
    let desk = Desk::new(&[DATA, "repeats = 2\n", TREES]);
    desk.run("out", &[]).unwrap();
    let splits = desk.read("out/splits.csv");
    let again = "run e.toml --out out --fresh --set \"split={ file = 'out/splits.csv' }\"";
    assert_says(&desk.exits(2, &format!("{again} --set \"split.draws=['draw1']\"")).err, &["is the split file"]);
    desk.ok(again);
    assert_eq!((desk.read("out/splits.csv"), desk.rows("out/results.csv").len()), (splits, 2));
}

#[test]
fn a_folder_of_other_files_is_refused_however_it_is_spelt() {
    let desk = Desk::new(&[DATA, TREES]);
    desk.write("results.csv", "mine");
    let before = desk.files(".");
    for out in [".", "new/..", "new/deeper/../..", "data.csv"] {
        assert_says(&desk.run(out, &[]).unwrap_err().to_string(), &["not a kinless run"]);
    }
    assert!(desk.files(".") == before && !desk.path("new").exists());
}

#[test]
fn a_run_of_format_1_is_replaced_by_fresh_alone_and_a_newer_one_is_named() {
    let desk = crate::stored::format_1();
    desk.write("table.toml", [DATA, TREES].concat());
    desk.write("runs/table/predictions/incoming.csv", "mine");
    assert_says(&desk.exits(2, "run table.toml").err, &["a different run", "--fresh"]);
    desk.ok("run table.toml --fresh");
    assert_eq!(Vec::from_iter(desk.files("checkpoints/table").into_keys()), ["trees-draw0"]);
    let predictions = desk.files("runs/table/predictions").into_keys();
    assert_eq!(Vec::from_iter(predictions), ["incoming.csv", "trees-draw0+max-softmax.csv"]);

    desk.write("runs/table/run.json", r#"{"format": 99}"#);
    assert_says(&kinless::read_run(desk.path("runs/table")).unwrap_err().to_string(), &["a newer kinless", "99"]);
}
