//! What a run read, and how much of it the draws use.

use std::collections::HashSet;

use kinless_core::Role;
use kinless_core::record::{DrawSummary, FamilySummary, Run};

use super::terms;
use crate::caption::Caption;
use crate::table::Table;
use crate::text::{self, MISSING};

/// The most unknown families of a draw that are listed by name.
const LISTED: usize = 30;

/// How much of the data a run's draws use.
pub struct Coverage<'a> {
    /// The fewest and the most rows that have a role in a draw.
    pub rows: (usize, usize),
    /// The families that have no role in any draw.
    pub unused: Vec<&'a FamilySummary>,
}

fn used_rows(draw: &DrawSummary) -> usize {
    draw.rows.iter().sum()
}

pub fn coverage(run: &Run) -> Coverage<'_> {
    let used: HashSet<&String> =
        run.draws.iter().flat_map(|draw| [&draw.known, &draw.unknown, &draw.outliers]).flatten().collect();
    // A run folder of format 1 does not name its outlier families.
    let unnamed = run.draws.iter().any(|draw| draw.rows[Role::Outlier as usize] > 0 && draw.outliers.is_empty());
    let rows = run.draws.iter().map(used_rows);
    Coverage {
        rows: (rows.clone().min().unwrap_or(0), rows.max().unwrap_or(0)),
        unused: run.data.families.iter().filter(|family| !unnamed && !used.contains(&family.name)).collect(),
    }
}

/// Each family's rows, largest first.
pub fn families(run: &Run) -> Table {
    let mut families: Vec<_> = run.data.families.iter().collect();
    families.sort_by_key(|family| std::cmp::Reverse(family.rows));
    let count = |value: fn(&FamilySummary) -> usize| families.iter().map(move |family| text::count(value(family)));
    let draws = |names: fn(&DrawSummary) -> &[String]| {
        let count = move |name| run.draws.iter().filter(|draw| names(draw).contains(name)).count();
        families.iter().map(move |family| text::count(count(&family.name)))
    };
    let seen =
        families.iter().map(|family| family.seen.map_or(MISSING.into(), |(first, last)| format!("{first} to {last}")));
    Table::new(Caption::new("Families"))
        .words(("Family", "The label in the data."), families.iter().map(|family| family.name.as_str()))
        .numbers(("Samples", "Those that were read, whether or not a draw uses them."), count(|family| family.rows))
        .numbers(("Distinct", "Samples with the same input count once."), count(|family| family.distinct))
        .numbers(
            ("Conflicting", "Samples whose input also stands under another label."),
            count(|family| family.conflicting),
        )
        .numbers(("Known", "The draws in which it is trained on."), draws(|draw| &draw.known))
        .numbers(("Unknown", "The draws in which it is held out."), draws(|draw| &draw.unknown))
        .words(("First seen", "The dates of its earliest and latest sample."), seen)
}

/// Each draw's rows by role, and its unknown families.
pub fn draws(run: &Run) -> Table {
    let draws = run.draws.iter();
    let some = |count: usize| if count > 0 { text::count(count) } else { MISSING.into() };
    let mut table =
        Table::new(Caption::new("Samples by role in each draw").note("Every method of a run sees the same draws."))
            .words(("Draw", terms::DRAW), draws.clone().map(|draw| draw.name.as_str()));
    for role in Role::ALL {
        let term = match role {
            Role::Train => ("Train", "Known families; methods learn from these."),
            Role::Validation => ("Validation", "Known families; thresholds are calibrated on these."),
            Role::Test => ("Test", "Known families; only scored."),
            Role::Unknown => ("Unknown", "Held-out families; only scored."),
            Role::Outlier => ("Outlier", "Other families, which a method may learn from as examples of the unknown."),
        };
        table = table.numbers(term, draws.clone().map(|draw| some(draw.rows[role as usize])));
    }
    let listed = |names: &[String]| match names.split_at_checked(LISTED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    };
    let unused = draws.clone().map(|draw| some(run.data.rows.saturating_sub(used_rows(draw))));
    table
        .numbers(("Unused", "Samples that were read but have no role in the draw."), unused)
        .numbers(
            ("Known families", "The families that methods learn."),
            draws.clone().map(|draw| text::count(draw.known.len())),
        )
        .words(("Unknown families", "The families that are held out."), draws.map(|draw| listed(&draw.unknown)))
}
