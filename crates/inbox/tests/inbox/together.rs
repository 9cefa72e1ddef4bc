//! Judging together: what it gains, what it promises, and when it stands back.

use kinless_core::{Family, Matrix, Result, Seed, Unattended, Verdict};
use kinless_inbox::{Learned, Promise, SMALLEST_INBOX, Scored, Together, Way, judge, p_values, verdicts};
use rand::RngExt;

use crate::families;

/// Families 0 to 2 are known.
struct Case {
    train: (Matrix, Vec<Family>),
    calibration: (Matrix, Vec<f64>),
    inbox: (Matrix, Vec<f64>),
    unknown: Vec<bool>,
}

impl Case {
    /// A row's own novelty is noise from 0 to 1, with 0.4 added for a new family: a poor detector.
    fn new(inbox: &[(Family, usize)], seed: u64) -> Self {
        let mut rng = Seed(seed).rng();
        let train = families(&[(0, 100), (1, 100), (2, 100)], 3.0, &mut rng);
        let mut scored = |sizes| {
            let (rows, labels) = families(sizes, 3.0, &mut rng);
            let novelty = labels.iter().map(|&family| rng.random::<f64>() + 0.4 * f64::from(family > 2)).collect();
            ((rows, novelty), labels.iter().map(|&family| family > 2).collect())
        };
        let ((calibration, _), (inbox, unknown)) = (scored(&[(0, 33), (1, 33), (2, 33)]), scored(inbox));
        Self { train, calibration, inbox, unknown }
    }

    fn judge(&self, way: Way) -> Result<Option<Together>> {
        let [calibration, inbox] = [&self.calibration, &self.inbox].map(|(rows, novelty)| Scored { rows, novelty });
        judge(Learned { rows: &self.train.0, labels: &self.train.1 }, calibration, inbox, way, Seed(0), &Unattended)
    }

    /// How many known and how many unknown rows are rejected, together or else alone.
    fn rejected(&self, way: Option<Way>, promise: Promise) -> [f64; 2] {
        let together = way.and_then(|way| self.judge(way).unwrap());
        let p = together.map_or_else(|| p_values(&self.calibration.1, &self.inbox.1), |it| it.p_values);
        let verdicts = verdicts(&p, promise).unwrap();
        let count =
            |unknown| verdicts.iter().zip(&self.unknown).filter(|&it| it == (&Verdict::Unknown, &unknown)).count();
        [false, true].map(|unknown| count(unknown) as f64)
    }
}

const MIXED: &[(Family, usize)] = &[(0, 20), (1, 20), (2, 20), (3, 15), (4, 15)];

#[test]
fn clumps_that_a_poor_detector_misses_are_caught() {
    let case = Case::new(MIXED, 0);
    let caught = |way| case.rejected(way, Promise::Accept(0.95))[1];
    assert!(caught(None) < 20.0);
    assert_eq!([caught(Some(Way::Full)), caught(Some(Way::AdaDetect))], [30.0; 2]);
}

#[test]
fn both_promises_hold_over_many_inboxes() {
    const DRAWS: u64 = 150;
    let (mut accepted, mut false_share, mut caught) = (0.0, 0.0, 0.0);
    for case in (0..DRAWS).map(|seed| Case::new(MIXED, seed)) {
        accepted += 1.0 - case.rejected(Some(Way::Full), Promise::Accept(0.95))[0] / 60.0;
        let [wrong, right] = case.rejected(Some(Way::Full), Promise::FalseDiscoveries(0.15));
        false_share += wrong / (wrong + right).max(1.0);
        caught += right / 30.0;
    }
    let [accepted, false_share, caught] = [accepted, false_share, caught].map(|sum| sum / DRAWS as f64);
    assert!((accepted - 0.95).abs() < 0.01, "{accepted}");
    // Two thirds of the rows are known, so the rate is at most 0.1. Its standard error here is 0.006.
    assert!((0.06..0.115).contains(&false_share) && caught > 0.95, "{false_share}, {caught}");
}

