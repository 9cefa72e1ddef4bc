//! Which family is taken for which, pooled over an entry's draws by name.

use std::collections::BTreeMap;

use kinless_core::{Truth, Verdict};

use super::Entry;

/// The scored samples of one true family.
#[derive(Debug, Default)]
pub struct Tally<'a> {
    pub samples: usize,
    /// The draws in which it had this role.
    pub draws: usize,
    /// Samples by the known family that they were taken for.
    pub taken_for: BTreeMap<&'a str, usize>,
}

impl<'a> Tally<'a> {
    /// `part` as a percentage of the samples.
    pub fn share(&self, part: usize) -> f64 {
        100.0 * part as f64 / self.samples as f64
    }

    /// [`Self::taken_for`], most frequent first.
    pub fn ranked(&self) -> Vec<(&'a str, usize)> {
        let mut ranked: Vec<_> = self.taken_for.iter().map(|(name, count)| (*name, *count)).collect();
        ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        ranked
    }
}

/// By true family.
pub type Tallies<'a> = BTreeMap<&'a str, Tally<'a>>;

/// Known test samples by their best known family, before any rejection.
pub fn known<'a>(entry: &'a Entry) -> Tallies<'a> {
    tally(entry, |truth, _| matches!(truth, Truth::Known(_)).then_some(true))
}

/// Unknown samples. Only the accepted ones are taken for a known family.
pub fn unknown<'a>(entry: &'a Entry) -> Tallies<'a> {
    tally(entry, |truth, verdict| matches!(truth, Truth::Unknown(_)).then_some(verdict == Verdict::Known))
}

/// `named` says whether a row is taken for its best known family, or `None` to leave the row out.
fn tally<'a>(entry: &'a Entry, named: fn(Truth, Verdict) -> Option<bool>) -> Tallies<'a> {
    let mut tallies = Tallies::new();
    for predictions in entry.scored().map(|scored| &scored.predictions) {
        let mut rows = vec![(0, BTreeMap::<u32, usize>::new()); predictions.families.len()];
        for ((&truth, &predicted), &verdict) in
            predictions.truth.iter().zip(&*predictions.predicted).zip(&predictions.verdicts)
        {
            let (Truth::Known(family) | Truth::Unknown(family)) = truth;
            let Some(named) = named(truth, verdict) else { continue };
            let (samples, taken_for) = &mut rows[family as usize];
            *samples += 1;
            if named {
                *taken_for.entry(predicted).or_default() += 1;
            }
        }
        for (name, (samples, taken_for)) in predictions.families.iter().zip(rows).filter(|(_, row)| row.0 > 0) {
            let tally = tallies.entry(name).or_default();
            tally.samples += samples;
            tally.draws += 1;
            for (predicted, count) in taken_for {
                *tally.taken_for.entry(&predictions.families[predicted as usize]).or_default() += count;
            }
        }
    }
    tallies
}
