use kinless_core::record::Run;
use kinless_eval::Metrics;
use kinless_report::html;

use crate::generated::{SMALL, Shape};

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
    assert!(page(run).contains("<b>81.5%</b> of its test rows have a twin in training"));
}
