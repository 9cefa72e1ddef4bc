//! `kinless report` and `kinless score`.

use crate::desk::{DATA, Desk, NET, TREES, assert_says, rows};

#[test]
fn score_gives_the_figures_worked_by_hand() {
    let desk = Desk::new(&[]);
    let file = "id,role,family,predicted,novelty,verdict\n\
                a,test,ant,ant,0.1,known\nb,test,ant,bee,0.2,known\nc,test,bee,bee,0.3,known\nd,test,bee,bee,0.8,unknown\n\
                e,unknown,eel,ant,0.3,known\nf,unknown,eel,bee,0.9,unknown\n";
    desk.write("theirs.csv", file);
    // 3 of 4 are named rightly and 2 of those accepted; 1 of 2 is rejected; 6.5 of 8 pairs are in order.
    let scored = &rows(&desk.ok("score theirs.csv --format csv").out)[0];
    assert_eq!(["c_acc", "d_acc", "d_acc_binary", "auroc"].map(|name| &scored[name]), ["75", "50", "62.5", "81.25"]);
    let scored: serde_json::Value = serde_json::from_str(&desk.ok("score theirs.csv --format jsonl").out).unwrap();
    assert_eq!(scored["auroc"], 81.25);
    desk.write("theirs.csv", file.replace("0.8", "high"));
    assert_says(&desk.exits(1, "score theirs.csv").err, &["theirs.csv", "novelty", "high"]);
}

#[test]
fn report_compares_runs_and_score_agrees_with_them() {
    let desk = Desk::new(&[DATA, "repeats = 2\n", NET]);
    desk.run("one", &[]).unwrap();
    desk.write("e.toml", [DATA, "repeats = 2\n", TREES].concat());
    desk.run("other", &[]).unwrap();
    let listed = desk.ok("report one other --out paper").out;
    assert_eq!(listed.lines().count(), desk.files("paper").keys().filter(|name| !name.starts_with('.')).count());
    assert_says(&listed, &["paper/report.html", "paper/roc.svg", "paper/roc.pdf", "paper/gaps.md"]);
    assert_says(&desk.read("paper/leaderboard.tex"), &["net", "trees", "\\toprule"]);
    assert_says(&desk.exits(1, "report paper").err, &["not the folder of a kinless run"]);

    let results = &desk.rows("one/results.csv")[1];
    let scored = &rows(&desk.ok(&format!("score one/{} --format csv", results["predictions"])).out)[0];
    scored.iter().for_each(|(metric, value)| assert_eq!(*value, results[metric], "{metric}"));
}

#[test]
fn an_easy_draw_does_not_win_against_other_draws() {
    let desk = Desk::new(&[DATA, "repeats = 2\n", TREES]);
    desk.run("one", &[]).unwrap();
    desk.run("other", &["seed=1"]).unwrap();
    desk.run("longer", &["split.repeats=3"]).unwrap();
    let boards = |arguments: &str| -> Vec<String> {
        desk.ok(&format!("report {arguments} --out paper"));
        let tables =
            desk.files("paper").into_keys().filter(|name| name.starts_with("leaderboard") && name.ends_with(".md"));
        tables.map(|name| desk.read(&format!("paper/{name}"))).collect()
    };
    let results = |boards: &[String]| boards.iter().map(|board| board.matches("trees |").count()).collect::<Vec<_>>();
    assert_eq!(results(&boards("one other")), [1, 1]);
    assert_says(&desk.read("paper/report.html"), &["do not all come from the same draws"]);

    let boards = boards("one longer");
    assert_eq!(results(&boards), [2, 1]);
    assert_says(&boards[0], &["2 draws shared by one and longer"]);
    assert_says(&boards[1], &["3 draws of the run longer"]);
}

