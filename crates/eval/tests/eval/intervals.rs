use kinless_core::Truth::{Known, Unknown};
use kinless_core::{Predictions, Seed};
use kinless_eval::{Contributions, Estimate, Summary};
use rand::RngExt;

use crate::{Row, assert_near, predictions};

#[test]
fn a_summary_has_students_interval() {
    let summary = Summary::of(&[88.0, 90.0, 92.0, 94.0, 96.0]).unwrap();
    assert_near(summary.deviation, 10.0_f64.sqrt());
    // The 97.5% point of t with 4 degrees of freedom is 2.776445.
    assert_near(summary.interval.unwrap().1, 92.0 + 2.776445 * 2.0_f64.sqrt());
    assert_near(Summary::of(&[0.0, 2.0]).unwrap().interval.unwrap().0, 1.0 - 12.706205);
}

#[test]
fn one_value_has_no_spread_and_none_has_no_summary() {
    assert_eq!(Summary::of(&[7.0]), Some(Summary { count: 1, mean: 7.0, deviation: None, interval: None }));
    assert_eq!(Summary::of(&[]), None);
}

#[test]
fn pairing_finds_a_steady_gap_under_a_wide_spread() {
    let real = |pairs: [(f64, f64); 3]| Summary::paired(pairs).unwrap().estimate().excludes_zero();
    assert_eq!(real([(71.0, 70.0), (81.1, 80.0), (90.9, 90.0)]), Some(true));
    assert_eq!(real([(75.0, 70.0), (78.0, 80.0), (93.0, 90.0)]), Some(false));
    assert_eq!(real([(70.0, 70.0), (80.0, 80.0), (90.0, 90.0)]), Some(false));
}

#[test]
fn a_perfect_score_on_few_samples_stays_unsure() {
    let (low, high) =
        Contributions::c_acc(&predictions(&[(Known(0), 0, 0.0); 30], 0.0)).unwrap().estimate().interval.unwrap();
    assert_near(low, 100.0 * (31.0 / 32.0 - 1.959964 * (31.0_f64 / 32.0 / 32.0 / 32.0).sqrt()));
    assert_eq!(high, 100.0);
}

/// Known scores are uniform on 0..1 and unknown ones on 0.5..1.5, cut at 0.9; one sample in ten is misnamed.
fn sampled(seed: Seed) -> Predictions {
    let mut rng = seed.rng();
    let mut row = |index| -> Row {
        let (predicted, score) = (u32::from(rng.random_bool(0.1)), rng.random::<f64>());
        if index < 300 { (Known(0), predicted, score) } else { (Unknown(2), predicted, score + 0.5) }
    };
    predictions(&(0..450).map(&mut row).collect::<Vec<_>>(), 0.9)
}

#[test]
fn intervals_over_samples_cover_the_truth_95_times_in_100() {
    let metrics: [fn(&Predictions) -> Option<Contributions>; 3] =
        [Contributions::c_acc, Contributions::d_acc, Contributions::auroc];
    for (contributions, truth) in metrics.into_iter().zip([90.0, (81.0 + 60.0) / 2.0, 87.5]) {
        let covers =
            |estimate: Estimate, truth| estimate.interval.is_some_and(|(low, high)| (low..=high).contains(&truth));
        let (mut alone, mut paired) = (0, 0);
        for trial in 0..1000 {
            let [a, b] = ["a", "b"].map(|name| contributions(&sampled(Seed(trial).with(name))).unwrap());
            alone += usize::from(covers(a.estimate(), truth));
            paired += usize::from(covers(a.minus(&b), 0.0));
        }
        assert!((930..=980).contains(&alone) && (930..=980).contains(&paired), "{truth}: {alone}, {paired}");
    }
}

#[test]
fn wilson_intervals_are_the_roots_of_the_score_test() {
    // Solved from the quadratic (share - p)² = z² p (1 - p) / total.
    for (hits, total, low, high) in [(81, 263, 25.53, 36.62), (15, 148, 6.24, 16.05), (0, 20, 0.0, 16.11)] {
        let interval = kinless_eval::wilson(hits, total).unwrap().interval.unwrap();
        assert!((interval.0 - low).abs() < 0.005 && (interval.1 - high).abs() < 0.005, "{interval:?}");
    }
    assert_eq!(kinless_eval::wilson(7, 7).unwrap().interval.unwrap().1, 100.0);
    assert_eq!(kinless_eval::wilson(0, 0), None);
}