#[test]
fn a_row_gets_the_same_score_as_a_calibration_row_and_among_any_number_of_its_copies() {
    let mut case = Case::new(MIXED, 1);
    let before = case.judge(Way::Full).unwrap().unwrap();
    std::mem::swap(&mut case.calibration, &mut case.inbox);
    let order: Vec<usize> = (0..99).rev().chain([7; 200]).collect();
    case.inbox = (case.inbox.0.select(&order), order.iter().map(|&row| case.inbox.1[row]).collect());
    let after = case.judge(Way::Full).unwrap().unwrap();
    assert_eq!(after.calibration, before.novelty);
    assert_eq!(after.novelty, order.iter().map(|&row| before.calibration[row]).collect::<Vec<_>>());
}

#[test]
fn a_known_family_that_floods_the_inbox_is_still_accepted() {
    let flood = |seed| Case::new(&[(0, 600), (3, 60)], seed).rejected(Some(Way::Full), Promise::Accept(0.95))[0];
    let rejected = (0..10).map(flood).sum::<f64>() / 6000.0;
    assert!(rejected < 0.1, "{rejected}");
}

#[test]
fn new_waves_of_known_families_are_rejected_no_more_often_than_alone() {
    let mut rejected = [0.0; 2];
    for mut case in (0..10).map(|seed| Case::new(&[(0, 100), (1, 100), (3, 30)], seed)) {
        // Family 1 has moved by a little more than its own width, and family 2 has died out.
        let mut rows = case.inbox.0.array().into_owned();
        rows.slice_mut(ndarray::s![100..200, 7]).mapv_inplace(|value| value + 1.5);
        case.inbox.0 = rows.into();
        for (sum, way) in rejected.iter_mut().zip([None, Some(Way::Full)]) {
            *sum += case.rejected(way, Promise::Accept(0.95))[0] / 2000.0;
        }
    }
    assert!(rejected[1] < rejected[0] + 0.02, "{rejected:?}");
}

#[test]
fn the_single_row_verdicts_stand_where_there_is_nothing_to_gain() {
    let together = |inbox: &[(Family, usize)]| Case::new(inbox, 2).judge(Way::Full).unwrap().is_some();
    assert!(together(&[(3, SMALLEST_INBOX)]));
    assert!(!together(&[(3, SMALLEST_INBOX - 1)]) && !together(&[]));
    assert!(!together(&[(0, 30), (1, 30), (2, 30), (3, 1), (4, 1), (5, 1)]));
}

#[test]
fn rows_that_do_not_fit_are_refused_and_degenerate_ones_are_judged() {
    let changed = |change: fn(&mut Case), way| {
        let mut case = Case::new(MIXED, 3);
        change(&mut case);
        case.judge(way)
    };
    let refusal = |change| changed(change, Way::Full).unwrap_err().to_string();
    assert!(refusal(|case| case.inbox.1[3] = f64::NAN).contains("must be finite"));
    assert!(refusal(|case| case.inbox.1.truncate(5)).contains("90 rows came with 5"));
    assert!(refusal(|case| case.inbox.0 = ndarray::Array2::zeros((90, 2)).into()).contains("have 8 columns"));
    assert!(refusal(|case| case.calibration = (case.inbox.0.select(&[]), Vec::new())).contains("held-out rows"));
    assert!(refusal(|case| case.train = (case.inbox.0.select(&[]), Vec::new())).contains("training rows"));
    let degenerate: [fn(&mut Case); 3] = [
        |case| case.train = (case.train.0.select(&[0]), vec![0]),
        |case| case.inbox.1.fill(0.0),
        |case| (case.inbox.0, case.calibration.0) = (case.train.0.select(&[0; 90]), case.train.0.select(&[0; 99])),
    ];
    for (change, way) in degenerate.into_iter().flat_map(|change| [(change, Way::Full), (change, Way::AdaDetect)]) {
        assert!(changed(change, way).unwrap().iter().flat_map(|it| &it.novelty).all(|score| score.is_finite()));
    }
}
