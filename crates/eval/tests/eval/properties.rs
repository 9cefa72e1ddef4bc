use kinless_core::{Seed, Truth};
use kinless_eval::{Contributions, CurvePoint, Metrics, Outcome, Sweep};
use rand::seq::SliceRandom;

use crate::{Row, assert_near, generated, predictions};

fn cases() -> impl Iterator<Item = Vec<Row>> {
    (1..60).map(|seed| generated(seed, 40 + seed, 2 + seed % 7, 2 + seed % 5 * seed))
}

#[test]
fn row_order_and_family_numbers_never_matter() {
    for rows in cases() {
        let renumber = |truth| if let Truth::Known(family) = truth { Truth::Known(99 - family) } else { truth };
        let mut other: Vec<Row> = rows.iter().map(|row| (renumber(row.0), 99 - row.1, row.2)).collect();
        other.shuffle(&mut Seed(0).rng());
        assert_eq!(Metrics::of(&predictions(&rows, 1.0)), Metrics::of(&predictions(&other, 1.0)));
    }
}

#[test]
fn only_the_order_of_scores_matters() {
    for rows in cases() {
        let stretched: Vec<Row> = rows.iter().map(|row| (row.0, row.1, row.2.powi(9) - 5.0)).collect();
        assert_eq!(Metrics::of(&predictions(&rows, 1.0)), Metrics::of(&predictions(&stretched, -4.0)));
    }
}

#[test]
fn each_cut_is_what_its_threshold_gives_and_none_beats_the_oracle() {
    for rows in cases() {
        let sweep = Sweep::of(&predictions(&rows, 0.0));
        let mut best = 0.0_f64;
        for cut in sweep.cuts() {
            assert_eq!(cut.outcome, Outcome::of(&predictions(&rows, cut.threshold)));
            best = best.max(cut.outcome.d_acc().unwrap());
        }
        assert_near(sweep.oracle().unwrap().outcome.d_acc(), best);
    }
}

#[test]
fn the_curves_enclose_their_areas() {
    for rows in cases() {
        let sweep = Sweep::of(&predictions(&rows, 0.0));
        let curve = sweep.curve(2001);
        let area = |height: fn(&CurvePoint) -> f64| -> f64 {
            let strip = |pair: &[CurvePoint]| {
                (pair[1].unknown_acceptance - pair[0].unknown_acceptance) * (height(&pair[0]) + height(&pair[1]))
                    / 200.0
            };
            curve.windows(2).map(strip).sum()
        };
        assert!((area(|point| point.known_acceptance) - sweep.auroc().unwrap()).abs() < 0.01);
        assert!((area(|point| point.correct_acceptance) - sweep.oscr().unwrap()).abs() < 0.01);
    }
}

#[test]
fn contributions_average_to_their_metrics() {
    for rows in cases() {
        let predictions = predictions(&rows, 1.0);
        let metrics = Metrics::of(&predictions);
        assert_near(metrics.c_acc, Contributions::c_acc(&predictions).unwrap().estimate().value);
        assert_near(metrics.d_acc, Contributions::d_acc(&predictions).unwrap().estimate().value);
        assert_near(metrics.auroc, Contributions::auroc(&predictions).unwrap().estimate().value);
    }
}