#[test]
fn report_replaces_its_own_files_and_no_others() {
    let desk = Desk::new(&[DATA, TREES, "detectors = ['max-softmax', 'margin']\n"]);
    desk.run("out", &[]).unwrap();
    std::fs::create_dir(desk.path("paper")).unwrap();
    desk.write("paper/main.tex", "my paper");
    desk.write("paper/leaderboard.tex", "my table");
    let mine = desk.files("paper");
    assert_says(&desk.exits(2, "report out --out paper").err, &["leaderboard.tex", "did not write it"]);
    assert_eq!(desk.files("paper"), mine);

    std::fs::remove_file(desk.path("paper/leaderboard.tex")).unwrap();
    desk.ok("report out --out paper");
    assert!(desk.path("paper/gaps.md").exists());
    desk.write("paper/gaps.tex", "edited");
    // One row has no gaps, so that table is stale now.
    let said = desk.ok("report out --out paper --row margin --name trees 'Random forest'");
    assert_says(&said.err, &["gaps.tex", "earlier report"]);
    assert!(!desk.path("paper/gaps.md").exists());
    assert_eq!(["paper/main.tex", "paper/gaps.tex"].map(|name| desk.read(name)), ["my paper", "edited"]);
    assert_says(&desk.read("paper/leaderboard.md"), &["| Random forest | margin |"]);

    let before = desk.files("paper");
    assert_says(&desk.exits(2, "report out --out paper").err, &["gaps.tex", "was changed"]);
    assert_says(&desk.exits(2, "report out --out paper --baseline tres").err, &["baseline", "`trees`"]);
    assert_eq!(desk.files("paper"), before);
}

#[test]
fn the_page_does_not_hold_the_folder_of_its_run() {
    let desk = Desk::new(&[DATA, TREES]);
    desk.run("out", &[]).unwrap();
    let page = desk.read("out/report.html");
    assert_says(&page, &["…/data.csv"]);
    assert!(!page.contains(desk.path("").to_str().unwrap().trim_end_matches('/')));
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
    let desk = Desk::new(&[]);
    desk.write("theirs.csv", theirs(|class, score| (name(class), name(class), score)));
    assert_eq!(desk.ok("score theirs.csv").err, "");
    let wrong = [
        (theirs(|class, score| (name(class), class.to_string(), score)), "`2` mostly stands for `cat`"),
        (theirs(|class, score| (name(class), name(class).to_uppercase(), score)), "`CAT` mostly stands for `cat`"),
        (theirs(|class, score| ((class + 1).to_string(), class.to_string(), score)), "`2` mostly stands for `3`"),
        (theirs(|class, score| (name(class), name(class), 1.0 - score)), "negate it"),
    ];
    for (file, cause) in wrong {
        desk.write("theirs.csv", file);
        let said = desk.exits(1, "score theirs.csv");
        assert_says(&said.err, &["theirs.csv", cause]);
        assert_eq!(said.out, "");
    }
}

#[test]
fn score_warns_of_what_a_poor_method_could_also_give() {
    let desk = Desk::new(&[]);
    let inverted = theirs(|class, score| (name(class), name(class), 1.0 - score));
    let swapped =
        inverted.replace(",known\n", ",was\n").replace(",unknown\n", ",known\n").replace(",was\n", ",unknown\n");
    desk.write("theirs.csv", swapped);
    let said = desk.ok("score theirs.csv --format csv");
    assert_says(&said.err, &["warning", "AUROC is 5.0", "negate it"]);
    assert_eq!(rows(&said.out)[0]["auroc"], "5");

    desk.write(
        "theirs.csv",
        theirs(|class, score| (name(class), if score > 0.5 { "-1".into() } else { name(class) }, score)),
    );
    assert_says(&desk.ok("score theirs.csv").err, &["warning", "`-1` on every rejected row"]);

    // Naming one family for everything is poor, and no mistake in the file.
    desk.write("theirs.csv", theirs(|class, score| (name(class), name(0), score)));
    assert_eq!(desk.ok("score theirs.csv").err, "");
}
