//! What a dataset and a draw look like, for `kinless inspect` and the report.

use std::collections::{BTreeMap, BTreeSet};

use kinless_core::record::{DataSummary, DrawSummary, FamilySummary};
use kinless_core::{Dataset, Draw, Label, Role};
use xxhash_rust::xxh3::Xxh3;

/// Counts a dataset's families, copies and conflicts. Its checksum does not depend on the order of the rows.
pub fn summarise(dataset: &Dataset) -> DataSummary {
    let prints = dataset.inputs.fingerprints();
    let mut families: BTreeMap<Label, FamilySummary> = BTreeMap::new();
    let mut rows: Vec<usize> = (0..prints.len()).collect();
    rows.sort_unstable_by_key(|&row| (prints[row], dataset.labels[row]));
    let mut copies = 0;
    for equal in rows.chunk_by(|&a, &b| prints[a] == prints[b]) {
        copies += equal.len() - 1;
        for kin in equal.chunk_by(|&a, &b| dataset.labels[a] == dataset.labels[b]) {
            let named = || FamilySummary { name: dataset.label_name(kin[0]).into(), ..FamilySummary::default() };
            let family = families.entry(dataset.labels[kin[0]]).or_insert_with(named);
            family.rows += kin.len();
            family.distinct += 1;
            family.conflicting += if kin.len() < equal.len() { kin.len() } else { 0 };
            for date in kin.iter().filter_map(|&row| dataset.first_seen[row]) {
                family.seen = Some(family.seen.map_or((date, date), |(first, last)| (first.min(date), last.max(date))));
            }
        }
    }
    let parts = |&row: &usize| {
        hash(&[dataset.ids[row].as_bytes(), dataset.label_name(row).as_bytes(), &prints[row].to_le_bytes()])
    };
    DataSummary {
        checksum: checksum(rows.iter().map(parts)),
        input: dataset.inputs.views()[0].schema().to_string(),
        rows: rows.len(),
        copies,
        conflicting: families.values().map(|family| family.conflicting).sum(),
        families: families.into_values().collect(),
        intake: dataset.intake.clone(),
    }
}

/// The most feature columns that are listed by name.
const LISTED: usize = 300;

/// Which of a table's columns are features, and why the others are not, a line each. Those that were set aside for
/// their values are among the [remarks](kinless_core::Intake::remarks) instead.
pub fn list_columns(dataset: &Dataset) -> impl Iterator<Item = String> {
    let names = |names: &[&str]| {
        let shown = names.iter().take(LISTED).map(|&name| if name.is_empty() { "(no name)" } else { name });
        let more = (names.len() > LISTED).then(|| format!(" and {} more", names.len() - LISTED));
        shown.collect::<Vec<_>>().join(", ") + &more.unwrap_or_default()
    };
    let own = dataset.inputs.features().filter(|features| features.version.is_none());
    let features =
        own.map(|it| format!("features: {}", names(&it.columns.iter().map(String::as_str).collect::<Vec<_>>())));
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for column in dataset.intake.set_aside.iter().filter(|column| !column.by_content) {
        by_reason.entry(&column.reason).or_default().push(&column.column);
    }
    features
        .into_iter()
        .chain(by_reason.into_iter().map(move |(why, all)| format!("set aside: {} ({why})", names(&all))))
}

/// Lists a draw's families and counts its roles.
pub fn summarise_draw(dataset: &Dataset, draw: &Draw) -> DrawSummary {
    let names = |role| {
        let names: BTreeSet<_> =
            draw.rows(&[role]).into_iter().map(|row| (dataset.labels[row], dataset.label_name(row))).collect();
        names.into_iter().map(|(_, name)| name.to_owned()).collect()
    };
    let listed = dataset.ids.iter().zip(&draw.roles).filter_map(|(id, role)| Some((id, (*role)?)));
    DrawSummary {
        name: draw.name.clone(),
        checksum: checksum(listed.map(|(id, role)| hash(&[id.as_bytes(), role.name().as_bytes()]))),
        known: names(Role::Train),
        unknown: names(Role::Unknown),
        outliers: names(Role::Outlier),
        rows: Role::ALL.map(|role| draw.roles.iter().filter(|&&it| it == Some(role)).count()),
        ..DrawSummary::default()
    }
}

fn hash(parts: &[&[u8]]) -> u128 {
    let mut hash = Xxh3::new();
    for part in parts {
        hash.update(&(part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.digest128()
}

/// A sum does not depend on the order of its terms.
fn checksum(hashes: impl Iterator<Item = u128>) -> String {
    format!("{:032x}", hashes.fold(0, u128::wrapping_add))
}
