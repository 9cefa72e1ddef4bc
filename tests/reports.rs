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
    assert_eq!(listed.lines().count(), desk.files("paper").len());
    assert_says(&listed, &["paper/report.html", "paper/roc.svg", "paper/gaps.md"]);
    assert_says(&desk.read("paper/leaderboard.tex"), &["net", "trees", "\\toprule"]);
    assert_says(&desk.exits(1, "report paper").err, &["not the folder of a kinless run"]);

    let results = &desk.rows("one/results.csv")[1];
    let scored = &rows(&desk.ok(&format!("score one/{} --format csv", results["predictions"])).out)[0];
    scored.iter().for_each(|(metric, value)| assert_eq!(*value, results[metric], "{metric}"));
}
