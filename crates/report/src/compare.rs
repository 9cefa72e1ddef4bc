//! Intervals and paired gaps: over draws where there are several, over samples where there is one.

use std::hash::{DefaultHasher, Hash, Hasher};

use kinless_eval::{Contributions, Estimate, Summary};

use crate::study::{Entry, Scored};

/// A metric that gets intervals and paired comparisons.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Headline {
    DAcc,
    CAcc,
    Auroc,
}

/// What single samples earned in one draw.
pub struct Samples {
    /// A hash of the ids in order. Contributions pair up only where it matches.
    rows: u64,
    /// In the order of [`Headline::ALL`].
    contributions: [Option<Contributions>; 3],
}

fn samples<'s>(scored: &'s Scored) -> &'s Samples {
    scored.samples.get_or_init(|| {
        let (predictions, mut hasher) = (scored.predictions(), DefaultHasher::new());
        predictions.ids.hash(&mut hasher);
        Samples {
            rows: hasher.finish(),
            contributions: [Contributions::d_acc, Contributions::c_acc, Contributions::auroc].map(|of| of(predictions)),
        }
    })
}

/// One entry's figure minus another's.
#[derive(Debug, Clone, Copy)]
pub struct Gap {
    pub estimate: Estimate,
    /// The draws that they share. With one, the interval is over its samples.
    pub draws: usize,
}

impl Gap {
    /// Whether the interval leaves out zero.
    pub fn real(&self) -> bool {
        self.estimate.excludes_zero() == Some(true)
    }
}

impl Headline {
    pub const ALL: [Self; 3] = [Self::DAcc, Self::CAcc, Self::Auroc];

    pub fn name(self) -> &'static str {
        ["D_Acc", "C_Acc", "AUROC"][self as usize]
    }

    fn of(self, scored: &Scored) -> Option<f64> {
        [scored.metrics.d_acc, scored.metrics.c_acc, scored.metrics.auroc][self as usize]
    }

    fn contributions<'s>(self, scored: &'s Scored) -> Option<&'s Contributions> {
        samples(scored).contributions[self as usize].as_ref()
    }

    pub fn mean(self, entry: &Entry) -> Option<f64> {
        entry.mean(|scored| self.of(scored))
    }

    /// The entry's mean with its interval, cut to the range of a percentage.
    pub fn estimate(self, entry: &Entry) -> Option<Estimate> {
        let Estimate { value, interval } = match &entry.draws[..] {
            [only] => self.contributions(only)?.estimate(),
            _ => entry.summary(|scored| self.of(scored))?.estimate(),
        };
        Some(Estimate { value, interval: interval.map(|(low, high)| (low.max(0.0), high.min(100.0))) })
    }

    /// `entry` minus `reference`, which share a board and so their data. `None` when they share no draw.
    pub fn gap(self, entry: &Entry, reference: &Entry) -> Option<Gap> {
        let mut unpaired: Vec<&Scored> = reference.draws.iter().filter(|scored| self.of(scored).is_some()).collect();
        let mut pairs = Vec::new();
        for ours in &entry.draws {
            if let Some(index) = unpaired.iter().position(|theirs| theirs.draw.checksum == ours.draw.checksum) {
                pairs.push((ours, unpaired.remove(index)));
            }
        }
        let estimate = match pairs[..] {
            [(ours, theirs)] if samples(ours).rows == samples(theirs).rows => {
                self.contributions(ours)?.minus(self.contributions(theirs)?)
            }
            _ => Summary::paired(pairs.iter().filter_map(|(ours, theirs)| self.of(ours).zip(self.of(theirs))))?
                .estimate(),
        };
        Some(Gap { estimate, draws: pairs.len() })
    }
}
