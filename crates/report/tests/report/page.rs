use kinless_core::Verdict;
use kinless_core::record::{FamilySummary, Run};
use kinless_eval::Metrics;
use kinless_report::html;

use crate::Files;
use crate::generated::{SINGLE, SMALL, Shape};

fn page(run: Run) -> String {
    html(&[run]).unwrap()
}

#[test]
fn the_page_names_the_best_and_says_how_sure_that_is() {
    let run = Shape { detectors: 1, ..SMALL }.run("demo");
    let first = run.trials.iter().filter(|trial| trial.method == "method0");
    let mean = first.map(|trial| Metrics::of(&trial.detections[0].predictions).d_acc.unwrap()).sum::<f64>() / 3.0;
    let page = page(run);
    assert!(page.contains(&format!("<b>method0 · detector0</b> has the highest D_Acc, <b>{mean:.1}%</b>")));
    assert!(page.contains("<b>more than noise</b>."));
}

#[test]
fn one_draw_says_what_its_intervals_leave_out() {
    let page = page(Shape { unknown: &[2], ..SMALL }.run("demo"));
    assert!(page.contains("One draw. The 95% intervals are over the test samples"));
    assert!(page.contains("on this draw’s samples"));
}

#[test]
fn a_run_without_unknown_families_is_ranked_by_c_acc() {
    let page = page(Shape { unknown: &[0, 0], ..SMALL }.run("closed"));
    assert!(page.contains("has the highest C_Acc") && page.contains("Accuracy on accepted"));
    assert!(!page.contains("AUROC") && !page.contains("Oracle") && !page.contains("NaN"));
}

#[test]
fn failures_are_listed_even_when_nothing_finished() {
    let failures = vec!["draw0 <mlp>: the loss became NaN".into()];
    let page = page(Run { trials: Vec::new(), failures, ..SMALL.run("failed") });
    assert!(page.contains("draw0 &lt;mlp&gt;: the loss became NaN") && page.contains("No trial finished"));
    assert!(html(&[]).is_err());
}

#[test]
fn a_method_without_diagnostics_says_so() {
    let mut run = SMALL.run("bare");
    for trial in &mut run.trials {
        (trial.diagnostics, trial.map) = Default::default();
    }
    assert!(page(run).contains("method0 has no pictures"));
}

#[test]
fn the_same_run_gives_the_same_page() {
    assert_eq!(page(SMALL.run("demo")), page(SMALL.run("demo")));
}

#[test]
fn thirty_detectors_on_100_000_samples_stay_under_10_mb() {
    // As thirty methods, each detector brings its own matrix, map and pictures.
    let shape = Shape { families: 100, unknown: &[20], samples: 100_000, methods: 30, detectors: 1, awkward: false };
    let bytes = page(shape.run("large")).len();
    assert!(bytes < 10_000_000, "{bytes}");
}

#[test]
fn twins_in_training_are_pointed_out_beside_the_winner() {
    let mut run = SMALL.run("leaky");
    assert!(!page(run.clone()).contains("have a twin"));
    run.trials.iter_mut().for_each(|trial| trial.twins = Some(81.5));
    assert!(page(run).contains("<b>81.5%</b> of its test samples have a twin in training"));
}

#[test]
fn rejecting_everything_is_shown_beside_the_results() {
    let mut run = SINGLE.run("hard");
    assert!(page(run.clone()).contains("Rejecting every sample would score 50%"));
    // Accepting everything scores half of C_Acc.
    run.trials.iter_mut().for_each(|trial| trial.detections[0].predictions.verdicts.fill(Verdict::Known));
    assert!(page(run.clone()).contains("less than the 50%"));
    assert_eq!(Files::of(&[run]).rows("leaderboard")[1], "| Reject all |  | 50.0 |  |  | 0.0 | 100.0 |  |");
}

#[test]
fn the_header_counts_what_the_draws_use_and_the_rest_is_accounted_for() {
    let mut run = SINGLE.run("part");
    assert!(page(run.clone()).contains("900 samples · 9 families · 622 features · 3 draws"));
    run.data.rows += 350;
    run.data.families[0].rows += 50;
    run.data.families.push(FamilySummary { name: "unused".into(), rows: 300, ..Default::default() });
    let page = page(run);
    assert!(page.contains("900 of 1,250 samples · 9 of 10 families"));
    assert!(page.contains("Of the rest, 300 belong to 1 family that no draw uses, and 50 to the other families."));
}

#[test]
fn no_file_says_where_its_author_keeps_things() {
    let mut run = SINGLE.run("shared");
    run.experiment = "[data]\npath = '/home/ann lee/secret/mlran.csv'\n".into();
    run.failures.push("mine on draw0: File \"/home/ann lee/secret/code/mine.py\", line 3".into());
    run.data.intake.failures.push("/srv/secret/a.exe: empty".into());
    run.trials.iter_mut().for_each(|trial| trial.method = "mine(object=/opt/secret/mine.py)".into());
    let files = Files::of(&[run]);
    for (name, bytes) in &files.0 {
        let text = name.clone() + &String::from_utf8_lossy(bytes);
        assert!(!text.contains("secret") && !text.contains("ann lee"), "{name}");
    }
    assert!(files.text("report", "html").contains("path = '…/mlran.csv'"));
}

#[test]
fn another_tool_is_paired_by_id_and_has_no_costs() {
    let mut run = Shape { unknown: &[2], detectors: 1, ..SMALL }.run("joined");
    let in_order = Files::of(std::slice::from_ref(&run));
    let theirs = &mut run.trials[1];
    theirs.imported = true;
    theirs.detections[0].predictions = theirs.detections[0].predictions.select(&(0..900).rev().collect::<Vec<_>>());
    let reversed = Files::of(&[run]);
    assert!(in_order.rows("gaps")[0].contains("behind"));
    assert_eq!(reversed.rows("gaps"), in_order.rows("gaps"));
    assert_eq!((in_order.rows("costs").len(), reversed.rows("costs").len()), (2, 1));
}
