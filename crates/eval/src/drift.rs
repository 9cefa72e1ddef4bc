//! How results change after the period that was trained on.

use kinless_core::Predictions;
use kinless_core::record::Window;

use crate::closed_set::ClosedSet;

/// The course of macro F1 over the windows of a split by time. Without windows, every figure is `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Drift {
    /// On the test rows of the training period.
    pub f1_before: Option<f64>,
    /// On all later test rows together.
    pub f1_after: Option<f64>,
    /// `f1_before` minus `f1_after`, in points.
    pub f1_drop: Option<f64>,
    /// The area under the later windows' curve, by trapezoids, over the time from the first of them to the last.
    /// With one later window it is that window's F1.
    pub f1_area: Option<f64>,
}

impl Drift {
    /// The column names, in the order of results.csv.
    pub const COLUMNS: [&str; 4] = ["f1_before", "f1_after", "f1_drop", "f1_area"];

    /// Measures `predictions`.
    pub fn of(predictions: &Predictions, windows: &[Window]) -> Self {
        let f1 = |windows: &[Window]| ClosedSet::of(&during(predictions, windows)).macro_f1();
        let (before, after) = windows.split_at(windows.partition_point(|window| window.step == 0));
        let (f1_before, f1_after) = (f1(before), f1(after));
        let curve: Vec<(f64, f64)> = after.chunks(1).filter_map(|one| Some((one[0].step as f64, f1(one)?))).collect();
        let area: f64 = curve.windows(2).map(|pair| (pair[1].0 - pair[0].0) * pair[0].1.midpoint(pair[1].1)).sum();
        let f1_area = match curve[..] {
            [] => None,
            [(_, only)] => Some(only),
            [(first, _), .., (last, _)] => Some(area / (last - first)),
        };
        Self { f1_before, f1_after, f1_drop: f1_before.zip(f1_after).map(|(before, after)| before - after), f1_area }
    }

    /// The values, in the order of [`Self::COLUMNS`].
    pub fn values(&self) -> [Option<f64>; 4] {
        [self.f1_before, self.f1_after, self.f1_drop, self.f1_area]
    }
}

/// The rows of `predictions` that lie in `windows`.
pub fn during(predictions: &Predictions, windows: &[Window]) -> Predictions {
    let rows = windows.iter().flat_map(|window| &window.rows).copied().filter(|&row| row < predictions.truth.len());
    predictions.select(&rows.collect::<Vec<_>>())
}
