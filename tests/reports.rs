//! `kinless report` and `kinless score`.

use crate::workdir::{DATA, NET, TREES, Workdir, assert_says, rows};

#[test]
fn score_gives_the_figures_worked_by_hand() {
    let workdir = Workdir::new(&[]);
    let file = "id,role,family,predicted,novelty,verdict\n\
                a,test,ant,ant,0.1,known\nb,test,ant,bee,0.2,known\nc,test,bee,bee,0.3,known\nd,test,bee,bee,0.8,unknown\n\
                e,unknown,eel,ant,0.3,known\nf,unknown,eel,bee,0.9,unknown\n";
    workdir.write("theirs.csv", file);
    // 3 of 4 are named rightly and 2 of those accepted; 1 of 2 is rejected; 6.5 of 8 pairs are in order.
    let scored = &rows(&workdir.ok("score theirs.csv --format csv").out)[0];
    assert_eq!(["c_acc", "d_acc", "d_acc_binary", "auroc"].map(|name| &scored[name]), ["75", "50", "62.5", "81.25"]);
    let scored: serde_json::Value = serde_json::from_str(&workdir.ok("score theirs.csv --format jsonl").out).unwrap();
    assert_eq!(scored["auroc"], 81.25);
    workdir.write("theirs.csv", file.replace("0.8", "high"));
    assert_says(&workdir.exits(1, "score theirs.csv").err, &["theirs.csv", "novelty", "high"]);
}

#[test]
fn report_compares_runs_and_score_agrees_with_them() {
    let workdir = Workdir::new(&[DATA, "repeats = 2\n", NET]);
    workdir.run("one", &[]).unwrap();
    workdir.write("e.toml", [DATA, "repeats = 2\n", TREES].concat());
    workdir.run("other", &[]).unwrap();
    let listed = workdir.ok("report one other --out paper").out;
    assert_eq!(listed.lines().count(), workdir.files("paper").keys().filter(|name| !name.starts_with('.')).count());
    assert_says(&listed, &["paper/report.html", "paper/roc.svg", "paper/roc.pdf", "paper/gaps.md"]);
    assert_says(&workdir.read("paper/leaderboard.tex"), &["net", "trees", "\\toprule"]);
    assert_says(&workdir.exits(1, "report paper").err, &["not the folder of a kinless run"]);

    let results = &workdir.rows("one/results.csv")[1];
    let scored = &rows(&workdir.ok(&format!("score one/{} --format csv", results["predictions"])).out)[0];
    scored.iter().for_each(|(metric, value)| assert_eq!(*value, results[metric], "{metric}"));
}

#[test]
fn an_easy_draw_does_not_win_against_other_draws() {
    let workdir = Workdir::new(&[DATA, "repeats = 2\n", TREES]);
    workdir.run("one", &[]).unwrap();
    workdir.run("other", &["seed=1"]).unwrap();
    workdir.run("longer", &["split.repeats=3"]).unwrap();
    let boards = |arguments: &str| -> Vec<String> {
        workdir.ok(&format!("report {arguments} --out paper"));
        let tables =
            workdir.files("paper").into_keys().filter(|name| name.starts_with("leaderboard") && name.ends_with(".md"));
        tables.map(|name| workdir.read(&format!("paper/{name}"))).collect()
    };
    let results = |boards: &[String]| boards.iter().map(|board| board.matches("trees |").count()).collect::<Vec<_>>();
    assert_eq!(results(&boards("one other")), [1, 1]);
    assert_says(&workdir.read("paper/report.html"), &["do not all come from the same draws"]);

    let boards = boards("one longer");
    assert_eq!(results(&boards), [2, 1]);
    assert_says(&boards[0], &["2 draws shared by one and longer"]);
    assert_says(&boards[1], &["3 draws of the run longer"]);
}

