//! Intervals over the samples of a single draw.
//!
//! C_Acc, D_Acc and AUROC are each a mean of what single samples earn, so their variance follows from the spread of
//! those contributions. For AUROC the contributions are DeLong's placements. One imagined sample at each end of the range joins
//! each group, so that a perfect score on a few samples does not get an interval of no width.

use kinless_core::{Predictions, Verdict};

use crate::summary::Z;
use crate::{Counts, Estimate, Outcome, Sweep};

/// What each sample of one draw earns towards a metric, from 0 to 1.
///
/// Its intervals cover the luck of which samples were scored. They do not cover training again or hiding other
/// families, which usually matter more and which only several draws can show.
#[derive(Debug, Clone, PartialEq)]
pub struct Contributions {
    /// Known samples, then unknown ones where they count. The metric is the mean of the groups' means.
    groups: Vec<Vec<f32>>,
    /// How far the metric moves with the mean of one group.
    leverage: f64,
}

impl Contributions {
    /// Splits `contribution` of each row into known and unknown samples. `None` if one of the first `groups` is empty.
    fn new(
        predictions: &Predictions,
        groups: usize,
        leverage: f64,
        contribution: impl Fn(usize, Counts) -> f32,
    ) -> Option<Self> {
        let mut groups = vec![Vec::new(); groups];
        for (row, counts) in Counts::rows(predictions).enumerate() {
            if let Some(group) = groups.get_mut(counts.unknown) {
                group.push(contribution(row, counts));
            }
        }
        groups.iter().all(|group| !group.is_empty()).then_some(Self { groups, leverage })
    }

    /// The contributions of C_Acc, where it is defined.
    pub fn c_acc(predictions: &Predictions) -> Option<Self> {
        Self::new(predictions, 1, 1.0, |_, counts| counts.correct as f32)
    }

    /// The contributions of D_Acc, where it is defined.
    pub fn d_acc(predictions: &Predictions) -> Option<Self> {
        Self::new(predictions, 2, 0.5, |row, counts| match predictions.verdicts[row] {
            Verdict::Known => counts.correct as f32,
            Verdict::Unknown => counts.unknown as f32,
        })
    }

    /// The contributions of AUROC, where it is defined.
    /// Each is the share of the other group that its sample is ranked rightly against.
    pub fn auroc(predictions: &Predictions) -> Option<Self> {
        let (sweep, total) = (Sweep::of(predictions), Outcome::of(predictions).total);
        Self::new(predictions, 2, 1.0, |row, counts| {
            let (below, upto) = sweep.around(predictions.novelty[row]);
            match counts.unknown {
                0 => 1.0 - (below.unknown + upto.unknown) as f32 / (2 * total.unknown) as f32,
                _ => (below.known + upto.known) as f32 / (2 * total.known) as f32,
            }
        })
    }

    /// The metric in percent, with its 95% interval.
    pub fn estimate(&self) -> Estimate {
        self.combine(self.groups.iter().map(|group| group.iter().copied()), 0.0)
    }

    /// This metric minus `other`, paired sample by sample. Both must come from the same rows in the same order.
    pub fn minus(&self, other: &Self) -> Estimate {
        let groups = self.groups.iter().zip(&other.groups);
        self.combine(groups.map(|(ours, theirs)| ours.iter().zip(theirs).map(|(a, b)| a - b)), -1.0)
    }

    /// The normal interval for values between `least` and 1.
    fn combine(&self, groups: impl Iterator<Item = impl Iterator<Item = f32>>, least: f64) -> Estimate {
        let (mut value, mut centre, mut variance) = (0.0, 0.0, 0.0);
        let weight = 1.0 / self.groups.len() as f64;
        for group in groups {
            let (count, sum, squares) = group
                .map(f64::from)
                .fold((0.0, 0.0, 0.0), |(count, sum, squares), x| (count + 1.0, sum + x, squares + x * x));
            let padded = count + 2.0;
            let mean = (sum + least + 1.0) / padded;
            value += weight * sum / count;
            centre += weight * mean;
            variance += ((squares + least * least + 1.0) / padded - mean * mean) / padded;
        }
        let margin = Z * self.leverage * f64::sqrt(variance);
        let (low, high) = ((centre - margin).max(least).min(value), (centre + margin).min(1.0).max(value));
        Estimate { value: 100.0 * value, interval: Some((100.0 * low, 100.0 * high)) }
    }
}
