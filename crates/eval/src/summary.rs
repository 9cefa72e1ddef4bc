//! Figures with their intervals: a share of samples, or a mean over draws.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::outcome::percent;

/// The 97.5% point of the normal distribution.
pub(crate) const Z: f64 = 1.959_963_984_540_054;

/// A figure and how far it can be trusted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// Its 95% confidence interval, low end first.
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    /// For a gap between two methods: whether its interval leaves out 0. `None` without an interval.
    pub fn excludes_zero(&self) -> Option<bool> {
        self.interval.map(|(low, high)| low > 0.0 || high < 0.0)
    }
}

/// `hits` of `total` in percent, with Wilson's 95% score interval. `None` when `total` is 0.
pub fn wilson(hits: usize, total: usize) -> Option<Estimate> {
    let value = percent(hits as f64, total)?;
    let (hits, total) = (hits as f64, total as f64);
    let margin = Z * (hits * (total - hits) / total + Z * Z / 4.0).sqrt();
    let end = |margin: f64| (100.0 * (hits + Z * Z / 2.0 + margin) / (total + Z * Z)).clamp(0.0, 100.0);
    Some(Estimate { value, interval: Some((end(-margin).min(value), end(margin).max(value))) })
}

/// The mean and spread of one value per draw.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Summary {
    /// The number of values.
    pub count: usize,
    /// Their mean.
    pub mean: f64,
    /// Their sample standard deviation. `None` with one value.
    pub deviation: Option<f64>,
    /// Student's 95% confidence interval of the mean, low end first. `None` with one value.
    pub interval: Option<(f64, f64)>,
}

impl Summary {
    /// Summarises `values`. `None` when there are none.
    pub fn of(values: &[f64]) -> Option<Self> {
        let (first, count) = (*values.first()?, values.len() as f64);
        // Measured from the first value, equal values have exactly their own mean and no spread.
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let deviation = (count > 1.0).then(|| (squares / (count - 1.0)).sqrt());
        let interval = deviation.and_then(|deviation| {
            let margin = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975) * deviation / count.sqrt();
            Some((mean - margin, mean + margin))
        });
        Some(Self { count: values.len(), mean, deviation, interval })
    }

    /// The paired comparison of two methods: the summary of `a - b` over the draws that they share.
    /// Its interval leaves out 0 exactly when the paired t-test gives p < 0.05.
    pub fn paired(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<Self> {
        Self::of(&pairs.into_iter().map(|(a, b)| a - b).collect::<Vec<_>>())
    }

    /// The mean with its interval.
    pub fn estimate(&self) -> Estimate {
        Estimate { value: self.mean, interval: self.interval }
    }
}
