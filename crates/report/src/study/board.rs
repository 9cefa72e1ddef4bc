//! A leaderboard.

use std::collections::HashSet;

use super::{Entry, Headline};
use crate::Options;

/// The most lines in a chart, unless the author chooses more.
const CURVES: usize = 6;

/// The entries that were measured on the same draws of the same data. Nothing else is ever ranked together.
pub struct Board<'a> {
    /// Its dataset's name, with its draws and runs if another board has that name too.
    pub name: String,
    /// Its place in [`Study::datasets`](super::Study::datasets).
    pub dataset: usize,
    /// What it is ranked by.
    pub headline: Headline,
    /// Best first; at least one. Entries that lack a draw come last, since their means cover other draws.
    pub entries: Vec<Entry<'a>>,
    /// The results of judging an inbox together, in the experiment's order. They are not ranked.
    pub together: Vec<Entry<'a>>,
    /// The number of each line, and its place in `entries`.
    curves: Vec<(usize, usize)>,
    baseline: usize,
}

impl<'a> Board<'a> {
    /// `None` if no entry judged single rows.
    pub fn rank(name: String, dataset: usize, entries: Vec<Entry<'a>>, options: &Options) -> Option<Self> {
        let (mut entries, together): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.together.is_none());
        let open = entries.iter().any(|entry| Headline::DAcc.mean(entry).is_some());
        let headline = if open { Headline::DAcc } else { Headline::CAcc };
        let figure = |entry: &Entry| headline.mean(entry).unwrap_or(-1.0);
        let comparable = |entry: &Entry| (figure(entry) >= 0.0, entry.complete());
        entries.sort_by(|a, b| comparable(b).cmp(&comparable(a)).then(figure(b).total_cmp(&figure(a))));

        let places = 0..entries.len();
        let chosen = |selector: &String| {
            let mut places: Vec<usize> =
                places.clone().filter(|&at| entries[at].selectors.contains(selector)).collect();
            places.sort_by_key(|&at| entries[at].id);
            places
        };
        let baseline = options.baseline.iter().flat_map(chosen).next().unwrap_or(0);
        let mut curves = distinct(options.curves.iter().flat_map(chosen));
        if curves.is_empty() {
            let mains = places.clone().filter(|&at| entries[at].id == entries[at].main);
            curves = distinct(
                places.clone().take(2).chain(places.clone().skip(baseline).take(1)).chain(mains).chain(places),
            );
            curves.truncate(CURVES);
            curves.sort_unstable();
        }
        let curves = curves.into_iter().enumerate().collect();
        (!entries.is_empty()).then_some(Self { name, dataset, headline, entries, together, curves, baseline })
    }

    pub fn leader(&self) -> &Entry<'a> {
        &self.entries[0]
    }

    /// What gaps are measured from.
    pub fn baseline(&self) -> &Entry<'a> {
        &self.entries[self.baseline]
    }

    /// The entries that charts compare, each with the number of its line: the author's choice, or else the best two,
    /// the baseline, each method's main detector and then the next best.
    pub fn curves(&self) -> impl Iterator<Item = (usize, &Entry<'a>)> + Clone {
        self.curves.iter().map(|&(line, at)| (line, &self.entries[at]))
    }

    /// The number of a line that none of the [`Self::curves`] has.
    pub fn spare_line(&self) -> usize {
        (0..).find(|&line| self.curves.iter().all(|curve| curve.0 != line)).expect("there are more numbers than lines")
    }

    /// Gives each curve the line that its method and detector have on an `earlier` board, where that is free.
    pub fn match_lines(&mut self, earlier: &[Self]) {
        let inherited = |at: usize| {
            let (ours, mut theirs) = (&self.entries[at], earlier.iter().flat_map(Self::curves));
            theirs.find(|(_, it)| it.bare_method == ours.bare_method && it.detector == ours.detector).map(|it| it.0)
        };
        let mut taken = HashSet::new();
        let lines: Vec<_> =
            self.curves.iter().map(|curve| inherited(curve.1).filter(|&line| taken.insert(line))).collect();
        let mut free = (0..).filter(|line| !taken.contains(line));
        for (curve, line) in self.curves.iter_mut().zip(lines) {
            curve.0 = line.or_else(|| free.next()).expect("there are more numbers than lines");
        }
    }

    /// What a chart of the [`Self::curves`] calls `entry`. A detector that all rows have is left unsaid.
    pub fn curve_name(&self, entry: &Entry) -> String {
        if self.entries.iter().all(|other| other.detector == entry.detector) {
            entry.method.clone()
        } else {
            entry.label()
        }
    }

    /// The leader, the baseline and each method's main detector, best first.
    pub fn principals(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(|entry| [entry.main, self.leader().id, self.baseline().id].contains(&entry.id))
    }

    /// Each method's main detector, best first.
    pub fn methods(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(|entry| entry.id == entry.main)
    }

    /// The ranked entries, then those that judged together.
    pub fn all(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().chain(&self.together)
    }
}

fn distinct(places: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut seen = HashSet::new();
    places.filter(|&place| seen.insert(place)).collect()
}
