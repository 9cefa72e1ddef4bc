//! Tables of where an entry goes wrong.

use crate::table::{Cell, Gauge, Table};
use crate::tally::{Fate, Fates};
use crate::text::{self, MISSING};

/// How many of the most frequent confusions are listed.
const CONFUSIONS: usize = 10;

/// How often each unknown family is caught and which known families absorb the rest, worst first.
pub fn unknown_families(fates: &Fates) -> Table {
    let caught = |fate: &Fate| fate.share(fate.samples - fate.taken_for.values().sum::<usize>());
    let mut rows: Vec<_> = fates.iter().collect();
    rows.sort_by(|a, b| caught(a.1).total_cmp(&caught(b.1)).then(b.1.samples.cmp(&a.1.samples)));
    let bar = |share: f64| Cell { gauge: Some(Gauge::Bar(share / 100.0)), ..text::percent(Some(share)).into() };
    let absorber = |rank: usize| {
        rows.iter().map(move |(_, fate)| match fate.ranked().get(rank) {
            Some(&(name, count)) => Cell { aside: format!("{:.1}%", fate.share(count)), ..name.into() },
            None => MISSING.into(),
        })
    };
    Table::new(
        "Unknown families at the calibrated threshold, pooled over draws. A caught sample is rejected; an absorbed \
         one is accepted under a known family's name. Both are shares of the unknown family's samples.",
    )
    .words("Unknown family", rows.iter().map(|(name, _)| **name))
    .numbers("Draws", rows.iter().map(|(_, fate)| text::count(fate.draws)))
    .numbers("Samples", rows.iter().map(|(_, fate)| text::count(fate.samples)))
    .numbers("Caught (%)", rows.iter().map(|(_, fate)| bar(caught(fate))))
    .words("Absorbed most by", absorber(0))
    .words("Then by", absorber(1))
}

/// The pairs of known families that are confused most often.
pub fn confusions(fates: &Fates) -> Table {
    let pairs = fates
        .iter()
        .flat_map(|(name, fate)| fate.taken_for.iter().map(move |(other, count)| (*name, *other, *count, fate)));
    let mut pairs: Vec<_> = pairs.filter(|(name, other, ..)| name != other).collect();
    pairs.sort_by_key(|(_, _, count, _)| std::cmp::Reverse(*count));
    pairs.truncate(CONFUSIONS);
    Table::new("The most frequent confusions among known families, pooled over draws.")
        .words("Family", pairs.iter().map(|pair| pair.0))
        .words("Taken for", pairs.iter().map(|pair| pair.1))
        .numbers("Samples", pairs.iter().map(|pair| text::count(pair.2)))
        .numbers("Of its samples (%)", pairs.iter().map(|pair| text::percent(Some(pair.3.share(pair.2)))))
}
