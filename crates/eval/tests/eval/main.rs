//! The metrics against hand calculations, scikit-learn and their own definitions.

mod by_hand;
mod drift;
mod intervals;
mod properties;
mod sklearn;

use kinless_core::{Family, Predictions, Truth, Verdict};

/// A sample's truth, best known family and novelty.
type Row = (Truth, Family, f64);

fn predictions(rows: &[Row], threshold: f64) -> Predictions {
    Predictions {
        families: (0..=100).map(|family| format!("family{family}")).collect(),
        ids: (0..rows.len()).map(|row| row.to_string()).collect(),
        truth: rows.iter().map(|row| row.0).collect(),
        predicted: rows.iter().map(|row| row.1).collect(),
        novelty: rows.iter().map(|row| row.2).collect(),
        verdicts: rows.iter().map(|row| if row.2 <= threshold { Verdict::Known } else { Verdict::Unknown }).collect(),
    }
}

/// Rows with `levels` scores for known samples and nearly twice as many for unknown ones.
/// sklearn_table.py makes the same rows.
fn generated(seed: u64, rows: u64, families: u64, levels: u64) -> Vec<Row> {
    let mut state = seed;
    let mut below = |bound: u64| {
        state = state * 48271 % 2147483647;
        state % bound
    };
    let row = |_| {
        let unknown = below(3) == 0;
        let (family, guess, right) = (below(families) as Family, below(families) as Family, below(4) > 0);
        let novelty = below(levels) + u64::from(unknown) * below(levels);
        let truth = if unknown { Truth::Unknown(100) } else { Truth::Known(family) };
        (truth, if right { family } else { guess }, novelty as f64)
    };
    (0..rows).map(row).collect()
}

#[track_caller]
fn assert_near(actual: impl Into<Option<f64>>, expected: f64) {
    let actual = actual.into();
    assert!(actual.is_some_and(|actual| (actual - expected).abs() < 1e-4), "{actual:?} is not {expected}");
}