#[test]
fn report_replaces_its_own_files_and_no_others() {
    let workdir = Workdir::new(&[DATA, TREES, "detectors = ['max-softmax', 'margin']\n"]);
    workdir.run("out", &[]).unwrap();
    std::fs::create_dir(workdir.path("paper")).unwrap();
    workdir.write("paper/main.tex", "my paper");
    workdir.write("paper/leaderboard.tex", "my table");
    let mine = workdir.files("paper");
    assert_says(&workdir.exits(2, "report out --out paper").err, &["leaderboard.tex", "did not write it"]);
    assert_eq!(workdir.files("paper"), mine);

    std::fs::remove_file(workdir.path("paper/leaderboard.tex")).unwrap();
    workdir.ok("report out --out paper");
    assert!(workdir.path("paper/gaps.md").exists());
    workdir.write("paper/gaps.tex", "edited");
    // One row has no gaps, so that table is stale now.
    let said = workdir.ok("report out --out paper --row margin --name trees 'Random forest'");
    assert_says(&said.err, &["gaps.tex", "earlier report"]);
    assert!(!workdir.path("paper/gaps.md").exists());
    assert_eq!(["paper/main.tex", "paper/gaps.tex"].map(|name| workdir.read(name)), ["my paper", "edited"]);
    assert_says(&workdir.read("paper/leaderboard.md"), &["| Random forest | margin |"]);

    let before = workdir.files("paper");
    assert_says(&workdir.exits(2, "report out --out paper").err, &["gaps.tex", "was changed"]);
    assert_says(&workdir.exits(2, "report out --out paper --baseline tres").err, &["baseline", "`trees`"]);
    assert_eq!(workdir.files("paper"), before);
}

#[test]
fn the_page_does_not_hold_the_folder_of_its_run() {
    let workdir = Workdir::new(&[DATA, TREES]);
    workdir.run("out", &[]).unwrap();
    let page = workdir.read("out/report.html");
    assert_says(&page, &["…/data.csv"]);
    assert!(!page.contains(workdir.path("").to_str().unwrap().trim_end_matches('/')));
}

/// A predictions file of 120 test rows in three families, all named rightly, and 40 unknown rows. A tenth of the test
/// rows and all unknown ones score 0.9 and are rejected. `cells` gives `family`, `predicted` and `novelty` as written.
fn theirs(cells: impl Fn(usize, f64) -> (String, String, f64)) -> String {
    let row = |row: usize| {
        let (unknown, rejected) = (row >= 120, row >= 108);
        let (family, predicted, novelty) = cells(row % 3, if rejected { 0.9 } else { 0.1 });
        let (role, family) = if unknown { ("unknown", "eel".into()) } else { ("test", family) };
        format!("s{row},{role},{family},{predicted},{novelty},{}\n", if rejected { "unknown" } else { "known" })
    };
    "id,role,family,predicted,novelty,verdict\n".to_owned() + &(0..160).map(row).collect::<String>()
}

fn name(class: usize) -> String {
    ["ant", "bee", "cat"][class].into()
}

#[test]
fn score_refuses_labels_that_do_not_match_and_scores_that_contradict_the_verdicts() {
    let workdir = Workdir::new(&[]);
    workdir.write("theirs.csv", theirs(|class, score| (name(class), name(class), score)));
    assert_eq!(workdir.ok("score theirs.csv").err, "");
    let wrong = [
        (theirs(|class, score| (name(class), class.to_string(), score)), "`2` mostly stands for `cat`"),
        (theirs(|class, score| (name(class), name(class).to_uppercase(), score)), "`CAT` mostly stands for `cat`"),
        (theirs(|class, score| ((class + 1).to_string(), class.to_string(), score)), "`2` mostly stands for `3`"),
        (theirs(|class, score| (name(class), name(class), 1.0 - score)), "negate it"),
    ];
    for (file, cause) in wrong {
        workdir.write("theirs.csv", file);
        let said = workdir.exits(1, "score theirs.csv");
        assert_says(&said.err, &["theirs.csv", cause]);
        assert_eq!(said.out, "");
    }
}

#[test]
fn score_warns_of_what_a_poor_method_could_also_give() {
    let workdir = Workdir::new(&[]);
    let inverted = theirs(|class, score| (name(class), name(class), 1.0 - score));
    let swapped =
        inverted.replace(",known\n", ",was\n").replace(",unknown\n", ",known\n").replace(",was\n", ",unknown\n");
    workdir.write("theirs.csv", swapped);
    let said = workdir.ok("score theirs.csv --format csv");
    assert_says(&said.err, &["warning", "AUROC is 5.0", "negate it"]);
    assert_eq!(rows(&said.out)[0]["auroc"], "5");

    workdir.write(
        "theirs.csv",
        theirs(|class, score| (name(class), if score > 0.5 { "-1".into() } else { name(class) }, score)),
    );
    assert_says(&workdir.ok("score theirs.csv").err, &["warning", "`-1` on every rejected row"]);

    // Naming one family for everything is poor, and no mistake in the file.
    workdir.write("theirs.csv", theirs(|class, score| (name(class), name(0), score)));
    assert_eq!(workdir.ok("score theirs.csv").err, "");
}
