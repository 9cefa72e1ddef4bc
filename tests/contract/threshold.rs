//! What a threshold rule promises.

use kinless::core::{Calibration, Family, Rehearsal, Seed, Threshold, ThresholdRule, Verdict};
use rand::RngExt;

pub fn check(rule: &dyn ThresholdRule) {
    // Known rows score from 0 to 1, and hidden families from 0.9 to 1.9.
    let mut rng = Seed(0).rng();
    let mut scores = |from: f64| (0..120).map(|_| from + rng.random::<f64>()).collect::<Vec<f64>>();
    let families: Vec<Family> = (0..120).map(|row| row % 3).collect();
    let mut rehearsal =
        |_| Rehearsal { known: scores(0.0), correct: vec![true; 120], hidden_labels: Vec::new(), hidden: scores(0.9) };
    let rehearsals: Vec<Rehearsal> = (0..if rule.rehearses() { 3 } else { 0 }).map(&mut rehearsal).collect();
    let calibrate = |novelty: &[f64], labels: &[Family]| {
        // The fourth family has no validation row.
        let calibration = Calibration { families: 4, novelty, predicted: labels, labels };
        let threshold = rule.calibrate(&rehearsals, calibration).unwrap();
        let saved: Threshold = serde_json::from_str(&serde_json::to_string(&threshold).unwrap()).unwrap();
        assert_eq!(saved, threshold, "saving and loading changes the threshold");
        threshold
    };

    let mut known = scores(0.0);
    let threshold = calibrate(&known, &families);
    assert!((0..4).all(|family| threshold.verdict(0.5, family) == Verdict::Known), "it rejects a typical known row");
    let mut families = families.clone();
    known.reverse();
    families.reverse();
    assert_eq!(calibrate(&known, &families), threshold, "the order of the rows changes the threshold");
    assert_eq!(calibrate(&[0.25], &[0]).verdict(0.25, 0), Verdict::Known, "it rejects its only row");
    assert_eq!(calibrate(&[0.25; 120], &families).verdict(0.25, 0), Verdict::Known, "it rejects rows that all tie");
}
