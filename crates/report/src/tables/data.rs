//! Tables of what a run read and how it was split.

use kinless_core::Role;
use kinless_core::record::Run;

use crate::table::Table;
use crate::text::{self, MISSING};

/// The most unknown families of a draw that are listed by name.
const LISTED: usize = 30;

/// Each family's rows, largest first.
pub fn families(run: &Run) -> Table {
    let mut families: Vec<_> = run.data.families.iter().collect();
    families.sort_by_key(|family| std::cmp::Reverse(family.rows));
    let seen =
        families.iter().map(|family| family.seen.map_or(MISSING.into(), |(first, last)| format!("{first} to {last}")));
    Table::new("The families. A conflicting row's input also stands under another label.")
        .words("Family", families.iter().map(|family| family.name.as_str()))
        .numbers("Rows", families.iter().map(|family| text::count(family.rows)))
        .numbers("Distinct inputs", families.iter().map(|family| text::count(family.distinct)))
        .numbers("Conflicting rows", families.iter().map(|family| text::count(family.conflicting)))
        .words("First seen", seen)
}

/// Each draw's rows by role, and its unknown families.
pub fn draws(run: &Run) -> Table {
    let draws = run.draws.iter();
    let mut table = Table::new("The draws: rows by role. Every method of a run sees the same ones.")
        .words("Draw", draws.clone().map(|draw| draw.name.as_str()));
    for (index, role) in Role::ALL.into_iter().enumerate() {
        let (initial, rest) = role.name().split_at(1);
        let rows =
            draws.clone().map(|draw| if draw.rows[index] > 0 { text::count(draw.rows[index]) } else { MISSING.into() });
        table = table.numbers(&(initial.to_uppercase() + rest), rows);
    }
    let listed = |names: &[String]| match names.split_at_checked(LISTED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    };
    table
        .numbers("Known families", draws.clone().map(|draw| text::count(draw.known.len())))
        .words("Unknown families", draws.map(|draw| listed(&draw.unknown)))
}
