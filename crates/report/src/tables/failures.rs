//! Tables of where an entry goes wrong.

use crate::caption::Caption;
use crate::study::tally::{Tallies, Tally};
use crate::table::{Cell, Gauge, Table};
use crate::text::{self, MISSING};

/// How many of the most frequent confusions are listed.
const CONFUSIONS: usize = 10;

/// A percentage with a bar.
pub fn bar(share: f64) -> Cell {
    Cell { gauge: Some(Gauge::Bar(share / 100.0)), ..text::percent(Some(share)).into() }
}

/// How often each unknown family is caught and which known families absorb the rest, worst first.
pub fn unknown_families(tallies: &Tallies) -> Table {
    let caught = |tally: &Tally| tally.share(tally.samples - tally.taken_for.values().sum::<usize>());
    let mut rows: Vec<_> = tallies.iter().collect();
    rows.sort_by(|a, b| caught(a.1).total_cmp(&caught(b.1)).then(b.1.samples.cmp(&a.1.samples)));
    let absorber = |rank: usize| {
        rows.iter().map(move |(_, tally)| match tally.ranked().get(rank) {
            Some(&(name, count)) => Cell { aside: format!("({:.1}%)", tally.share(count)), ..name.into() },
            None => MISSING.into(),
        })
    };
    let most = ("Mistaken for", "The known family under whose name it is accepted most, and the share of its samples.");
    Table::new(Caption::new("Unknown families").note("At the calibrated threshold, pooled over draws."))
        .words(("Unknown family", "A family that was held out of training."), rows.iter().map(|(name, _)| **name))
        .numbers(
            ("Draws", "The splits of the data in which it was held out."),
            rows.iter().map(|(_, it)| text::count(it.draws)),
        )
        .numbers(
            ("Samples", "Its samples, summed over those draws."),
            rows.iter().map(|(_, it)| text::count(it.samples)),
        )
        .numbers(("Caught (%)", "Its samples that are rejected."), rows.iter().map(|(_, tally)| bar(caught(tally))))
        .words(most, absorber(0))
        .words(("Then for", "The next most frequent name."), absorber(1))
}

/// The pairs of known families that are confused most often.
pub fn confusions(tallies: &Tallies) -> Table {
    let pairs = tallies
        .iter()
        .flat_map(|(name, tally)| tally.taken_for.iter().map(move |(other, count)| (*name, *other, *count, tally)));
    let mut pairs: Vec<_> = pairs.filter(|(name, other, ..)| name != other).collect();
    pairs.sort_by_key(|(_, _, count, _)| std::cmp::Reverse(*count));
    pairs.truncate(CONFUSIONS);
    let share = pairs.iter().map(|pair| text::percent(Some(pair.3.share(pair.2))));
    Table::new(Caption::new("The most frequent confusions among known families").note("Pooled over draws."))
        .words(("Family", "The true family."), pairs.iter().map(|pair| pair.0))
        .words(("Named as", "The family that the classifier chose."), pairs.iter().map(|pair| pair.1))
        .numbers(("Samples", "Test samples with this error."), pairs.iter().map(|pair| text::count(pair.2)))
        .numbers(("Share (%)", "The same, of the true family’s test samples."), share)
}
