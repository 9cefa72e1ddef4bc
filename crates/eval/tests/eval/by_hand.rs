use kinless_core::Truth::{Known, Unknown};
use kinless_eval::{Metrics, Sweep};

use crate::{Row, assert_near, predictions};

/// Four known samples, the second misnamed, and two unknown ones. Three samples tie at 3.
const ROWS: [Row; 6] = [
    (Known(0), 0, 1.0),
    (Known(0), 1, 2.0),
    (Known(1), 1, 3.0),
    (Known(1), 1, 3.0),
    (Unknown(2), 0, 3.0),
    (Unknown(2), 1, 4.0),
];

fn defined(rows: &[Row]) -> Vec<&'static str> {
    let values = Metrics::of(&predictions(rows, 3.0)).values();
    Metrics::COLUMNS.into_iter().zip(values).filter_map(|(name, value)| value.and(Some(name))).collect()
}

#[test]
fn rates_at_the_calibrated_threshold() {
    let metrics = Metrics::of(&predictions(&ROWS, 3.0));
    assert_near(metrics.c_acc, 75.0);
    assert_near(metrics.known_acceptance, 100.0);
    assert_near(metrics.unknown_rejection, 50.0);
    assert_near(metrics.accepted_accuracy, 60.0);
    assert_near(metrics.d_acc, (75.0 + 50.0) / 2.0);
    assert_near(metrics.d_acc_binary, (100.0 + 50.0) / 2.0);
}

#[test]
fn ranking_metrics_with_a_tie() {
    let metrics = Metrics::of(&predictions(&ROWS, 3.0));
    assert_near(metrics.auroc, 100.0 * (3.0 + 4.0) / 8.0);
    assert_near(metrics.oscr, 100.0 * (2.0 + 3.0) / 8.0);
    assert_near(metrics.aupr_unknown, 100.0 * (1.0 + 2.0 / 4.0) / 2.0);
    assert_near(metrics.aupr_known, 100.0 * (1.0 + 1.0 + 2.0 * 4.0 / 5.0) / 4.0);
    assert_near(metrics.aupr_unknown_chance, 100.0 / 3.0);
    assert_near(metrics.fpr95, 50.0);
    assert_near(metrics.oracle_d_acc, 62.5);
    assert_eq!(Sweep::of(&predictions(&ROWS, 3.0)).oracle().unwrap().threshold, 1.0);
}

#[test]
fn closed_set_metrics_ignore_rejection_and_unknown_rows() {
    let metrics = Metrics::of(&predictions(&ROWS, 0.0));
    assert_near(metrics.macro_precision, 100.0 * (1.0 + 2.0 / 3.0) / 2.0);
    assert_near(metrics.macro_recall, 75.0);
    assert_near(metrics.macro_f1, 100.0 * (2.0 / 3.0 + 4.0 / 5.0) / 2.0);
    assert_near(metrics.macro_f1_harmonic, 100.0 * 15.0 / 19.0);
    assert_eq!(metrics.accepted_accuracy, None);
}

#[test]
fn a_constant_score_is_at_chance_whatever_the_sign_of_zero() {
    let rows = ROWS.map(|(truth, predicted, _)| (truth, predicted, if truth == Unknown(2) { 0.0 } else { -0.0 }));
    let metrics = Metrics::of(&predictions(&rows, 0.0));
    assert_eq!((metrics.auroc, metrics.fpr95), (Some(50.0), Some(100.0)));
    assert_near(metrics.aupr_unknown, metrics.aupr_unknown_chance.unwrap());
    assert_near(metrics.aupr_known, metrics.aupr_known_chance.unwrap());
}

#[test]
fn huge_scores_one_bit_apart_keep_their_order() {
    let rows = [(Known(0), 0, 1e300), (Unknown(1), 0, 1e300_f64.next_up())];
    assert_eq!(Metrics::of(&predictions(&rows, 0.0)).auroc, Some(100.0));
}

#[test]
fn fpr95_needs_exactly_nineteen_of_twenty() {
    let mut rows: Vec<Row> = (1..=20).map(|score| (Known(0), 0, f64::from(score))).collect();
    rows.extend([18.5, 19.0, 19.5, 30.0].map(|score| (Unknown(1), 0, score)));
    assert_eq!(Metrics::of(&predictions(&rows, 0.0)).fpr95, Some(50.0));
}

#[test]
fn undefined_metrics_are_none() {
    assert_eq!(defined(&[]), [""; 0]);
    assert_eq!(defined(&ROWS[4..]), ["unknown_rejection", "accepted_accuracy"]);
    assert_eq!(defined(&ROWS[..4])[..4], ["c_acc", "known_acceptance", "accepted_accuracy", "accuracy"]);
    assert_eq!(defined(&ROWS), Metrics::COLUMNS);
}

#[test]
fn naming_every_sample_wrongly_gives_zeros() {
    let metrics = Metrics::of(&predictions(&[(Known(0), 1, 0.0)], 0.0));
    assert_eq!([metrics.macro_precision, metrics.macro_f1, metrics.macro_f1_harmonic], [Some(0.0); 3]);
}
