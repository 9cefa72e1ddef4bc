//! An entry's results in each window of a split by time.

use std::collections::BTreeMap;

use kinless_core::record::Window;
use kinless_core::{Predictions, Truth};
use kinless_eval::{Drift, Metrics, Outcome, during};

use super::Entry;

/// One draw's results over time.
pub struct Course {
    pub drift: Drift,
    /// On all rows after the cut-off.
    pub later: Outcome,
    /// By the window's step.
    pub windows: BTreeMap<usize, (Outcome, Metrics)>,
}

impl Course {
    pub fn of(predictions: &Predictions, windows: &[Window]) -> Self {
        let measure = |window: &Window| {
            let rows = during(predictions, std::slice::from_ref(window));
            (window.step, (Outcome::of(&rows), Metrics::of(&rows)))
        };
        let later = &windows[windows.partition_point(|window| window.step == 0)..];
        Self {
            drift: Drift::of(predictions, windows),
            later: Outcome::of(&during(predictions, later)),
            windows: windows.iter().map(measure).collect(),
        }
    }
}

/// The name of each step. Where draws with different cut-offs disagree, it is the count of windows since.
pub fn steps<'a>(entries: impl IntoIterator<Item = &'a Entry<'a>>) -> BTreeMap<usize, String> {
    let mut names = BTreeMap::new();
    for window in entries.into_iter().flat_map(|entry| &entry.draws).flat_map(|scored| scored.windows) {
        let name = names.entry(window.step).or_insert_with(|| window.name.clone());
        if *name != window.name {
            *name = format!("+{}", window.step);
        }
    }
    names
}

/// The mean over draws of a figure in one window.
pub fn mean(entry: &Entry, step: usize, value: impl Fn(&(Outcome, Metrics)) -> Option<f64>) -> Option<f64> {
    entry.mean(|scored| value(scored.course.windows.get(&step)?))
}

/// One known family's test samples, pooled over draws.
#[derive(Default)]
pub struct History<'a> {
    /// By step: the samples, and how many of them were named rightly.
    windows: BTreeMap<usize, (usize, usize)>,
    /// Its later errors, by the family that was named.
    pub taken_for: BTreeMap<&'a str, usize>,
}

impl History<'_> {
    /// The samples in the `wanted` steps, and the percentage of them that is named rightly.
    pub fn recall(&self, wanted: impl std::ops::RangeBounds<usize>) -> (usize, Option<f64>) {
        let (all, right) = self.windows.range(wanted).fold((0, 0), |sum, (_, own)| (sum.0 + own.0, sum.1 + own.1));
        (all, (all > 0).then(|| 100.0 * right as f64 / all as f64))
    }

    /// Its errors after the cut-off.
    pub fn errors(&self) -> usize {
        self.taken_for.values().sum()
    }
}

/// The known families, those with the most errors after the cut-off first.
pub fn families<'a>(entry: &'a Entry) -> Vec<(&'a str, History<'a>)> {
    let mut families: BTreeMap<&str, History> = BTreeMap::new();
    for scored in &entry.draws {
        let predictions = &scored.predictions;
        for (step, row) in scored.windows.iter().flat_map(|it| it.rows.iter().map(|&row| (it.step, row))) {
            let Some(&Truth::Known(family)) = predictions.truth.get(row) else { continue };
            let (history, named) =
                (families.entry(&predictions.families[family as usize]).or_default(), predictions.predicted[row]);
            let (all, right) = history.windows.entry(step).or_default();
            (*all, *right) = (*all + 1, *right + usize::from(named == family));
            if named != family && step > 0 {
                *history.taken_for.entry(&predictions.families[named as usize]).or_default() += 1;
            }
        }
    }
    let mut families: Vec<_> = families.into_iter().collect();
    families.sort_by_key(|(_, history)| std::cmp::Reverse(history.errors()));
    families
}
