//! Intervals and paired gaps: over draws where there are several, over samples where there is one.

use kinless_core::Predictions;
use kinless_eval::{Contributions, Estimate, Summary};

use super::{Board, Entry, Scored};

/// A metric that gets intervals and paired comparisons.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Headline {
    DAcc,
    CAcc,
    Auroc,
}

/// What single samples add to each metric in one draw, in the order of [`Headline::ALL`].
pub struct Samples([Option<Contributions>; 3]);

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

    /// Whether the whole interval lies above zero.
    pub fn ahead(&self) -> bool {
        self.real() && self.estimate.value > 0.0
    }
}

impl Headline {
    pub const ALL: [Self; 3] = [Self::DAcc, Self::CAcc, Self::Auroc];

    pub fn name(self) -> &'static str {
        ["D_Acc", "C_Acc", "AUROC"][self as usize]
    }

    pub fn of(self, scored: &Scored) -> Option<f64> {
        [scored.metrics.d_acc, scored.metrics.c_acc, scored.metrics.auroc][self as usize]
    }

    fn by_sample(self, predictions: &Predictions) -> Option<Contributions> {
        [Contributions::d_acc, Contributions::c_acc, Contributions::auroc][self as usize](predictions)
    }

    fn contributions<'s>(self, scored: &'s Scored) -> Option<&'s Contributions> {
        let all = || Samples(Self::ALL.map(|headline| headline.by_sample(&scored.predictions)));
        scored.samples.get_or_init(all).0[self as usize].as_ref()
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

    /// `entry` minus `reference`, which share a board. `None` when there is no draw that both finished.
    pub fn gap(self, entry: &Entry, reference: &Entry) -> Option<Gap> {
        let partner = |ours: &Scored| reference.scored().find(|theirs| theirs.key == ours.key);
        self.paired(entry.scored().filter_map(|ours| Some((ours, partner(ours)?))))
    }

    /// What `entry` gained by judging its inbox together, over its method's main detector on the same samples.
    pub fn gain(self, entry: &Entry) -> Option<Gap> {
        self.paired(entry.scored().filter_map(|together| Some((together, together.alone.as_deref()?))))
    }

    fn paired<'s>(self, pairs: impl Iterator<Item = (&'s Scored<'s>, &'s Scored<'s>)>) -> Option<Gap> {
        let figures = |(ours, theirs): (&Scored, &Scored)| self.of(ours).zip(self.of(theirs));
        let pairs: Vec<_> = pairs.filter(|&pair| figures(pair).is_some()).collect();
        let by_sample = |(ours, theirs): (&Scored, &Scored)| {
            let (own, ids) = (self.contributions(ours)?, &ours.predictions.ids);
            if theirs.predictions.ids == *ids {
                return Some(own.minus(self.contributions(theirs)?));
            }
            let aligned = theirs.predictions.of_samples(ids).filter(|_| theirs.predictions.ids.len() == ids.len())?;
            Some(own.minus(&self.by_sample(&aligned)?))
        };
        let over_draws = Summary::paired(pairs.iter().copied().filter_map(figures))?.estimate();
        let estimate = if let [only] = pairs[..] { by_sample(only).unwrap_or(over_draws) } else { over_draws };
        Some(Gap { estimate, draws: pairs.len() })
    }

    /// Whether this metric can tell two entries apart. The detectors of one method share its C_Acc.
    pub fn separates(self, one: &Entry, other: &Entry) -> bool {
        if self == Self::CAcc { one.main != other.main } else { one.id != other.id }
    }

    /// Whether `entry` has rivals on `board`, and leads every one of them by more than noise.
    pub fn clearly_leads(self, entry: &Entry, board: &Board) -> bool {
        let rivals = || board.entries.iter().filter(|other| other.complete() && self.separates(entry, other));
        entry.complete()
            && rivals().next().is_some()
            && rivals().all(|rival| self.mean(rival) < self.mean(entry))
            && rivals().all(|rival| self.gap(entry, rival).is_some_and(|gap| gap.ahead()))
    }
}
