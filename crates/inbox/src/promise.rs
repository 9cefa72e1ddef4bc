//! From scores to p-values, and from those to verdicts that keep a promise.

use kinless_core::{Result, Verdict, ensure};

/// Keeps a p-value of 5/100 from missing 1 - 0.95 by rounding.
const ALLOWANCE: f64 = 1e-12;

/// What verdicts promise, for samples of known families that are like the calibration rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Promise {
    /// At least this share of them is accepted, on average.
    Accept(f64),
    /// They make up at most this share of the "unknown" verdicts, on average: the false discovery rate.
    FalseDiscoveries(f64),
}

impl Promise {
    /// Refuses a share that is not between 0 and 1.
    pub fn check(self) -> Result<()> {
        match self {
            Self::Accept(share) => {
                ensure(share > 0.0 && share < 1.0, "accept", "a share between 0 and 1, such as 0.95")
            }
            Self::FalseDiscoveries(rate) => {
                ensure(rate > 0.0 && rate < 1.0, "fdr", "a share between 0 and 1, such as 0.1")
            }
        }
    }
}

/// The conformal p-value of each `novelty`: `(1 + calibration rows at least as novel) / (1 + calibration rows)`.
pub fn p_values(calibration: &[f64], novelty: &[f64]) -> Vec<f64> {
    let mut sorted = calibration.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let all = 1 + sorted.len();
    novelty.iter().map(|&own| (all - sorted.partition_point(|&score| score < own)) as f64 / all as f64).collect()
}

/// One verdict for each of an inbox's `p_values`. The false discovery rate is bounded as by Benjamini and Hochberg (1995).
pub fn verdicts(p_values: &[f64], promise: Promise) -> Result<Vec<Verdict>> {
    promise.check()?;
    let cut_off = match promise {
        Promise::Accept(share) => 1.0 - share,
        Promise::FalseDiscoveries(rate) => {
            let mut sorted = p_values.to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            let limit = |rejected: usize| rate * rejected as f64 / sorted.len() as f64;
            (1..=sorted.len()).rfind(|&rejected| sorted[rejected - 1] <= limit(rejected) + ALLOWANCE).map_or(0.0, limit)
        }
    };
    Ok(p_values.iter().map(|&p| if p <= cut_off + ALLOWANCE { Verdict::Unknown } else { Verdict::Known }).collect())
}

#[test]
fn verdicts_follow_a_hand_calculation() {
    assert_eq!(p_values(&[3.0, 1.0, 2.0], &[0.0, 2.0, 2.5, 9.0]), [1.0, 0.75, 0.5, 0.25]);
    let rejected = |promise| {
        let found = verdicts(&[0.9, 0.05, 0.07, 0.01, 0.3], promise).unwrap();
        found.into_iter().map(|verdict| u8::from(verdict == Verdict::Unknown)).collect::<Vec<_>>()
    };
    assert_eq!(rejected(Promise::Accept(0.95)), [0, 1, 0, 1, 0]);
    // The limits are 0.024, 0.048, 0.072, 0.096 and 0.12. The second p-value misses its own, but the third makes up for it.
    assert_eq!(rejected(Promise::FalseDiscoveries(0.12)), [0, 1, 1, 1, 0]);
    assert_eq!(rejected(Promise::FalseDiscoveries(0.04)), [0; 5]);
}
